package rule

import (
	"io/fs"
	"path"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
)

// Example is a few manifests that show a rule.
type Example struct {
	Text []byte
	// Old, from a second file such as NAME.old.yaml, has the objects as they were applied before. A near miss shares it.
	Old []byte
	// Scene, from a line such as "# scene: removed", is one of the scenes that only plan or a second render sets up.
	Scene string
	// Settings select the rule, and add those of a first line such as "# settings: kubeVersion=1.30 namespace=shop".
	Settings config.Config
	// Want has the severity and field of each record, from last lines such as "# want: error spec.ports".
	Want []string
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
		if scene, hasScene := strings.CutPrefix(line, "# scene: "); hasScene {
			example.Scene = strings.TrimSpace(scene)
		}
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
