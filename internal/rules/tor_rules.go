package rules

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/manifest"
)

const (
	torUpstream       = "tor-controller 0.10.0"
	torServiceRefused = ", so the Service that the controller builds is refused"
)

var onionKinds = []schema.GroupKind{kindOnionService, kindOnionBalancedService}

func isBalanced(onion *manifest.Object) bool {
	return onion.Kind().GroupKind() == kindOnionBalancedService
}

// forOnionSpec applies a check to an OnionService's spec, or to the one in an OnionBalancedService's template.
// v1alpha1 has other fields, and a rule of its own.
func forOnionSpec(check func(c *Context, spec manifest.Field)) func(*Context) {
	return func(c *Context) {
		switch {
		case isV1alpha1(c.Object):
		case isBalanced(c.Object):
			check(c, c.Get("spec", "template", "spec"))
		default:
			check(c, c.Get("spec"))
		}
	}
}

var onionAPIVersion = &Rule{
	ID:       "tor/api-version",
	Summary:  "An OnionService must be v1alpha2.",
	Reason:   "The CRD still serves v1alpha1, but stores v1alpha2 and has no conversion. ports and selector are pruned on the way, and an OnionService with no rules is left.",
	Upstream: torUpstream,
	WayOut: "Set apiVersion to tor.k8s.torproject.org/v1alpha2, put the selector into a Service, and give each port an entry under spec.rules " +
		"with port.number, backend.service.name and backend.service.port.number.",
	kinds: onionKinds,
	apply: func(c *Context) {
		if isV1alpha1(c.Object) {
			c.Report(c.Get("apiVersion"), Error("v1alpha1 is stored as v1alpha2 with no conversion, which drops ports and selector, so its Service would have no ports; "+
				"v1alpha2 has spec.rules instead, each with a port and a backend Service"))
		}
	},
}

var onionMissingRules = &Rule{
	ID:      "tor/missing-rules",
	Summary: "An onion service needs at least one entry under rules.",
	Reason: "The schema makes rules optional, but the controller builds a Service with one port for each. With none, that Service is refused with spec.ports: Required value, " +
		"which shows only in the controller's log, and tor is never started. Ports in extraConfig do not count.",
	Upstream: torUpstream,
	WayOut:   "Add a rule with port.number, backend.service.name and backend.service.port.number.",
	kinds:    onionKinds,
	apply: forOnionSpec(func(c *Context, spec manifest.Field) {
		if rules := spec.Get("rules"); isBlankList(rules) {
			c.Report(rules, Error("there are no rules, so its Service would have no ports and be refused (spec.ports: Required value)"))
		}
	}),
}

var onionPortNames = &Rule{
	ID:       "tor/port-names",
	Summary:  "Names the unnamed ports of an onion service that has several rules.",
	Reason:   "Each rule becomes a port of one Service, and a Service with several ports must name them all. The name is port-NUMBER.",
	Upstream: torUpstream,
	WayOut:   "Set port.name in each rule.",
	kinds:    onionKinds,
	apply:    forOnionSpec(nameOnionPorts),
}

func nameOnionPorts(c *Context, spec manifest.Field) {
	if len(spec.Get("rules").Items()) < 2 {
		return
	}
	ports, taken := fieldsAt(spec, "rules[].port"), map[string]bool{}
	for _, port := range ports {
		taken[port.Get("name").Text()] = true
	}
	numbered := map[int64]bool{}
	for _, port := range ports {
		number, isInt := port.Get("number").Int()
		if !isInt || isInvalidPortNumber(port.Get("number")) || numbered[number] {
			continue
		}
		if numbered[number] = true; !isBlankText(port.Get("name")) {
			continue
		}
		name := fmt.Sprintf("port-%d", number)
		for attempt := 2; taken[name]; attempt++ {
			name = fmt.Sprintf("port-%d-%d", number, attempt)
		}
		taken[name] = true
		c.Set(port.Get("name"), name, Warning("named the port %s: with several rules, an unnamed port gets the controller's Service refused", name))
	}
}

var onionPorts = &Rule{
	ID:       "tor/ports",
	Summary:  "The ports of an onion service's rules must be valid as the ports of one Service.",
	Reason:   "The schema admits a port with no number, repeated numbers and names, and any text as a name. The Service built from them is refused, and tor is never started.",
	Upstream: torUpstream,
	WayOut:   "Give each rule its own port.number from 1 to 65535 and, if there are several, its own lower-case port.name.",
	kinds:    onionKinds,
	apply:    forOnionSpec(checkOnionPorts),
}

func checkOnionPorts(c *Context, spec manifest.Field) {
	rules, firstUse := spec.Get("rules").Items(), map[string]manifest.Path{}
	checkUnique := func(f manifest.Field) {
		value := fmt.Sprint(f.Key(), " ", f.Value)
		if first, repeated := firstUse[value]; repeated {
			c.Report(f, Error("the port %s is also at %s"+torServiceRefused, value, first))
		} else {
			firstUse[value] = f.Path
		}
	}
	for _, rule := range rules {
		number, name := rule.Get("port", "number"), rule.Get("port", "name")
		if isInvalidPortNumber(number) {
			c.Report(number, Error("the port needs a number from 1 to 65535"+torServiceRefused))
		} else if _, isInt := number.Int(); isInt {
			checkUnique(number)
		}
		switch {
		case isBlankText(name) && len(rules) > 1:
			c.Report(name, Error("one of several ports has no name"+torServiceRefused))
		case name.Text() == "":
		case len(validation.IsDNS1123Label(name.Text())) > 0:
			c.Report(name, Error("the port name %q is not a DNS label (a-z, 0-9 and inner hyphens, 63 at most)"+torServiceRefused, name.Text()))
		default:
			checkUnique(name)
		}
	}
}
