package rules_test

import (
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/rules"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
	"github.com/preadmit/preadmit/internal/testenv"
)

func isOperatorRule(r *rule.Rule) bool {
	group, _, _ := strings.Cut(r.ID, "/")
	// These two are about what one apply strategy admits and the other does not.
	isOfStrategy := r.ID == "argocd/comparison" || r.ID == "argocd/drift"
	return !isOfStrategy && !slices.Contains([]string{"preadmit", "repair", "server", "update"}, group)
}

// examplesOf returns a rule's example and its near miss.
func examplesOf(t *testing.T, r *rule.Rule) (example, nearMiss rule.Example) {
	t.Helper()
	example, exampleErr := r.Example()
	nearMiss, nearMissErr := r.NearMiss()
	if err := errors.Join(exampleErr, nearMissErr); err != nil {
		t.Fatal(err)
	}
	return example, nearMiss
}

func TestEveryRuleIsExplained(t *testing.T) {
	form := regexp.MustCompile(`^[a-z]+(-[a-z]+)*/[a-z]+(-[a-z0-9]+)*$`)
	version := regexp.MustCompile(`\d+\.\d+`)
	for i, r := range rules.All {
		if !form.MatchString(r.ID) {
			t.Errorf("%q is not group/kebab-name", r.ID)
		}
		if slices.IndexFunc(rules.All, func(other *rule.Rule) bool { return other.ID == r.ID }) != i {
			t.Errorf("%s is listed twice", r.ID)
		}
		for name, text := range map[string]string{"summary": r.Summary, "reason": r.Reason, "way out": r.WayOut} {
			if !strings.HasSuffix(text, ".") || strings.Contains(text, "\n") {
				t.Errorf("%s: the %s must be one paragraph that ends in a full stop, not %q", r.ID, name, text)
			}
		}
		if len(r.Summary) > 120 {
			t.Errorf("%s: the summary does not fit on a line", r.ID)
		}
		if !version.MatchString(r.Upstream) && !strings.HasPrefix(r.ID, "preadmit/") {
			t.Errorf("%s: %q names no upstream version", r.ID, r.Upstream)
		}
	}
}

func TestEveryRuleHasAPhaseThatGoesWithItsKinds(t *testing.T) {
	for _, r := range rules.All {
		seesOthers := r.Phase == rule.Relate || r.Phase == rule.Judge
		if r.Phase == 0 || (r.Phase == rule.Relate && r.Kinds == nil) || (r.Reads != nil && !seesOthers) {
			t.Errorf("%s: its phase does not go with its kinds", r.ID)
		}
	}
}

func TestEveryRuleFiresOnItsExampleOnly(t *testing.T) {
	for _, r := range rules.All {
		t.Run(r.ID, func(t *testing.T) {
			example, nearMiss := examplesOf(t, r)
			var got []string
			for _, record := range NormalizeExample(t, example).Records {
				if record.Rule == r.ID {
					got = append(got, strings.TrimSpace(string(record.Severity)+" "+record.Field))
				}
			}
			if len(got) == 0 || !slices.Equal(got, example.Want) {
				t.Errorf("the example gives %q, and wants %q", got, example.Want)
			}
			if got := NormalizeExample(t, nearMiss); len(got.Records) > 0 || got.Output != string(nearMiss.Text) {
				t.Errorf("the rule fires on its near miss:\n%s", got)
			}
		})
	}
}

func TestEveryExampleHasARule(t *testing.T) {
	for _, group := range rules.Groups {
		if group.Examples == nil {
			continue
		}
		files, _ := fs.Glob(group.Examples, "examples/*")
		for _, file := range files {
			name, _, _ := strings.Cut(path.Base(file), ".")
			if _, err := rules.All.Find(group.Name + "/" + name); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}

// The operator rules are about what the API server admits, so their examples must be that.
func TestRealCRDsAdmitTheOperatorExamples(t *testing.T) {
	settings := config.Config{Schemas: []string{testenv.Shared(t, "crds")}, Only: []string{"server/*"}}
	refusedBySchemaToo := []string{"argocd/unknown-fields", "otel/collector-spec", "prometheus/rule-labels"}
	var input strings.Builder
	for _, r := range rules.All {
		if !isOperatorRule(r) {
			continue
		}
		example, nearMiss := examplesOf(t, r)
		input.WriteString("---\n" + string(nearMiss.Text))
		if !slices.Contains(refusedBySchemaToo, r.ID) {
			input.WriteString("---\n" + string(example.Text))
		}
	}
	for _, record := range OnePass(t, deploy.App{}, settings, input.String()).Records {
		if record.Severity == finding.Error {
			t.Error(DescribeRecord(record))
		}
	}
}
