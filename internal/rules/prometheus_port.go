package rules

import (
	"fmt"
	"regexp"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/preadmit/preadmit/internal/manifest"
)

var monitorPort = &Rule{
	ID:      "prometheus/monitor-port",
	Summary: "Warns of a ServiceMonitor port that none of its Services has.",
	Reason: "port is the name of a Service port: not its number, and not the container's name for it. With any other value the endpoint has no targets, and nothing says so. " +
		"The rule is silent when the monitor matches no Service in the input.",
	Upstream: prometheusUpstream,
	WayOut:   "Name the Service's port, and use that name.",
	kinds:    serviceMonitorKinds,
	related:  true,
	apply:    checkMonitorPorts,
}

// portLabelPrefix files a Service's port names among its labels, so that one query finds a match that has a port.
const portLabelPrefix = "port.preadmit.dev/"

func checkMonitorPorts(c *Context) {
	selector, err := labelSelectorAt(c.Get("spec", "selector"))
	if err != nil || selector.Empty() || !c.Get("spec", "selector").IsSet() {
		return
	}
	services := memo(c.Index, "Services by label and port", c.servicesByLabelAndPort)
	namespaces := possibleNamespaces(c.targetNamespaces(c.Object)...)
	match := services.first(selector, namespaces...)
	if match == nil {
		return
	}
	for _, port := range fieldsAt(c.Get("spec"), "endpoints[].port") {
		// The name ends up in a regular expression, and some monitors rely on that.
		if port.Text() == "" || regexp.QuoteMeta(port.Text()) != port.Text() {
			continue
		}
		hasPort, err := labels.NewRequirement(portLabelPrefix+port.Text(), selection.Exists, nil)
		if err != nil || services.first(selector.Add(*hasPort), namespaces...) == nil {
			c.Report(port, Warning("no matched Service has a port named %q, so this endpoint has no targets; %s has %s", port.Text(), match.object.Ref(), describePorts(match.object)))
		}
	}
}

func (c *Context) servicesByLabelAndPort() *labelIndex {
	index := newLabelIndex()
	for _, service := range c.Index.OfKind(kindService) {
		set := service.Get("metadata", "labels").TextMap()
		for _, name := range fieldsAt(service.Get("spec"), "ports[].name") {
			set[portLabelPrefix+name.Text()] = ""
		}
		index.add(service, c.NamespaceOf(service), set)
	}
	return index
}

func describePorts(service *manifest.Object) string {
	var ports []string
	for _, port := range service.Get("spec", "ports").Items() {
		number, _ := port.Get("port").Int()
		name := "unnamed"
		if port.Get("name").Text() != "" {
			name = strconv.Quote(port.Get("name").Text())
		}
		ports = append(ports, fmt.Sprintf("%d (%s)", number, name))
	}
	if len(ports) == 0 {
		return "no ports"
	}
	return inWords(ports)
}
