package tor

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var backendPortNumber = &rule.Rule{
	ID:      "tor/backend-port-number",
	Summary: "Adds the number of a backend port that is given only by name.",
	Reason: "The controller accepts the name, but writes only the number into tor's configuration, so tor is given port 0. The number is " +
		"taken from the backend Service in the input.",
	Upstream: upstream,
	Link:     source + "agents/tor/config/config.go",
	WayOut:   "Set backend.service.port.number.",
	Phase:    rule.Relate,
	Kinds:    onionKinds,
	Reads:    []schema.GroupKind{inventory.Service},
	Run:      withSpec(numberBackendPorts),
}

func numberBackendPorts(pass *rule.Pass, spec manifest.Field) {
	for _, backend := range spec.Select("rules[].backend.service") {
		name, number := backend.Get("port", "name").Text(), backend.Get("port", "number")
		if name == "" || (number.IsSet() && number.Value != int64(0)) || namesOtherNamespace(pass, backend) {
			continue
		}
		service := pass.Objects.LookUp(inventory.Service, pass.Object.LiveNamespace(), backend.Get("name").Text())
		if service == nil {
			continue
		}
		port := findTCPPort(service, "name", name)
		reached := port.Get("port")
		// A headless Service's name resolves to the Pods, with no mapping of ports.
		if target := port.Get("targetPort"); isHeadless(service) && target.IsSet() && target.Value != int64(0) {
			reached = target
		}
		if value, isInt := reached.Int(); isInt && !checks.IsInvalidPortNumber(reached) {
			pass.Set(number, value, rule.Edit{
				Finding: rule.Warning("added the number %d of port %q of %s: tor is given only the number", value, name, service.Ref()),
				Flaw:    rule.Flaw{Cause: "the backend port is given only by name, so tor is given port 0", Effect: rule.HasError},
			})
		}
	}
}

func isHeadless(service *manifest.Object) bool {
	return service.Get("spec", "clusterIP").Text() == "None"
}

// findTCPPort returns the TCP port of a Service that has a value under a key, or a field that is not set.
func findTCPPort[T int64 | string](service *manifest.Object, key string, value T) manifest.Field {
	for _, port := range service.Get("spec", "ports").Items() {
		protocol := port.Get("protocol")
		if stated, isT := port.Get(key).Value.(T); isT && stated == value && (protocol.IsBlankText() || protocol.Text() == "TCP") {
			return port
		}
	}
	return manifest.Field{}
}

func namesOtherNamespace(pass *rule.Pass, backend manifest.Field) bool {
	namespace := backend.Get("namespace").Text()
	return namespace != "" && namespace != pass.Object.LiveNamespace()
}

var backends = &rule.Rule{
	ID:      "tor/backends",
	Summary: "Each rule of an onion service needs a Service of its own namespace, and a TCP port of that Service by number.",
	Reason: "A rule with no backend.service crashes the controller for every user. The controller looks for the Service only beside the " +
		"onion service, and when the port is not one of that Service's it stops without retrying. A Service that is not in the input is not " +
		"reported.",
	Upstream: upstream,
	Link:     source + "controllers/tor/onionservice_controller.go",
	WayOut: "Name a Service of the same namespace, and its port (not its targetPort). For another namespace, use an ExternalName Service " +
		"that lists the port.",
	Phase: rule.Judge,
	Kinds: onionKinds,
	Reads: []schema.GroupKind{inventory.Service},
	Run: withSpec(func(pass *rule.Pass, spec manifest.Field) {
		for _, entry := range spec.Get("rules").Items() {
			checkBackend(pass, entry.Get("backend", "service"))
		}
	}),
}

func checkBackend(pass *rule.Pass, backend manifest.Field) {
	name := backend.Get("name")
	portName, number := backend.Get("port", "name").Text(), backend.Get("port", "number")
	switch {
	case !backend.IsSet():
		pass.Report(backend, rule.Error("the rule has no backend.service, which crashes the controller for every onion service"))
	case name.IsBlankText():
		pass.Report(name, rule.Error("the backend Service has no name, so the controller never finds it"))
	case namesOtherNamespace(pass, backend):
		pass.Report(backend.Get("namespace"),
			rule.Error("a backend has no namespace field: it is pruned, and the Service is looked for beside the onion service"))
	case strings.Contains(name.Text(), "."):
		pass.Report(name, rule.Error("%q is not the name of a Service, so the controller never finds it; a backend must be in the same namespace",
			name.Text()))
	case portName != "" && (!number.IsSet() || number.Value == int64(0)):
		pass.Report(number, rule.Error("the backend port is given only by the name %q, so tor is given port 0", portName).
			WayOut("Set backend.service.port.number."))
	case checks.IsInvalidPortNumber(number):
		pass.Report(number, rule.Error("the backend port needs a number from 1 to 65535"))
	default:
		checkBackendService(pass, backend)
	}
}

func checkBackendService(pass *rule.Pass, backend manifest.Field) {
	name, namespace := backend.Get("name").Text(), pass.Object.LiveNamespace()
	service := pass.Objects.LookUp(inventory.Service, namespace, name)
	if service == nil {
		elsewhere := pass.Objects.LookUpAnywhere(inventory.Service, name)
		mayBeHere := namespace == "" || pass.Objects.LookUp(inventory.Service, "", name) != nil
		if elsewhere != nil && !mayBeHere {
			pass.Report(backend.Get("name"), rule.Warning("the input has Service %s only in the namespace %s, and the controller looks in %s",
				name, elsewhere.LiveNamespace(), namespace))
		}
		return
	}
	at := backend.Get("port", "number")
	number, isInt := at.Int()
	if !isInt || findTCPPort(service, "port", number).IsSet() {
		return
	}
	// A matching name satisfies the controller, and without a cluster IP any number may then be reachable.
	portName := backend.Get("port", "name").Text()
	hasNoClusterIP := isHeadless(service) || service.Get("spec", "type").Text() == "ExternalName"
	if portName != "" && hasNoClusterIP && findTCPPort(service, "name", portName).IsSet() {
		return
	}
	finding := rule.Error("%s has no TCP port %d, so the backend is never reached; it has %s",
		service.Ref(), number, checks.DescribePorts(service))
	if meant, found := findTCPPort(service, "targetPort", number).Get("port").Int(); found {
		finding = finding.WayOut("Write %d: %d is that port's targetPort.", meant, number)
	}
	pass.Report(at, finding)
}
