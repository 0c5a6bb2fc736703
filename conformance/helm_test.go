package conformance

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

// TestLinkedHelm renders each chart with the linked Helm and with the programs of Helm 3 and 4. It does so with the chart's
// own values, and with seeded ones that turn switches on and set keys to null. CONFORMANCE_CHARTS lists other folders of charts.
func TestLinkedHelm(t *testing.T) {
	testenv.Slow(t)
	var charts []string
	for _, folder := range filepath.SplitList(cmp.Or(os.Getenv("CONFORMANCE_CHARTS"), "conformance/testdata/charts")) {
		if !filepath.IsAbs(folder) {
			folder = testenv.Root(folder)
		}
		charts = append(charts, testenv.Glob(t, filepath.Join(folder, "*", "Chart.yaml"))...)
	}
	var tally parityTally
	t.Cleanup(func() {
		t.Logf("%d charts: %d renders with the same bytes, %d that differ only in what is drawn, %d that fail in both",
			len(charts), tally.same.Load(), tally.drawn.Load(), tally.failed.Load())
		if tally.same.Load() == 0 {
			t.Error("no render was compared")
		}
	})
	for _, file := range charts {
		dir := filepath.Dir(file)
		for name, values := range map[string]string{"own values": "", "seeded values": seededValues(dir)} {
			for _, program := range []string{"helm", "helm3"} {
				t.Run(fmt.Sprintf("%s/%s/%s", filepath.Base(dir), name, program), func(t *testing.T) {
					t.Parallel()
					chart := helm.Chart{Dir: dir, Options: helm.Options{ReleaseName: "web", Namespace: "shop", Values: values}}
					chart.Env = renderer.Env{MaxSize: manifest.DefaultMaxSize, KubeVersion: "1.34.3", Downloads: noDownloads{}}
					tally.compare(t, chart, testenv.Program(t, program), program == "helm3")
				})
			}
		}
	}
}

type parityTally struct{ same, drawn, failed atomic.Int64 }

func (tally *parityTally) compare(t *testing.T, chart helm.Chart, program string, isVersion3 bool) {
	chart.Helm = renderer.Helm{IsVersion3: isVersion3, OnlyJudges: true}
	got, gotErr := chart.Render(t.Context())
	chart.Helm = renderer.Helm{Program: program}
	want, wantErr := chart.Render(t.Context())
	switch {
	case gotErr != nil && wantErr != nil:
		tally.failed.Add(1)
	case gotErr != nil || wantErr != nil:
		t.Errorf("the linked Helm gives %v, and the program %v, with the values\n%s", gotErr, wantErr, chart.Options.Values)
	case bytes.Equal(got.Manifests, want.Manifests):
		tally.same.Add(1)
	default:
		tally.drawn.Add(1)
		compareApartFromDraws(t, got, want.Manifests)
	}
}

// compareApartFromDraws also shows that the fields which the stand-ins were traced to are all that a real render changes.
func compareApartFromDraws(t *testing.T, got helm.Output, want []byte) {
	separator := []byte("\n---")
	if a, b := bytes.Count(got.Manifests, separator), bytes.Count(want, separator); a != b {
		t.Fatalf("the linked Helm gives %d documents, and the program %d", a, b)
	}
	if len(got.Called) == 0 {
		t.Errorf("nothing is drawn, but the texts differ:\n%s", firstDifference(got.Manifests, want))
	}
	for ref, fields := range manifest.CompareRenders(t.Context(), got.Manifests, want) {
		for _, field := range fields {
			// A key that is drawn has another path in each render.
			isTraced := func(traced manifest.UnstableField) bool {
				return slices.Equal(traced.Path, field.Path) || (string(traced.Fixed) == "null" && len(traced.Path) == len(field.Path))
			}
			if !slices.ContainsFunc(got.Unstable[ref], isTraced) {
				t.Errorf("%s differs at %s, which comes from none of %v", ref, field.Path, got.Called)
			}
		}
	}
}

func firstDifference(got, want []byte) string {
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	start := max(at-100, 0)
	return fmt.Sprintf("linked:  %.200q\nprogram: %.200q", got[start:], want[start:])
}

// seededValues turns on a third of a chart's switches, and sets one in twenty of its other values to null.
func seededValues(dir string) string {
	text, _ := os.ReadFile(filepath.Join(dir, "values.yaml")) // A chart need not have any.
	var own map[string]any
	_ = yaml.Unmarshal(text, &own)
	seeded, _ := yaml.Marshal(vary(own, rand.New(rand.NewPCG(uint64(len(text)), 1))))
	return string(seeded)
}

func vary(own map[string]any, random *rand.Rand) map[string]any {
	varied := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(own)) {
		inner, _ := own[key].(map[string]any)
		switch {
		case len(inner) > 0:
			varied[key] = vary(inner, random)
		case key == "enabled" && random.IntN(3) == 0:
			varied[key] = true
		case random.IntN(20) == 0:
			varied[key] = nil
		}
	}
	return varied
}

// noDownloads keeps both off the network, so that a chart that lacks a dependency fails in both.
type noDownloads struct{ renderer.Downloads }

func (noDownloads) Chart(context.Context, string, string, string) (string, error) {
	return "", errors.ErrUnsupported
}
