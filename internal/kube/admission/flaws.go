package admission

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/lib/suggest"
)

// A flaw is a clause that says why a policy or binding does not do what it seems to, or "".
// A team's own rules never meet a server, which would refuse them.
type flaw string

// misspelling passes over a field that is like no known one, which a newer cluster may have.
func misspelling[T any](c *Chain, g guard[T]) flaw {
	if g.isApplied { // It has a verdict of its own.
		return ""
	}
	shape := c.kind(g.source.Kind()).Shape
	if shape == nil {
		return ""
	}
	return derived(c, g, func() flaw {
		for _, site := range shape.Find(g.source.Value(), func(s *schema.Site) bool { return s.Shape == nil && s.Parent.Undeclared == schema.Refused }) {
			if hint := suggest.Hint(site.Key(), slices.Collect(maps.Keys(site.Parent.Fields))); hint != "" {
				return flaw(fmt.Sprintf("%s has the unknown field %s%s", g.source.Position(site.Path), site.Path, hint))
			}
		}
		return ""
	})
}

func hasRules(constraints *registrationv1.MatchResources) bool {
	return constraints != nil && len(constraints.ResourceRules) > 0
}

// flawOfPolicy takes what a policy matches, and how many validations or mutations it has.
func flawOfPolicy[T any](c *Chain, g guard[T], constraints *registrationv1.MatchResources, steps int) flaw {
	switch misspelled := misspelling(c, g); {
	case misspelled != "" || g.isApplied:
		return misspelled
	case !hasRules(constraints):
		return "it has no matchConstraints.resourceRules"
	case steps == 0:
		return "it has no expression to run"
	}
	return ""
}

func flawOfActions(g guard[*registrationv1.ValidatingAdmissionPolicyBinding]) flaw {
	actions := g.value.Spec.ValidationActions
	isUnknown := func(action registrationv1.ValidationAction) bool {
		return action != registrationv1.Deny && action != registrationv1.Warn && action != registrationv1.Audit
	}
	if !g.isApplied && (len(actions) == 0 || slices.ContainsFunc(actions, isUnknown)) {
		return flaw("the validationActions of its binding " + g.name + " must be some of Deny, Warn and Audit")
	}
	return ""
}

// adoptStrays gives a binding that names no known policy to the one that it nearly names, with that as its flaw.
func adoptStrays[T any](bindings map[string][]binding, policies []guard[T]) {
	var names []string
	for _, policy := range policies {
		names = append(names, policy.name)
	}
	for _, stated := range slices.Sorted(maps.Keys(bindings)) {
		if slices.Contains(names, stated) {
			continue
		}
		for _, b := range bindings[stated] {
			// A binding that names none is mostly named after its policy.
			if meant := suggest.Closest(cmp.Or(stated, b.name), names); meant != "" {
				b.flaw = cmp.Or(b.flaw, flaw(fmt.Sprintf("the binding %s has the policyName %q, which no known policy has", b.name, stated)))
				bindings[meant] = append(bindings[meant], b)
			}
		}
	}
}
