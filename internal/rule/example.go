package rule

import (
	"context"
	"io/fs"
	"path"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Example is a few manifests that show a rule.
type Example struct {
	Text []byte
	// Old, from a second file such as NAME.old.yaml, has the objects as they were applied before. A near miss shares it.
	Old []byte
	// Settings select the rule, and add those of a first line such as "# settings: kubeVersion=1.30 namespace=shop".
	Settings config.Config
	// Want has the severity and field of each record, from last lines such as "# want: error spec.ports".
	Want []string
}

// Host returns the host under which the example meets its old objects.
func (e Example) Host(ctx context.Context) (Host, error) {
	if e.Old == nil {
		return Host{}, nil
	}
	stream, err := manifest.Load(ctx, manifest.Source{Name: "old.yaml", Data: e.Old})
	if err != nil {
		return Host{}, err
	}
	before := map[manifest.Ref]*manifest.Object{}
	for _, o := range stream.Objects() {
		before[o.Ref()] = o
	}
	return Host{Plan: &Plan{Before: func(o *manifest.Object) *manifest.Object { return before[o.Ref()] }}}, nil
}

// Example returns manifests on which the rule fires.
func (r *Rule) Example() (Example, error) { return r.example(".yaml") }

// NearMiss returns similar manifests that the rule leaves alone.
func (r *Rule) NearMiss() (Example, error) { return r.example(".near-miss.yaml") }

func (r *Rule) example(suffix string) (Example, error) {
	example := Example{Settings: config.Config{Only: []string{r.ID}}}
	text, err := fs.ReadFile(r.examples, "examples/"+path.Base(r.ID)+suffix)
	if err != nil {
		return example, err
	}
	example.Old, _ = fs.ReadFile(r.examples, "examples/"+path.Base(r.ID)+".old.yaml") // Most rules have none.
	for line := range strings.Lines(string(text)) {
		if want, isWant := strings.CutPrefix(line, "# want: "); isWant {
			example.Want = append(example.Want, strings.TrimSpace(want))
			continue
		}
		example.Text = append(example.Text, line...)
		if settings, hasSettings := strings.CutPrefix(line, "# settings: "); hasSettings {
			for setting := range strings.FieldsSeq(settings) {
				key, value, _ := strings.Cut(setting, "=")
				if err := example.Settings.Set(key, value); err != nil {
					return example, err
				}
			}
		}
	}
	return example, nil
}
