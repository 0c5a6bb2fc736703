package apiserver

import (
	"context"
	"regexp"
	"slices"
	"sync"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/preadmit/preadmit/internal/manifest"
)

// lazyRules is the CEL rules at and below one schema. Each is compiled when an object first has its field:
// compiling all of a kind's rules takes longer than judging a repository's objects of that kind.
type lazyRules struct {
	schema *structural.Structural
	// own is nil if all rules lie below.
	own        func() *cel.Validator
	properties map[string]*lazyRules
	// element is for the items of a list, or the values of a map.
	element *lazyRules
}

// newLazyRules takes the rules out of a kind's schema. It returns nil if there are none.
func newLazyRules(root *structural.Structural) *lazyRules { return takeRules(root, true) }

func takeRules(s *structural.Structural, isResource bool) *lazyRules {
	if s == nil {
		return nil
	}
	if len(s.XValidations) == 0 && s.Properties == nil && s.Items == nil && s.AdditionalProperties == nil {
		return nil
	}
	r := lazyRules{element: takeRules(s.Items, false)}
	if others := s.AdditionalProperties; others != nil && others.Structural != nil {
		r.element = takeRules(others.Structural, false)
	}
	for name, property := range s.Properties {
		if below := takeRules(&property, false); below != nil {
			if r.properties == nil {
				r.properties = map[string]*lazyRules{}
			}
			r.properties[name], s.Properties[name] = below, property
		}
	}
	if len(s.XValidations) > 0 {
		alone := *s
		s.XValidations, r.schema = nil, &alone
		r.own = sync.OnceValue(func() *cel.Validator {
			return cel.NewValidator(&alone, isResource || alone.XEmbeddedResource, celconfig.PerCallLimit)
		})
	}
	if r.own == nil && r.element == nil && r.properties == nil {
		return nil
	}
	return new(r)
}

// validate returns the rules that an object breaks. It skips those at and above the gaps.
func (r *lazyRules) validate(object map[string]any, gaps []manifest.Path) field.ErrorList {
	run := ruleRun{isIncomplete: map[string]bool{}, budget: celconfig.RuntimeCELCostBudget}
	for _, gap := range gaps {
		for length := range len(gap) + 1 {
			run.isIncomplete[gap[:length].String()] = true
		}
	}
	run.visit(r, manifest.Field{Value: object, Exists: true}, nil)
	return slices.DeleteFunc(run.broken, func(e *field.Error) bool {
		return e.Type == field.ErrorTypeInternal || isNoAnswer().MatchString(e.Detail)
	})
}

// isNoAnswer matches what the library says of a rule that it could not compile or run to its end.
var isNoAnswer = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^rule compile|evaluating rule: |no further validation rules|signature for rule: `)
})

type ruleRun struct {
	isIncomplete map[string]bool
	budget       int64
	broken       field.ErrorList
}

func (run *ruleRun) visit(r *lazyRules, at manifest.Field, path *field.Path) {
	if r == nil || at.Value == nil || run.budget <= 0 {
		return
	}
	if r.own != nil && !run.isIncomplete[at.Path.String()] {
		var broken field.ErrorList
		broken, run.budget = r.own().Validate(context.Background(), path, r.schema, at.Value, nil, run.budget)
		run.broken = append(run.broken, broken...)
	}
	for i, item := range at.Items() {
		run.visit(r.element, item, path.Index(i))
	}
	for _, entry := range at.Entries() {
		if below := r.properties[entry.Key()]; below != nil {
			run.visit(below, entry, path.Child(entry.Key()))
		} else if r.element != nil {
			run.visit(r.element, entry, path.Key(entry.Key()))
		}
	}
}
