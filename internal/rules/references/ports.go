package references

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var targetPort = &rule.Rule{
	ID:      "references/target-port",
	Summary: "Warns of a Service's named targetPort that no container of its Pods has.",
	Reason: "A Pod without a port of that name and protocol is left out of the endpoints for that port, and nothing says so. The rule is " +
		"silent when the Service selects no workload of the input, for Pods that ask for a sidecar to be injected, and for a spare port of a " +
		"headless Service.",
	Upstream: rule.KubernetesUpstream,
	Link:     kubernetesSource + "staging/src/k8s.io/endpointslice/utils.go",
	WayOut:   "Give a container's port that name and protocol, use the port's number, or remove the port from the Service.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.Service},
	Reads:    inventory.WorkloadKinds,
	Run:      whenComplete(checkTargetPorts),
}

type namedPort struct{ name, protocol string }

func portNamed(name, port manifest.Field) namedPort {
	return namedPort{name.Text(), cmp.Or(port.Get("protocol").Text(), "TCP")}
}

// podPorts are the named ports of the Pods that a selector matches. workload is nil if the Pods may have other ports too.
type podPorts struct {
	workload *manifest.Object
	has      map[namedPort]bool
}

// meshPorts belong to proxies that a service mesh injects with no mark on the workload.
var meshPorts = []string{"http-envoy-prom", "linkerd-admin", "linkerd-proxy"}

func checkTargetPorts(pass *rule.Pass) {
	all := pass.Get("spec", "ports").Items()
	dead := slices.DeleteFunc(slices.Clone(all), func(port manifest.Field) bool {
		name, _ := port.Map()["targetPort"].(string)
		return !isPortName(name) || slices.Contains(meshPorts, name)
	})
	if len(dead) == 0 {
		return
	}
	selector := selectorOf(pass.Object)
	if len(selector) == 0 {
		return
	}
	query := podQuery{pass.Object.LiveNamespace(), selector.String()}
	ports := inventory.Memo(pass.Objects, query, func() podPorts { return portsBehind(pass, selector) })
	dead = slices.DeleteFunc(dead, func(port manifest.Field) bool { return ports.has[portNamed(port.Get("targetPort"), port)] })
	// One port is enough for a headless Service to give its Pods' addresses, and clients then choose their own.
	if ports.workload == nil || (pass.Get("spec", "clusterIP").Text() == "None" && len(dead) < len(all)) {
		return
	}
	for _, port := range dead {
		wanted := portNamed(port.Get("targetPort"), port)
		checks.Report(pass, port.Get("targetPort"), rule.Warning("no container of %s has a %s port named %q, so this port has no endpoints; %s",
			ports.workload.Ref(), wanted.protocol, wanted.name, describePorts(inventory.RunningContainersOf(ports.workload)...)), wanted.protocol)
	}
}

// isPortName is false for a number in quotes, which server/validation reports.
func isPortName(text string) bool { return strings.Trim(text, "0123456789") != "" }

func portsBehind(pass *rule.Pass, selector labels.Set) podPorts {
	ports := podPorts{has: map[namedPort]bool{}}
	for match := range selectedBy(pass, pass.Object, selector) {
		workload := match.Object
		if pass.Schedule(workload).IsPartial || inventory.AsksForSidecar(workload) {
			return podPorts{}
		}
		if ports.workload == nil && serves(pass, workload) && workload.LiveNamespace() == pass.Object.LiveNamespace() {
			ports.workload = workload
		}
		for _, container := range inventory.RunningContainersOf(workload) {
			for _, port := range container.Get("ports").Items() {
				named := portNamed(port.Get("name"), port)
				if manifest.MayBePlaceholder(named.name + " " + named.protocol) {
					return podPorts{}
				}
				ports.has[named] = true
			}
		}
	}
	return ports
}

func describePorts(containers ...manifest.Field) string {
	var names []string
	for _, container := range containers {
		for _, port := range container.Get("ports").Items() {
			switch named := portNamed(port.Get("name"), port); {
			case named.name == "":
			case named.protocol == "TCP":
				names = append(names, strconv.Quote(named.name))
			default:
				names = append(names, fmt.Sprintf("%q (%s)", named.name, named.protocol))
			}
		}
	}
	if len(names) == 0 {
		return "no port has a name"
	}
	return "there is only " + rule.InWords(names)
}

var probePort = &rule.Rule{
	ID:      "references/probe-port",
	Summary: "Warns of a probe or lifecycle hook on a named port that its container does not have.",
	Reason: "The kubelet looks the name up in that one container, and cannot run the probe. With a readiness or startup probe the " +
		"container never becomes ready, and a liveness probe checks nothing.",
	Upstream: rule.KubernetesUpstream,
	Link:     kubernetesSource + "pkg/probe/util.go",
	WayOut:   "Give one of this container's ports that name, or use the port's number.",
	Phase:    rule.Judge,
	Kinds:    inventory.WorkloadKinds,
	Run:      whenComplete(checkProbePorts),
}

func checkProbePorts(pass *rule.Pass) {
	for _, container := range inventory.ContainersOf(pass.Object) {
		names := checks.Texts(container.Select("ports[].name"))
		for _, handler := range container.Select("startupProbe", "readinessProbe", "livenessProbe", "lifecycle.postStart", "lifecycle.preStop") {
			for _, port := range handler.Select("httpGet.port", "tcpSocket.port") {
				if isPortName(port.Text()) && !slices.Contains(names, port.Text()) {
					checks.Report(pass, port, rule.Warning("this container has no port named %q, so its %s cannot run; %s",
						port.Text(), handler.Key(), describePorts(container)), names...)
				}
			}
		}
	}
}

var backendPort = &rule.Rule{
	ID:      "references/backend-port",
	Summary: "Warns of an Ingress, route or APIService that asks for a port that the Service of the input lacks.",
	Reason: "A backend's port is the Service's own port, by number or name, and not the container's. With any other, requests fail with " +
		"5xx or 404. ingress-nginx also takes a targetPort, which other controllers do not.",
	Upstream: rule.KubernetesUpstream + ", and " + gatewayUpstream,
	Link:     gatewaySource + "apis/v1/object_reference_types.go",
	WayOut:   "Use one of the Service's ports.",
	Phase:    rule.Judge,
	Kinds:    append([]schema.GroupKind{inventory.Ingress, inventory.APIService}, inventory.RouteKinds...),
	Reads:    []schema.GroupKind{inventory.Service},
	Run:      whenComplete(checkBackendPorts),
}

func checkBackendPorts(pass *rule.Pass) {
	type backend struct {
		inventory.Key
		port string
	}
	seen := map[backend]bool{}
	for _, reference := range inventory.ReferencesOf(pass.Object) {
		if one := (backend{reference.Key, fmt.Sprintf("%#v", reference.Port.Value)}); reference.Kind == inventory.Service && !seen[one] {
			seen[one] = true
			checks.CheckPort(pass, reference)
		}
	}
}
