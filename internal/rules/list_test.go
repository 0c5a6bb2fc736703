package rules

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

// settingsPrefix opens an example's first line if it needs settings, as in "# settings: kubeVersion=1.30 namespace=shop".
const settingsPrefix = "# settings: "

func exampleSettings(t *testing.T, rule *Rule, example []byte) config.Config {
	t.Helper()
	settings := config.Config{Only: []string{rule.ID}}
	line, _, _ := strings.Cut(string(example), "\n")
	if stated, found := strings.CutPrefix(line, settingsPrefix); found {
		for setting := range strings.FieldsSeq(stated) {
			key, value, _ := strings.Cut(setting, "=")
			if err := settings.Set(key, value); err != nil {
				t.Fatal(err)
			}
		}
	}
	return settings
}

func isOperatorRule(rule *Rule) bool {
	return slices.Contains(operatorFixes, rule) || slices.Contains(operatorChecks, rule)
}

func TestEveryRuleIsExplained(t *testing.T) {
	form := regexp.MustCompile(`^[a-z]+(-[a-z]+)*/[a-z]+(-[a-z0-9]+)*$`)
	version := regexp.MustCompile(`\d+\.\d+`)
	for i, rule := range All {
		if !form.MatchString(rule.ID) {
			t.Errorf("%q is not group/kebab-name", rule.ID)
		}
		if slices.IndexFunc(All, func(r *Rule) bool { return r.ID == rule.ID }) != i {
			t.Errorf("%s is listed twice", rule.ID)
		}
		for name, text := range map[string]string{"summary": rule.Summary, "reason": rule.Reason, "way out": rule.WayOut} {
			if !strings.HasSuffix(text, ".") || strings.Contains(text, "\n") {
				t.Errorf("%s: the %s must be one paragraph that ends in a full stop, not %q", rule.ID, name, text)
			}
		}
		if len(rule.Summary) > 120 {
			t.Errorf("%s: the summary does not fit on a line", rule.ID)
		}
		if !version.MatchString(rule.Upstream) && !strings.HasPrefix(rule.ID, "preadmit/") {
			t.Errorf("%s: %q names no upstream version", rule.ID, rule.Upstream)
		}
	}
}

func TestEveryRuleFiresOnItsExampleOnly(t *testing.T) {
	for _, rule := range All {
		t.Run(rule.ID, func(t *testing.T) {
			run := func(input []byte) outcome {
				if len(input) == 0 {
					t.Fatalf("examples/%s.yaml and examples/%[1]s.near-miss.yaml must both exist", rule.ID)
				}
				return normalize(t, exampleSettings(t, rule, input), string(input))
			}
			if got := run(rule.Example()); len(got.records) == 0 {
				t.Error("the rule does not fire on its example")
			}
			if got := run(rule.NearMiss()); len(got.records) > 0 || got.output != string(rule.NearMiss()) {
				t.Errorf("the rule fires on its near miss:\n%s", got)
			}
		})
	}
}

func TestEveryExampleHasARule(t *testing.T) {
	files, err := fs.Glob(examples, "examples/*/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		id, _, _ := strings.Cut(strings.TrimPrefix(file, "examples/"), ".")
		if _, err := Find(id); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}

// The operator rules are about what the API server admits, so their examples must be that.
func TestRealCRDsAdmitTheOperatorExamples(t *testing.T) {
	settings := config.Config{Schemas: []string{testenv.Shared(t, "crds")}, Only: []string{"server/*"}}
	refusedBySchemaToo := []*Rule{collectorSpec, ruleLabels}
	var input strings.Builder
	for _, rule := range All {
		if !isOperatorRule(rule) {
			continue
		}
		input.WriteString("---\n" + string(rule.NearMiss()))
		if !slices.Contains(refusedBySchemaToo, rule) {
			input.WriteString("---\n" + string(rule.Example()))
		}
	}
	for _, record := range onePass(t, Host{}, settings, input.String()).records {
		if record.Severity == manifest.Error {
			t.Error(describeRecord(record))
		}
	}
}
