package references

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var listenerSet = schema.GroupKind{Group: inventory.GatewayGroup, Kind: "ListenerSet"}

var routeParent = &rule.Rule{
	ID:      "references/route-parent",
	Summary: "Warns of a route that no listener of its Gateway or ListenerSet accepts.",
	Reason: "A route attaches to a listener that has its sectionName and port, allows its namespace and kind, and shares a hostname with " +
		"it. By default a listener allows only its own namespace. Otherwise the route is not Accepted and gets no traffic. The rule is silent " +
		"when the Gateway is not in the input.",
	Upstream: gatewayUpstream,
	Link:     gatewaySource + "apis/v1/gateway_types.go",
	WayOut:   "Correct the parentRef or the hostnames, or widen the listener's allowedRoutes.",
	Phase:    rule.Judge,
	Kinds:    inventory.RouteKinds,
	Reads:    []schema.GroupKind{inventory.Gateway, listenerSet, inventory.Namespace},
	Run: whenComplete(func(pass *rule.Pass) {
		for _, reference := range inventory.ReferencesOf(pass.Object) {
			if (reference.Kind != inventory.Gateway && reference.Kind != listenerSet) || !reference.At.Path.Under("spec", "parentRefs") {
				continue
			}
			if gateway := pass.Objects.Find(reference.Target); gateway != nil && !pass.Schedule(gateway).IsPartial {
				checkParent(pass, pass.Object.At(reference.At.Path[:len(reference.At.Path)-1]), gateway)
			}
		}
	}),
}

// checkParent narrows the listeners down by one condition after another, and reports the first that leaves none.
func checkParent(pass *rule.Pass, parent manifest.Field, gateway *manifest.Object) {
	listeners := gateway.Get("spec", "listeners").Items()
	kind, namespace := pass.Object.Kind().Kind, pass.Object.LiveNamespace()
	hostnames := pass.Get("spec", "hostnames")
	keep := func(condition string, passes func(listener manifest.Field) bool) {
		if len(listeners) > 0 && !slices.ContainsFunc(listeners, passes) {
			var names []string
			for _, listener := range listeners {
				names = append(names, listener.Get("name").Text())
			}
			finding := rule.Warning("%s does not take the route: of its listeners (%s), none %s", gateway.Ref(), rule.InWords(names), condition)
			texts := checks.TextsBelow(append(listeners, parent, hostnames)...)
			checks.Report(pass, parent, finding, append(texts, namespace, gateway.LiveNamespace())...)
		}
		listeners = slices.DeleteFunc(listeners, func(l manifest.Field) bool { return !passes(l) })
	}
	if section := parent.Get("sectionName").Text(); section != "" {
		keep(fmt.Sprintf("is named %q", section), func(l manifest.Field) bool { return l.Get("name").Text() == section })
	}
	if port, hasPort := parent.Get("port").Int(); hasPort {
		keep(fmt.Sprintf("has the port %d", port), func(l manifest.Field) bool { return l.Get("port").Value == port })
	}
	keep("takes the kind "+kind, func(l manifest.Field) bool { return allowsKind(l, kind) })
	keep(fmt.Sprintf("allows routes from the namespace %q", namespace), func(l manifest.Field) bool {
		return allowsNamespace(pass, l, gateway)
	})
	keep("shares a hostname with the route", func(l manifest.Field) bool { return sharesHostname(l, hostnames.Texts()) })
}

var kindsByProtocol = map[string][]string{
	"HTTP": {"HTTPRoute", "GRPCRoute"}, "HTTPS": {"HTTPRoute", "GRPCRoute"},
	"TLS": {"TLSRoute", "TCPRoute"}, "TCP": {"TCPRoute"}, "UDP": {"UDPRoute"},
}

func allowsKind(listener manifest.Field, kind string) bool {
	if allowed := checks.Texts(listener.Select("allowedRoutes.kinds[].kind")); len(allowed) > 0 {
		return slices.Contains(allowed, kind)
	}
	usual, isStandard := kindsByProtocol[listener.Get("protocol").Text()]
	return !isStandard || slices.Contains(usual, kind)
}

func allowsNamespace(pass *rule.Pass, listener manifest.Field, gateway *manifest.Object) bool {
	allowed := listener.Get("allowedRoutes", "namespaces")
	switch allowed.Get("from").Text() {
	case "", "Same":
		return inventory.MayShareNamespace(gateway.LiveNamespace(), pass.Object.LiveNamespace())
	case "Selector":
		return pass.Objects.MaySelectNamespace(allowed.Get("selector"), pass.Object.LiveNamespace())
	}
	return true
}

func sharesHostname(listener manifest.Field, routed []string) bool {
	own := listener.Get("hostname").Text()
	overlaps := func(name string) bool { return checks.HostsOverlap(own, name) }
	return own == "" || len(routed) == 0 || slices.ContainsFunc(routed, overlaps)
}

var kindReferenceGrant = schema.GroupKind{Group: inventory.GatewayGroup, Kind: "ReferenceGrant"}

var referenceGrant = &rule.Rule{
	ID:      "references/reference-grant",
	Summary: "Warns of a route's Service, or a Gateway's Secret, in another namespace that does not grant the reference.",
	Reason: "Without a ReferenceGrant in the other namespace the reference is not resolved, requests fail, and Argo CD shows Degraded. It " +
		"is reported only if the input has a grant in that namespace, or has the Service or Secret itself.",
	Upstream: gatewayUpstream,
	Link:     gatewaySource + "apis/v1/referencegrant_types.go",
	WayOut:   "Add a ReferenceGrant to the other namespace, from this kind and namespace to that kind.",
	Phase:    rule.Judge,
	Kinds:    append([]schema.GroupKind{inventory.Gateway}, inventory.RouteKinds...),
	Reads:    append([]schema.GroupKind{kindReferenceGrant, inventory.Service, inventory.Secret}, inventory.SecretMakerKinds...),
	Run:      whenComplete(checkGrants),
}

func checkGrants(pass *rule.Pass) {
	// A route that is attached to a Service belongs to a mesh, and needs no grant.
	if slices.Contains(checks.Texts(pass.Get("spec").Select("parentRefs[].kind")), inventory.Service.Kind) {
		return
	}
	seen := map[inventory.Target]bool{}
	for _, to := range inventory.ReferencesOf(pass.Object) {
		needsGrant := to.Namespace != pass.Object.LiveNamespace() && (to.Kind == inventory.Service || to.Kind == inventory.Secret)
		if needsGrant && !seen[to.Target] {
			seen[to.Target] = true
			checkGrant(pass, to)
		}
	}
}

func checkGrant(pass *rule.Pass, to inventory.Reference) {
	grants := checks.InNamespace(pass, kindReferenceGrant, to.Namespace)
	if slices.ContainsFunc(grants, func(grant *manifest.Object) bool { return allows(grant, pass.Object, to) }) {
		return
	}
	// The grant may be kept elsewhere, unless the input has the target or another grant of that namespace.
	hasOtherGrant := slices.ContainsFunc(pass.Objects.MayBeIn(kindReferenceGrant, to.Namespace), func(grant *manifest.Object) bool {
		return grant.LiveNamespace() != ""
	})
	hasTarget := pass.Objects.Find(to.Target) != nil || (to.Kind == inventory.Secret && len(pass.Objects.MakersOf(to.Target)) > 0)
	kind, home := pass.Object.Kind().Kind, pass.Object.LiveNamespace()
	switch {
	case home != "" && (hasOtherGrant || hasTarget):
		finding := rule.Warning("no ReferenceGrant in %q lets this %s of %q use the %s %q", to.Namespace, kind, home, to.Kind.Kind, to.Name)
		checks.Report(pass, to.At, finding, home, to.Namespace)
	case hasOtherGrant:
		finding := rule.Warning("no ReferenceGrant in %q is known to let this %s, which names no namespace, use the %s %q",
			to.Namespace, kind, to.Kind.Kind, to.Name).WayOut("Give the destination with --namespace. If no grant lists it, add it to one.")
		checks.Report(pass, to.At, finding, to.Namespace)
	}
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
