package references

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var kindReferenceGrant = schema.GroupKind{Group: inventory.GatewayGroup, Kind: "ReferenceGrant"}

var referenceGrant = &rule.Rule{
	ID:      "references/reference-grant",
	Summary: "Warns of a route's Service, or a Gateway's Secret, in another namespace that does not grant the reference.",
	Reason: "Without a ReferenceGrant in the other namespace the reference is not resolved, requests fail, and Argo CD shows Degraded. " +
		"The rule speaks only when the input has a grant in that namespace, or has the Service or Secret itself.",
	Upstream: gatewayUpstream,
	Link:     gatewaySource + "apis/v1/referencegrant_types.go",
	WayOut:   "Add a ReferenceGrant to the other namespace, from this kind and namespace to that kind.",
	Phase:    rule.Judge,
	Kinds:    append([]schema.GroupKind{inventory.Gateway}, inventory.RouteKinds...),
	Reads:    append([]schema.GroupKind{kindReferenceGrant, inventory.Service, inventory.Secret}, inventory.SecretMakerKinds...),
	Run:      whenWhole(checkGrants),
}

func checkGrants(pass *rule.Pass) {
	home, seen := pass.Object.LiveNamespace(), map[inventory.Target]bool{}
	for _, reference := range inventory.ReferencesOf(pass.Object) {
		if reference.Namespace == home || seen[reference.Target] || (reference.Kind != inventory.Service && reference.Kind != inventory.Secret) || isMeshRoute(pass.Object) {
			continue
		}
		seen[reference.Target] = true
		grants := checks.InNamespace(pass, kindReferenceGrant, reference.Namespace)
		if slices.ContainsFunc(grants, func(grant *manifest.Object) bool { return allows(grant, pass.Object, reference) }) {
			continue
		}
		hasGrant := slices.ContainsFunc(pass.Objects.MayBeIn(kindReferenceGrant, reference.Namespace), func(grant *manifest.Object) bool { return grant.LiveNamespace() != "" })
		hasTarget := pass.Objects.Find(reference.Target) != nil || (reference.Kind == inventory.Secret && len(pass.Objects.SecretMakers()[reference.Key]) > 0)
		finding := rule.Warning("no ReferenceGrant in %q lets this %s of %q use the %s %q", reference.Namespace, pass.Object.Kind().Kind, home, reference.Kind.Kind, reference.Name)
		if home == "" {
			finding = rule.Warning("no ReferenceGrant in %q is known to let this %s, which names no namespace, use the %s %q", reference.Namespace, pass.Object.Kind().Kind, reference.Kind.Kind, reference.Name).
				WayOut("Give the destination with --namespace. If no grant lists it, add it to one.")
		}
		if hasGrant || (hasTarget && home != "") {
			checks.Report(pass, reference.At, finding, home, reference.Namespace)
		}
	}
}

// isMeshRoute reports whether a route is attached to a Service, and so needs no grant.
func isMeshRoute(route *manifest.Object) bool {
	return slices.ContainsFunc(route.Get("spec").Select("parentRefs[].kind"), func(kind manifest.Field) bool { return kind.Text() == inventory.Service.Kind })
}

func allows(grant, from *manifest.Object, to inventory.Reference) bool {
	is := func(entry manifest.Field, kind schema.GroupKind) bool {
		return entry.Get("group").Text() == kind.Group && entry.Get("kind").Text() == kind.Kind
	}
	spec := grant.Get("spec")
	hasFrom := slices.ContainsFunc(spec.Get("from").Items(), func(entry manifest.Field) bool {
		return is(entry, from.Kind().GroupKind()) && entry.Get("namespace").Text() == from.LiveNamespace()
	})
	hasTo := slices.ContainsFunc(spec.Get("to").Items(), func(entry manifest.Field) bool {
		return is(entry, to.Kind) && (entry.Get("name").IsBlankText() || entry.Get("name").Text() == to.Name)
	})
	return (hasFrom && hasTo) || slices.ContainsFunc(checks.TextsBelow(spec), manifest.MayBePlaceholder)
}
