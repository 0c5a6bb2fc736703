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

// flaw is a clause that says why a policy or binding cannot work as intended, or "".
// A server would refuse such an object, but one in a file of the setting cluster may never have met a server.
// An object that is being applied gets no flaw here, since it has a verdict of its own.
type flaw string

// findTypo ignores an unknown field that resembles no known one, since a newer cluster may have it.
func findTypo[T any](c *Chain, e entry[T]) flaw {
	if e.isApplied {
		return ""
	}
	shape := c.kind(e.source.Kind()).Shape
	if shape == nil {
		return ""
	}
	return derived(c, e, func() flaw {
		for _, site := range shape.Find(e.source.Value(), (*schema.Site).IsUnknown) {
			if hint := suggest.Hint(site.Key(), slices.Collect(maps.Keys(site.Parent.Fields))); hint != "" {
				return flaw(fmt.Sprintf("%s has the unknown field %s%s", e.source.Position(site.Path), site.Path, hint))
			}
		}
		return ""
	})
}

func flawOfPolicy[T any](c *Chain, e entry[T], spec policySpec) flaw {
	switch typo := findTypo(c, e); {
	case typo != "" || e.isApplied:
		return typo
	case !spec.hasRules():
		return "it has no matchConstraints.resourceRules"
	case spec.expressions == 0:
		return "it has no expression to run"
	}
	return ""
}

func flawOfActions(e entry[*registrationv1.ValidatingAdmissionPolicyBinding]) flaw {
	actions := e.value.Spec.ValidationActions
	isUnknown := func(action registrationv1.ValidationAction) bool {
		return action != registrationv1.Deny && action != registrationv1.Warn && action != registrationv1.Audit
	}
	if !e.isApplied && (len(actions) == 0 || slices.ContainsFunc(actions, isUnknown)) {
		return flaw("the validationActions of its binding " + e.name + " must be some of Deny, Warn and Audit")
	}
	return ""
}

// bindMisspelled gives a binding with a typo in its policyName to the policy that was meant, so that the typo is reported.
func bindMisspelled[T any](bindings map[string][]binding, policies []entry[T]) {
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
