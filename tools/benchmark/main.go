//go:build tools && unix

// Command benchmark measures preadmit side by side with yq and with a kyaml copy, and prints Markdown tables.
// Run it from the module's root, with yq on PATH: go run -tags tools ./tools/benchmark.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
)

// yq's cost depends on how it is asked, so two expressions are measured. The first adds the action to relabel
// lists wherever they stand. The second looks only at their path in a ServiceMonitor.
const (
	missingAction    = ` | select(has("action") | not)).action = "replace"`
	searchingForList = `(.. | select(key == "relabelings" or key == "metricRelabelings") | .[]` + missingAction
	atFixedPath      = `(%s | select(.kind == "ServiceMonitor") | .spec.endpoints[] | ` +
		`(select(has("relabelings")).relabelings[], select(has("metricRelabelings")).metricRelabelings[])` + missingAction
)

func main() {
	b := &bench{}
	flag.StringVar(&b.manifests, "manifests", "tools/benchmark/testdata/app.yaml", "a file or folder with ServiceMonitors and Services")
	flag.StringVar(&b.schemas, "schemas", "conformance/testdata/crds", "a folder of CRDs")
	flag.StringVar(&b.chartFolder, "charts", "examples/argocd/charts", "a folder of charts that render with their own values")
	flag.StringVar(&b.catalog, "catalog", "none", "the catalog of schemas for plan, as an absolute path")
	flag.StringVar(&b.only, "only", "", "the parts to measure, comma-separated: filter, charts, apps, policies, kyverno")
	flag.StringVar(&b.binary, "binary", "", "a program to measure in place of a fresh static build")
	flag.IntVar(&b.rounds, "rounds", 5, "runs of each trial; the median counts")
	flag.StringVar(&b.dir, "keep", "", "a folder in which to leave the programs and workloads")
	flag.Parse()
	if b.rounds < 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := b.run(); err != nil {
		log.Fatal(err)
	}
}

type bench struct {
	dir, manifests, schemas, chartFolder, catalog, only, binary string
	rounds                                                      int
	// ratios are the rows of the second table.
	ratios []string
	// failure is the first error in writing a workload.
	failure error
}

func (b *bench) run() error {
	if version, _ := exec.Command("yq", "--version").Output(); !bytes.Contains(version, []byte("mikefarah")) {
		return errors.New("the yq on PATH must be the one written in Go, github.com/mikefarah/yq")
	}
	samples, err := readSamples(b.manifests)
	if err != nil {
		return err
	}
	if b.dir == "" {
		if b.dir, err = os.MkdirTemp("", "preadmit-benchmark"); err != nil {
			return err
		}
		defer os.RemoveAll(b.dir)
	}
	if err := b.build(); err != nil {
		return err
	}
	fmt.Println("| Input | Program | CPU s | Wall s | Peak MB |\n|---|---|--:|--:|--:|")
	for _, part := range []struct {
		name string
		run  func() error
	}{
		{"filter", func() error {
			return errors.Join(b.startUp(samples), b.bulk(samples, "stream"), b.bulk(samples, "ResourceList"), b.monitors(samples))
		}},
		{"charts", func() error { return b.charts(b.chartFolder) }},
		{"apps", func() error { return b.manyApps(samples) }},
		{"policies", b.policies},
		{"kyverno", b.kyverno},
	} {
		if b.only != "" && !slices.Contains(strings.Split(b.only, ","), part.name) {
			continue
		}
		if err := part.run(); err != nil {
			return err
		}
	}
	fmt.Println("\n| Ratio | Measured |\n|---|--:|")
	for _, row := range b.ratios {
		fmt.Println(row)
	}
	return nil
}

func (b *bench) build() error {
	const script = `
if [ -n "$BINARY" ]; then
	mkdir -p "$DIR" && cp "$BINARY" "$DIR/preadmit"
else
	export CGO_ENABLED=0
	go build -trimpath -ldflags='-s -w' -o "$DIR/" .
fi
go build -tags tools -ldflags='-s -w' -o "$DIR/" ./tools/benchmark/kyamlcopy`
	build := exec.Command("sh", "-ec", script)
	build.Env = append(os.Environ(), "BINARY="+b.binary, "DIR="+b.dir)
	build.Stderr = os.Stderr
	return build.Run()
}

func (b *bench) workload(samples []*manifest.Object, count int, form string) *workload {
	name := fmt.Sprintf("%d, %s", count, form)
	w := &workload{name: name, path: filepath.Join(b.dir, fmt.Sprintf("%d-%.7s.yaml", count, form)), isList: form == "ResourceList"}
	b.failure = errors.Join(b.failure, w.write(samples, count))
	return w
}

func (b *bench) preadmit(w *workload) *trial {
	return &trial{tool: "preadmit --schemas", command: []string{filepath.Join(b.dir, "preadmit"), "--schemas", b.schemas}, workload: w}
}

func (b *bench) peers(w *workload) (yq, yqByPath, kyaml *trial) {
	objects := "."
	if w.isList {
		objects = ".items[]"
	}
	return &trial{tool: "yq", command: []string{"yq", searchingForList}, workload: w},
		&trial{tool: "yq, fixed path", command: []string{"yq", fmt.Sprintf(atFixedPath, objects)}, workload: w},
		&trial{tool: "kyaml copy", command: []string{filepath.Join(b.dir, "kyamlcopy")}, workload: w}
}

func (b *bench) ratio(name string, value float64) {
	b.ratios = append(b.ratios, fmt.Sprintf("| %s | %.2f |", name, value))
}

func (b *bench) measure(rounds int, trials ...*trial) error {
	if b.failure != nil {
		return b.failure
	}
	return inTurns(rounds, trials...)
}

func (b *bench) startUp(samples []*manifest.Object) error {
	w := b.workload(ofKinds(samples, "ServiceMonitor"), 1, "ServiceMonitor")
	bare, withSchemas := b.preadmit(w), b.preadmit(w)
	bare.tool = "preadmit"
	bare.command = bare.command[:1]
	_, yq, kyaml := b.peers(w)
	if err := b.measure(20*b.rounds, bare, withSchemas, yq, kyaml); err != nil {
		return err
	}
	b.ratio("CPU, one ServiceMonitor: preadmit to yq with a fixed path", median(bare.cpu)/median(yq.cpu))
	b.ratio("CPU, one ServiceMonitor: with `--schemas` to without", median(withSchemas.cpu)/median(bare.cpu))
	return nil
}

func (b *bench) bulk(samples []*manifest.Object, form string) error {
	small, large := b.preadmit(b.workload(samples, 1000, form)), b.preadmit(b.workload(samples, 10_000, form))
	oneCore := b.preadmit(large.workload)
	oneCore.tool += ", one core"
	oneCore.env = []string{"GOMAXPROCS=1"}
	yq, yqByPath, kyaml := b.peers(small.workload)
	if err := b.measure(b.rounds, small, yq, yqByPath, kyaml, large, oneCore); err != nil {
		return err
	}
	b.ratio("CPU, 1,000 objects, "+form+": preadmit to yq", median(small.cpu)/median(yq.cpu))
	b.ratio("CPU, 1,000 objects, "+form+": preadmit to yq with a fixed path", median(small.cpu)/median(yqByPath.cpu))
	b.ratio("CPU, "+form+": 10,000 objects to 1,000", median(large.cpu)/median(small.cpu))
	b.ratio("Peak memory to input, 10,000 objects, "+form, median(large.peak)/float64(large.workload.size))
	b.ratio("Speed, 10,000 objects, "+form+": all cores to one", median(oneCore.wall)/median(large.wall))
	return nil
}

func (b *bench) monitors(samples []*manifest.Object) error {
	const form = "monitors and Services"
	samples = ofKinds(samples, "ServiceMonitor", "PodMonitor", "Service")
	small, large := b.preadmit(b.workload(samples, 1000, form)), b.preadmit(b.workload(samples, 10_000, form))
	if err := b.measure(b.rounds, small, large); err != nil {
		return err
	}
	b.ratio("CPU, "+form+": 10,000 to 1,000", median(large.cpu)/median(small.cpu))
	b.ratio("Peak memory to input, 10,000 "+form, median(large.peak)/float64(large.workload.size))
	return nil
}
