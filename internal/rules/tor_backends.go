package rules

import (
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
)

var onionBackendPort = &Rule{
	ID:      "tor/backend-port-number",
	Summary: "Adds the number of a backend port that is given only by name.",
	Reason: "The controller accepts the name, but writes only the number into tor's configuration, so tor is given port 0. " +
		"The number is taken from the backend Service in the input.",
	Upstream: torUpstream,
	WayOut:   "Set backend.service.port.number.",
	kinds:    onionKinds,
	related:  true,
	apply:    forOnionSpec(numberOnionBackendPorts),
}

func numberOnionBackendPorts(c *Context, spec manifest.Field) {
	for _, backend := range fieldsAt(spec, "rules[].backend.service") {
		name, number := backend.Get("port", "name").Text(), backend.Get("port", "number")
		if name == "" || (number.IsSet() && number.Value != int64(0)) || c.namesOtherNamespace(backend) {
			continue
		}
		service := c.lookUp(kindService, c.NamespaceOf(c.Object), backend.Get("name").Text())
		if service == nil {
			continue
		}
		port := findTCPPort(service, "name", name)
		reached := port.Get("port")
		// A headless Service's name resolves to the Pods, with no mapping of ports.
		if target := port.Get("targetPort"); isHeadless(service) && target.IsSet() && target.Value != int64(0) {
			reached = target
		}
		if value, isInt := reached.Int(); isInt && !isInvalidPortNumber(reached) {
			c.Set(number, value, Warning("added the number %d of port %q of %s: tor is given only the number", value, name, service.Ref()))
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
		if stated, isT := port.Get(key).Value.(T); isT && stated == value && (isBlankText(protocol) || protocol.Text() == "TCP") {
			return port
		}
	}
	return manifest.Field{}
}

func (c *Context) namesOtherNamespace(backend manifest.Field) bool {
	namespace := backend.Get("namespace").Text()
	return namespace != "" && namespace != c.NamespaceOf(c.Object)
}

var onionBackends = &Rule{
	ID:      "tor/backends",
	Summary: "Each rule of an onion service needs a Service of its own namespace, and a TCP port of that Service by number.",
	Reason: "A rule with no backend.service crashes the controller for every user. The controller looks for the Service only beside the onion service, " +
		"and when the port is not one of that Service's it stops without retrying. A Service that is not in the input is not reported.",
	Upstream: torUpstream,
	WayOut:   "Name a Service of the same namespace, and its port (not its targetPort). For another namespace, use an ExternalName Service that lists the port.",
	kinds:    onionKinds,
	related:  true,
	apply: forOnionSpec(func(c *Context, spec manifest.Field) {
		for _, rule := range spec.Get("rules").Items() {
			c.checkOnionBackend(rule.Get("backend", "service"))
		}
	}),
}

func (c *Context) checkOnionBackend(backend manifest.Field) {
	name, number := backend.Get("name"), backend.Get("port", "number")
	switch {
	case !backend.IsSet():
		c.Report(backend, Error("the rule has no backend.service, which crashes the controller for every onion service"))
	case isBlankText(name):
		c.Report(name, Error("the backend Service has no name, so the controller never finds it"))
	case c.namesOtherNamespace(backend):
		c.Report(backend.Get("namespace"), Error("a backend has no namespace field: it is pruned, and the Service is looked for beside the onion service"))
	case strings.Contains(name.Text(), "."):
		c.Report(name, Error("%q is not the name of a Service, so the controller never finds it; a backend must be in the same namespace", name.Text()))
	case backend.Get("port", "name").Text() != "" && (!number.IsSet() || number.Value == int64(0)):
		c.Report(number, Error("the backend port is given only by the name %q, so tor is given port 0", backend.Get("port", "name").Text()).
			WayOut("Set backend.service.port.number."))
	case isInvalidPortNumber(number):
		c.Report(number, Error("the backend port needs a number from 1 to 65535"))
	default:
		c.checkOnionBackendService(backend)
	}
}

func (c *Context) checkOnionBackendService(backend manifest.Field) {
	name, namespace := backend.Get("name").Text(), c.NamespaceOf(c.Object)
	service := c.lookUp(kindService, namespace, name)
	if service == nil {
		if elsewhere := c.lookUpAnywhere(kindService, name); elsewhere != nil && namespace != "" && c.lookUp(kindService, "", name) == nil {
			c.Report(backend.Get("name"), Warning("the input has Service %s only in the namespace %s, and the controller looks in %s", name, c.NamespaceOf(elsewhere), namespace))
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
	if portName != "" && findTCPPort(service, "name", portName).IsSet() && (isHeadless(service) || service.Get("spec", "type").Text() == "ExternalName") {
		return
	}
	finding := Error("%s has no TCP port %d, so the backend is never reached; it has %s", service.Ref(), number, describePorts(service))
	if meant, found := findTCPPort(service, "targetPort", number).Get("port").Int(); found {
		finding = finding.WayOut("Write %d: %d is that port's targetPort.", meant, number)
	}
	c.Report(at, finding)
}
