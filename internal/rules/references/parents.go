package references

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var routeParent = &rule.Rule{
	ID:      "references/route-parent",
	Summary: "Warns of a route that no listener of its Gateway takes.",
	Reason: "A route attaches to a listener that has its sectionName and port, allows its namespace and kind, and shares a hostname with it. " +
		"By default a listener allows only its own namespace. Otherwise the route is not Accepted and gets no traffic. The rule is silent when the Gateway is not in the input.",
	Upstream: gatewayUpstream,
	Link:     gatewaySource + "apis/v1/gateway_types.go",
	WayOut:   "Correct the parentRef or the hostnames, or widen the listener's allowedRoutes.",
	Phase:    rule.Judge,
	Kinds:    inventory.RouteKinds,
	Reads:    []schema.GroupKind{inventory.Gateway, inventory.Namespace},
	Run: whenWhole(func(pass *rule.Pass) {
		for _, reference := range inventory.ReferencesOf(pass.Object) {
			if reference.Kind != inventory.Gateway || !reference.At.Path.Under("spec", "parentRefs") {
				continue
			}
			if gateway := pass.Objects.Find(reference.Target); gateway != nil && !argosync.IsPartial(gateway) {
				checkParent(pass, pass.Object.At(reference.At.Path[:len(reference.At.Path)-1]), gateway)
			}
		}
	}),
}

// listenerTest is one of the conditions for a route to attach.
type listenerTest struct {
	passes  func(listener manifest.Field) bool
	failure string
}

func checkParent(pass *rule.Pass, parent manifest.Field, gateway *manifest.Object) {
	section, hostnames, namespace := parent.Get("sectionName").Text(), pass.Get("spec", "hostnames"), pass.Object.LiveNamespace()
	port, hasPort := parent.Get("port").Int()
	listeners := gateway.Get("spec", "listeners").Items()
	if len(listeners) == 0 {
		return
	}
	for _, test := range []listenerTest{
		{func(l manifest.Field) bool { return section == "" || l.Get("name").Text() == section }, fmt.Sprintf("is named %q", section)},
		{func(l manifest.Field) bool { return !hasPort || l.Get("port").Value == port }, fmt.Sprintf("has the port %d", port)},
		{func(l manifest.Field) bool { return allowsKind(l, pass.Object.Kind().Kind) }, "takes the kind " + pass.Object.Kind().Kind},
		{func(l manifest.Field) bool { return allowsNamespace(pass, l, gateway) }, fmt.Sprintf("allows routes from the namespace %q", namespace)},
		{func(l manifest.Field) bool { return sharesHostname(l.Get("hostname").Text(), hostnames.Texts()) }, "shares a hostname with the route"},
	} {
		passing := slices.DeleteFunc(slices.Clone(listeners), func(l manifest.Field) bool { return !test.passes(l) })
		if len(passing) == 0 {
			checks.Report(pass, parent, rule.Warning("%s does not take the route: of its listeners %s, none %s", gateway.Ref(), namesOf(listeners), test.failure),
				append(checks.TextsBelow(append(listeners, parent, hostnames)...), namespace, gateway.LiveNamespace())...)
			return
		}
		listeners = passing
	}
}

func namesOf(listeners []manifest.Field) string {
	var names []string
	for _, listener := range listeners {
		names = append(names, listener.Get("name").Text())
	}
	return "(" + rule.InWords(names) + ")"
}

var kindsByProtocol = map[string][]string{
	"HTTP": {"HTTPRoute", "GRPCRoute"}, "HTTPS": {"HTTPRoute", "GRPCRoute"}, "TLS": {"TLSRoute", "TCPRoute"}, "TCP": {"TCPRoute"}, "UDP": {"UDPRoute"},
}

func allowsKind(listener manifest.Field, kind string) bool {
	if stated := listener.Select("allowedRoutes.kinds[].kind"); len(stated) > 0 {
		return slices.ContainsFunc(stated, func(allowed manifest.Field) bool { return allowed.Text() == kind })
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
		selector, err := inventory.LabelSelectorAt(allowed.Get("selector"))
		return err != nil || pass.Objects.SelectsNamespace(selector, pass.Object.LiveNamespace()) != inventory.CertainlyNot
	}
	return true
}

func sharesHostname(own string, routed []string) bool {
	covers := func(pattern, name string) bool {
		suffix, isWildcard := strings.CutPrefix(pattern, "*")
		return pattern == name || (isWildcard && strings.HasSuffix(name, suffix))
	}
	return own == "" || len(routed) == 0 || slices.ContainsFunc(routed, func(name string) bool { return covers(own, name) || covers(name, own) })
}
