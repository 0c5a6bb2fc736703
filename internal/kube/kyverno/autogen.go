package kyverno

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/preadmit/preadmit/internal/manifest"
)

// controllers are the workloads to which Kyverno extends a policy on Pods, by where they keep their template.
var controllers = []struct {
	group, template string
	resources       []string
}{
	{"apps", "spec.template", []string{"daemonsets", "deployments", "replicasets", "statefulsets"}},
	{"batch", "spec.template", []string{"jobs"}},
	{"batch", "spec.jobTemplate.spec.template", []string{"cronjobs"}},
}

// generated returns the forms for workloads. chosen is the list of their resources, and all are meant if it is not set.
func (f *Form) generated(chosen manifest.Field) (forms []*Form) {
	if !isOfAllPods(f.MatchConstraints) {
		return nil
	}
	for _, c := range controllers {
		resources := slices.DeleteFunc(slices.Clone(c.resources), func(name string) bool {
			return chosen.IsSet() && !slices.Contains(chosen.Texts(), name)
		})
		form := f.clone()
		form.MatchConstraints.ResourceRules[0].APIGroups = []string{c.group}
		form.MatchConstraints.ResourceRules[0].Resources = resources
		if f.policy.Mutates {
			form.moveMutations(c.template)
		} else {
			form.moveValidations(c.template)
		}
		forms = append(forms, form)
	}
	return forms
}

func isOfAllPods(match *registrationv1.MatchResources) bool {
	rule, selector := match.ResourceRules[0], match.ObjectSelector
	hasSelector := selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0
	isOfPods := slices.Equal(slices.Concat(rule.APIGroups, rule.APIVersions, rule.Resources), []string{"", "v1", "pods"})
	return isOfPods && !hasSelector && len(match.ResourceRules) == 1 && len(match.ExcludeResourceRules)+len(rule.ResourceNames) == 0
}

func (f *Form) clone() *Form {
	clone := *f
	clone.MatchConstraints = f.MatchConstraints.DeepCopy()
	clone.MatchConditions = slices.Clone(f.MatchConditions)
	clone.Variables = slices.Clone(f.Variables)
	clone.Validations = slices.Clone(f.Validations)
	clone.Mutations = nil
	for _, mutation := range f.Mutations {
		clone.Mutations = append(clone.Mutations, *mutation.DeepCopy())
	}
	return &clone
}

// Kyverno moves expressions to the template by replacing text. What it misses there must be missed here too, since the cluster judges so.
var podFields = sync.OnceValues(func() (validated, mutated *regexp.Regexp) {
	return regexp.MustCompile(`(object|oldObject)\.(spec|metadata)(\.namespace\b)?`),
		regexp.MustCompile(`\b(object|oldObject|Object)\.(spec|metadata\.labels|metadata\.annotations)`)
})

func (f *Form) moveValidations(template string) {
	field, _ := podFields()
	for _, expression := range f.expressions() {
		*expression = field.ReplaceAllStringFunc(*expression, func(found string) string {
			if strings.HasSuffix(found, ".namespace") {
				return found
			}
			return strings.Replace(found, ".", "."+template+".", 1)
		})
	}
}

// moveMutations leaves variables and JSON patches as they are.
func (f *Form) moveMutations(template string) {
	_, field := podFields()
	move := func(expression string) string {
		return nested(field.ReplaceAllString(expression, "${1}."+template+".${2}"), template)
	}
	for i, condition := range f.MatchConditions {
		f.MatchConditions[i].Expression = move(condition.Expression)
	}
	for _, mutation := range f.Mutations {
		if applied := mutation.ApplyConfiguration; applied != nil {
			applied.Expression = move(applied.Expression)
		}
	}
}

// nested puts the fields of an expression that starts with Object{ below the template.
func nested(expression, template string) string {
	rest, isObject := strings.CutPrefix(strings.TrimSpace(expression), "Object")
	fields, hasFields := strings.CutPrefix(strings.TrimSpace(rest), "{")
	if !isObject || !hasFields {
		return expression
	}
	keys := strings.Split(template, ".")
	opening := "Object{"
	for i, key := range keys {
		opening += key + ": Object." + strings.Join(keys[:i+1], ".") + "{"
	}
	depth := 1
	for i := range fields {
		depth += strings.Count(fields[i:i+1], "{") - strings.Count(fields[i:i+1], "}")
		if depth == 0 {
			return opening + fields[:i] + strings.Repeat("}", len(keys)) + fields[i:]
		}
	}
	return expression
}
