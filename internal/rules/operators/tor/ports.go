package tor

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

const serviceRefused = ", so the Service that the controller builds is refused"

var apiVersion = &rule.Rule{
	ID:      "tor/api-version",
	Summary: "An OnionService must be v1alpha2.",
	Reason: "The CRD still serves v1alpha1, but stores v1alpha2 and has no conversion. ports and selector are pruned, which leaves an " +
		"OnionService with no rules.",
	Upstream: upstream,
	Link:     source + "apis/tor/v1alpha1/onionservice_types.go",
	WayOut: "Set apiVersion to tor.k8s.torproject.org/v1alpha2, put the selector into a Service, and give each port an entry under " +
		"spec.rules with port.number, backend.service.name and backend.service.port.number.",
	Phase: rule.Judge,
	Kinds: onionKinds,
	Run: func(pass *rule.Pass) {
		if checks.IsV1alpha1(pass.Object) {
			pass.Report(pass.Get("apiVersion"), rule.Error("v1alpha1 is stored as v1alpha2 with no conversion, which drops ports and selector, "+
				"so its Service would have no ports; v1alpha2 has spec.rules instead, each with a port and a backend Service"))
		}
	},
}

var missingRules = &rule.Rule{
	ID:      "tor/missing-rules",
	Summary: "An onion service needs at least one entry under rules.",
	Reason: "The schema makes rules optional, but the controller builds a Service with one port for each. With none, that Service is " +
		"refused with spec.ports: Required value, which shows only in the controller's log, and tor is never started. Ports in extraConfig do " +
		"not count.",
	Upstream: upstream,
	Link:     source + "controllers/tor/onionservice_service.go",
	WayOut:   "Add a rule with port.number, backend.service.name and backend.service.port.number.",
	Phase:    rule.Judge,
	Kinds:    onionKinds,
	Run: withSpec(func(pass *rule.Pass, spec manifest.Field) {
		if rules := spec.Get("rules"); rules.IsBlankList() {
			pass.Report(rules, rule.Error("there are no rules, so its Service would have no ports and be refused (spec.ports: Required value)"))
		}
	}),
}

var portNames = &rule.Rule{
	ID:       "tor/port-names",
	Summary:  "Names the unnamed ports of an onion service that has several rules.",
	Reason:   "Each rule becomes a port of one Service, and a Service with several ports must name them all. The name is port-NUMBER.",
	Upstream: upstream,
	Link:     source + "controllers/tor/onionservice_service.go",
	WayOut:   "Set port.name in each rule.",
	Phase:    rule.Adjust,
	Kinds:    onionKinds,
	Run:      withSpec(namePorts),
}

func namePorts(pass *rule.Pass, spec manifest.Field) {
	if len(spec.Get("rules").Items()) < 2 {
		return
	}
	ports := spec.Select("rules[].port")
	taken := map[string]bool{}
	for _, port := range ports {
		taken[port.Get("name").Text()] = true
	}
	numbered := map[int64]bool{}
	for _, port := range ports {
		number, isInt := port.Get("number").Int()
		if !isInt || checks.IsInvalidPortNumber(port.Get("number")) || numbered[number] {
			continue
		}
		numbered[number] = true
		if !port.Get("name").IsBlankText() {
			continue
		}
		name := fmt.Sprintf("port-%d", number)
		for attempt := 2; taken[name]; attempt++ {
			name = fmt.Sprintf("port-%d-%d", number, attempt)
		}
		taken[name] = true
		pass.Set(port.Get("name"), name, rule.Edit{
			Finding: rule.Warning("named the port %s: with several rules, an unnamed port gets the controller's Service refused", name),
			Flaw:    rule.Flaw{Cause: "one of several ports has no name" + serviceRefused, Effect: rule.HasError},
		})
	}
}

var servicePorts = &rule.Rule{
	ID:      "tor/ports",
	Summary: "The ports of an onion service's rules must be valid as the ports of one Service.",
	Reason: "The schema admits a port with no number, repeated numbers and names, and any text as a name. The Service built from them is " +
		"refused, and tor is never started.",
	Upstream: upstream,
	Link:     source + "controllers/tor/onionservice_service.go",
	WayOut:   "Give each rule its own port.number from 1 to 65535 and, if there are several, its own lower-case port.name.",
	Phase:    rule.Judge,
	Kinds:    onionKinds,
	Run:      withSpec(checkPorts),
}

func checkPorts(pass *rule.Pass, spec manifest.Field) {
	rules := spec.Get("rules").Items()
	firstUse := map[string]manifest.Path{}
	checkUnique := func(f manifest.Field) {
		value := fmt.Sprint(f.Key(), " ", f.Value)
		if first, repeated := firstUse[value]; repeated {
			pass.Report(f, rule.Error("the port %s is also at %s"+serviceRefused, value, first))
		} else {
			firstUse[value] = f.Path
		}
	}
	for _, entry := range rules {
		number, name := entry.Get("port", "number"), entry.Get("port", "name")
		if checks.IsInvalidPortNumber(number) {
			pass.Report(number, rule.Error("the port needs a number from 1 to 65535"+serviceRefused))
		} else if _, isInt := number.Int(); isInt {
			checkUnique(number)
		}
		switch {
		case name.IsBlankText() && len(rules) > 1:
			pass.Report(name, rule.Error("one of several ports has no name"+serviceRefused))
		case name.Text() == "":
		case len(validation.IsDNS1123Label(name.Text())) > 0:
			pass.Report(name, rule.Error("the port name %q is not a DNS label (a-z, 0-9 and inner hyphens, 63 at most)"+serviceRefused, name.Text()))
		default:
			checkUnique(name)
		}
	}
}
