package rules_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
	"github.com/preadmit/preadmit/internal/testenv"
)

func loadObjects(t *testing.T, text string) (*manifest.Stream, []*manifest.Object) {
	t.Helper()
	stream, err := manifest.Load(t.Context(), manifest.Source{Data: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return stream, stream.Objects()
}

// withSlips changes a few scalars of each object in ways that call for repairs.
func withSlips(t *testing.T, text string, seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	stream, objects := loadObjects(t, text)
	for _, o := range objects {
		for range 3 {
			field := o.Get()
			for field.Len() > 0 {
				children := append(field.Entries(), field.Items()...)
				field = children[random.IntN(len(children))]
			}
			if values := []any{nil, "", "7", int64(0), 0.5, false, []any{}, map[string]any{}}; len(field.Path) > 1 {
				o.Set(field.Path, values[random.IntN(len(values))])
			}
		}
	}
	joined, err := manifest.Join([]*manifest.Stream{stream})
	if err != nil {
		t.Fatal(err)
	}
	return string(joined.Bytes())
}

func replay(o, edited *manifest.Object) {
	for i, record := range edited.Records {
		switch path := edited.RecordPath(i); {
		case record.Change == finding.Dropped:
			o.Drop()
		case record.Change == finding.Removed:
			o.Remove(path)
		case record.Change == finding.Added && path.Last().IsIndex:
			o.Append(path[:len(path)-1], record.New)
		case record.Change != finding.Unchanged:
			o.Set(path, record.New)
		}
	}
}

func checkRecordsExplain(t *testing.T, settings config.Config, input string) {
	got := Normalize(t, settings, input)
	_, outputs := loadObjects(t, got.Output)
	judged, err := pipeline.New().Normalize(t.Context(), deploy.App{Sources: []manifest.Source{{Data: []byte(input), Route: manifest.Route{IsAuthored: true}}}, Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	_, replayed := loadObjects(t, input)
	for i, o := range replayed {
		replay(o, judged.Objects[i])
	}
	replayed = slices.DeleteFunc(replayed, (*manifest.Object).Dropped)
	if len(replayed) != len(outputs) {
		t.Fatalf("the records leave %d objects and the output has %d", len(replayed), len(outputs))
	}
	for i, o := range replayed {
		// A Secret's records hold no values to replay.
		if o.Kind().Kind != "Secret" && !reflect.DeepEqual(o.Value(), outputs[i].Value()) {
			t.Errorf("the records give\n%s\nand the output is\n%s", manifest.YAML(o.Value()), manifest.YAML(outputs[i].Value()))
		}
	}
}

func TestOutputIsInputPlusRecords(t *testing.T) {
	kinds, err := os.ReadFile(testenv.Root("e2e", "testdata", "builtin-kinds.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	inputs := []string{string(kinds), PotWith("{clay: red, count: 1, bare: {a: b}, coats: [{cone: 1}], ports: [{port: 1}]}")}
	for _, r := range rules.All {
		example, _ := examplesOf(t, r)
		inputs = append(inputs, string(example.Text))
	}
	for _, input := range inputs {
		checkRecordsExplain(t, config.Config{Enable: []string{"*"}}, input)
		for seed := range uint64(10) {
			checkRecordsExplain(t, config.Config{}, withSlips(t, input, seed))
		}
	}
}

func TestOutputIsInputPlusRecordsOnRealManifests(t *testing.T) {
	settings := config.Config{Namespace: "apps", Schemas: []string{testenv.Shared(t, "crds")}}
	paths := testenv.Glob(t, filepath.Join(testenv.Shared(t, "corpus"), "*.yaml"))
	for _, path := range paths {
		if text, err := os.ReadFile(path); err != nil {
			t.Fatal(err)
		} else if len(text) < 200_000 {
			checkRecordsExplain(t, settings, withSlips(t, string(text), 1))
		}
	}
}
