package admission

import (
	"cmp"
	"context"
	"path"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

const (
	constraintsGroup = "constraints.gatekeeper.sh"
	mutationsGroup   = "mutations.gatekeeper.sh"
)

var templateKind = schema.GroupKind{Group: "templates.gatekeeper.sh", Kind: "ConstraintTemplate"}

// gatekeeperPlugin has no kinds for a snapshot to save, since there Gatekeeper's webhooks stand for them.
var gatekeeperPlugin = plugin{load: loadGatekeeper, kinds: []schema.GroupKind{}}

// gatekeeper names the constraints and mutators that match a request. It runs no Rego.
type gatekeeper []constraint

type constraint struct {
	name    string
	mutates bool
	match   manifest.Field
	// kinds are lists of groups and kinds. With none, every kind matches.
	kinds     []manifest.Field
	selectors scope
}

func loadGatekeeper(c *Chain) step {
	kinds := slices.Concat(c.config.AppliedKinds(constraintsGroup), c.config.AppliedKinds(mutationsGroup))
	for _, template := range entriesOf[struct{}](c, templateKind, false) {
		kinds = append(kinds, schema.GroupKind{Group: constraintsGroup, Kind: template.source.Get("spec", "crd", "spec", "names", "kind").Text()})
	}
	slices.SortFunc(kinds, func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) })
	var s gatekeeper
	for _, kind := range slices.Compact(kinds) {
		for _, e := range entriesOf[struct{}](c, kind, false) {
			spec := e.source.Get("spec")
			if action := spec.Get("enforcementAction").Text(); action != "dryrun" && action != "warn" {
				s = append(s, newConstraint("the Gatekeeper "+kind.Kind+" "+e.name, kind.Group == mutationsGroup, spec))
				c.isInUse = true
			}
		}
	}
	return s
}

func newConstraint(name string, mutates bool, spec manifest.Field) constraint {
	match := spec.Get("match")
	var selectors registrationv1.MatchResources
	stated := map[string]any{"namespaceSelector": match.Get("namespaceSelector").Value, "objectSelector": match.Get("labelSelector").Value}
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(stated, &selectors) // What cannot be read leaves out nothing.
	kinds := spec.Select("applyTo[]")
	if len(kinds) == 0 {
		kinds = match.Select("kinds[]")
	}
	return constraint{name, mutates, match, kinds, newScope(&selectors)}
}

// allows is true if a list of patterns is empty.
func allows(patterns []string, text string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		isMatch, _ := path.Match(pattern, text)
		return isMatch
	})
}

func (c constraint) isOf(kind schema.GroupVersionKind) bool {
	return len(c.kinds) == 0 || slices.ContainsFunc(c.kinds, func(entry manifest.Field) bool {
		groups := append(entry.Get("apiGroups").Texts(), entry.Get("groups").Texts()...)
		return allows(groups, kind.Group) && allows(entry.Get("kinds").Texts(), kind.Kind)
	})
}

func (c constraint) matches(r *review) bool {
	name, namespace, scope := metadataOf(r.object).GetName(), r.Namespace, "Namespaced"
	if r.Type.ClusterScoped {
		namespace, scope = "", "Cluster"
	}
	if r.Kind.GroupKind() == namespaceKind {
		namespace = name
	}
	excluded := c.match.Get("excludedNamespaces").Texts()
	isExcluded := len(excluded) > 0 && allows(excluded, namespace)
	isInNamespace := namespace == "" || (allows(c.match.Get("namespaces").Texts(), namespace) && !isExcluded)
	isNamed := name == "" || allows([]string{cmp.Or(c.match.Get("name").Text(), "*")}, name)
	_, isSelected := c.selectors.match(r, r.operation())
	return c.isOf(r.Kind) && isInNamespace && isNamed && isSelected && allows([]string{cmp.Or(c.match.Get("scope").Text(), "*")}, scope)
}

func (s gatekeeper) mayApply(r *review) bool {
	return slices.ContainsFunc(s, func(c constraint) bool {
		return c.isOf(r.Kind) || (r.makesPods() && c.isOf(podKind)) || (r.Kind.Kind == "StatefulSet" && c.isOf(claimKind))
	})
}

func (s gatekeeper) mutate(_ context.Context, r *review) {
	for _, c := range s {
		if c.mutates && c.matches(r) {
			r.AddDoubt(c.name + " may change it first")
		}
	}
}

func (s gatekeeper) validate(_ context.Context, r *review) {
	for _, c := range s {
		if c.matches(r) {
			r.add(Finding{Plugin: Webhook, Effect: NotEvaluated, Message: c.name})
		}
	}
}
