//go:build unix

// Command benchmark measures preadmit side by side with yq and with a kyaml copy, and prints Markdown tables.
// Run it from the module's root, with yq on PATH.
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

// yq's cost depends on how it is asked, so it is measured both ways. The first adds the action to relabel
// lists wherever they stand. The second knows where they are, in a ServiceMonitor only.
const (
	missingAction    = ` | select(has("action") | not)).action = "replace"`
	searchingForList = `(.. | select(key == "relabelings" or key == "metricRelabelings") | .[]` + missingAction
	knowingThePath   = `(%s | select(.kind == "ServiceMonitor") | .spec.endpoints[] | ` +
		`(select(has("relabelings")).relabelings[], select(has("metricRelabelings")).metricRelabelings[])` + missingAction
)

func main() {
	manifests := flag.String("manifests", "tools/benchmark/testdata/app.yaml", "a file or folder of manifests with ServiceMonitors and Services")
	schemas := flag.String("schemas", "conformance/testdata/crds", "a folder of CRDs")
	charts := flag.String("charts", "examples/argocd/charts", "a folder of charts that render with their own values")
	only := flag.String("only", "", "the parts to measure, comma-separated: filter, charts, apps, policies")
	binary := flag.String("binary", "", "a program to measure in place of a fresh static build")
	rounds := flag.Int("rounds", 5, "runs of each trial; the median counts")
	keep := flag.String("keep", "", "a folder in which to leave the programs and workloads")
	flag.Parse()
	if *rounds < 1 {
		flag.Usage()
		os.Exit(2)
	}
	b := &bench{dir: *keep, schemas: *schemas, rounds: *rounds, chartFolder: *charts, only: *only, binary: *binary}
	if err := b.run(*manifests); err != nil {
		log.Fatal(err)
	}
}

type bench struct {
	dir, schemas, chartFolder, only, binary string
	rounds                                  int
	// ratios are the rows of the second table.
	ratios []string
	// failure is the first error in writing a workload.
	failure error
}

func (b *bench) run(manifests string) error {
	if version, _ := exec.Command("yq", "--version").Output(); !bytes.Contains(version, []byte("mikefarah")) {
		return errors.New("the yq on PATH must be the one written in Go, github.com/mikefarah/yq")
	}
	samples, err := readSamples(manifests)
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
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", b.dir+"/", ".", "./tools/benchmark/kyamlcopy")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if b.binary != "" {
		build = exec.Command("sh", "-ec", `cp "$0" "$1/preadmit"; go build -ldflags='-s -w' -o "$1/" ./tools/benchmark/kyamlcopy`, b.binary, b.dir)
	}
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
		&trial{tool: "yq, fixed path", command: []string{"yq", fmt.Sprintf(knowingThePath, objects)}, workload: w},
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
	bare.tool, bare.command = "preadmit", bare.command[:1]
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
	oneCore.tool, oneCore.env = oneCore.tool+", one core", []string{"GOMAXPROCS=1"}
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
