package prometheus_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func TestNoMonitorIsMovedToAPlaceholder(t *testing.T) {
	RunCases(t, "prometheus/monitor-namespace", []Case{{Input: strings.Replace(WebService("shop/web"), "shop", `"${NAMESPACE}"`, 1) + WebMonitor("watch/m")}})
}

func TestMonitorNamespace(t *testing.T) {
	service := WebService("shop/web")
	monitor := WebMonitor("watch/m")
	// A monitor goes on looking in its own namespace.
	selects := func(names ...string) []string {
		const selector = "  selector: {matchLabels: {app: web}}\n"
		return []string{selector, selector + "  namespaceSelector:\n    matchNames:\n    - watch\n    - " + strings.Join(names, "\n    - ") + "\n"}
	}
	movedWith := func(edits ...string) []string {
		return append(edits, "namespace: watch", "namespace: shop\n  annotations:\n    preadmit.dev/moved-from: watch")
	}
	moved := movedWith(selects("shop")...)
	const flow = ", namespaceSelector: {matchNames: [watch, shop]}}"
	prometheus := func(id, spec string) string {
		return MonitoringObject("Prometheus", id, "spec: {serviceMonitorSelector: {}, "+spec+"}")
	}
	withSelector := func(kind, selector string) string {
		return MonitoringObject(kind, "watch/m", "spec: {selector: "+selector+"}")
	}
	var crowd strings.Builder
	for i := range 21 {
		crowd.WriteString(WebService(fmt.Sprintf("n%d/web", i)))
	}
	const move = "warning replace ... metadata.namespace: moved"
	const noted = "info add ... preadmit.dev/moved-from"
	const looksOn = "info ... matchNames: made the monitor go on looking in watch"
	RunCases(t, "prometheus/monitor-namespace", []Case{
		{Name: "moves to its Service", Input: monitor + service, Want: []string{move + " ... Service web", noted, looksOn}, Edits: moved},
		{Name: "an empty namespaceSelector is none", Input: WebMonitor("watch/m", "  namespaceSelector: {}") + service, Want: []string{move, noted, looksOn}, Edits: movedWith("Selector: {}", "Selector: {matchNames: [watch, shop]}")},
		{Name: "reaches one match of two", Input: monitor + service + WebService("watch/web")},
		{Name: "crosses on purpose", Input: WebMonitor("watch/m", "  namespaceSelector: {matchNames: [shop]}") + service},
		{Name: "looks everywhere", Input: WebMonitor("watch/m", "  namespaceSelector: {any: true}") + service},
		{Name: "a misspelled namespaceSelector", Input: WebMonitor("watch/m", "  namespaceSelector: {matchName: [shop]}") + service},
		{Name: "matchNames is not a list", Input: WebMonitor("watch/m", "  namespaceSelector: {matchNames: shop}") + service},
		{Name: "matches nothing", Input: monitor},
		{Name: "an empty selector", Input: withSelector("ServiceMonitor", "{}") + service},
		{Name: "neither has a namespace", Input: WebMonitor("m") + WebService("web")},
		{Name: "the destination is unknown", Input: monitor + WebService("web") + service},
		{Name: "the destination is known", Settings: config.Config{Namespace: "shop"}, Input: monitor + WebService("web"), Want: []string{move, noted, looksOn}, Edits: moved},
		{Name: "the destination is the Service's", Settings: config.Config{Namespace: "shop"}, Input: WebMonitor("m") + service},
		{Name: "a local Service does not count", Input: monitor + Document("v1", "Service", "shop/web", "  labels: {app: web}", `  annotations: {config.kubernetes.io/local-config: "true"}`)},
		{
			Name: "expressions match", Want: []string{move, noted, looksOn}, Edits: movedWith("DoesNotExist}]}}", "DoesNotExist}]}"+flow),
			Input: withSelector("ServiceMonitor", "{matchExpressions: [{key: app, operator: In, values: [db, web]}, {key: tier, operator: Exists}, {key: old, operator: DoesNotExist}]}") + service,
		},
		{Name: "an expression excludes", Input: withSelector("ServiceMonitor", "{matchLabels: {app: web}, matchExpressions: [{key: tier, operator: NotIn, values: [front]}]}") + service},
		{Name: "a label that is no string", Input: withSelector("ServiceMonitor", "{matchLabels: {app: web, version: 1}}") + service},
		{Name: "the user chose select", Settings: config.Config{MonitorNamespace: config.SelectNamespace}, Input: monitor + service, Want: []string{"monitorNamespace is select"}, Edits: selects("shop")},
		{Name: "matches in two namespaces", Input: monitor + service + WebService("bar/web"), Want: []string{"look in bar and shop too"}, Edits: selects("bar", "shop")},
		{Name: "matches in too many", Input: monitor + crowd.String(), Want: []string{"more than 20"}},
		{Name: "its name is taken", Input: monitor + service + WebMonitor("shop/m"), Want: []string{"a monitor of its name"}, Edits: selects("shop")},
		{
			Name: "two of one name do not both move", Input: monitor + WebMonitor("other/m", "  namespaceSelector: {matchNames: []}") + service,
			Want: []string{move, noted, looksOn, "a monitor of its name"}, Edits: append([]string{"matchNames: []", "matchNames: [other, shop]"}, moved...),
		},
		{
			Name: "stays with its ConfigMap", Want: []string{"reads ConfigMap ca"}, Edits: []string{"matchNames: []", "matchNames: [watch, shop]"},
			Input: WebMonitor("watch/m", "  namespaceSelector: {matchNames: []}", "  endpoints: [{tlsConfig: {ca: {configMap: {name: ca, key: crt}}}}]") + service,
		},
		{Name: "a blank reference is none", Input: WebMonitor("watch/m", `  endpoints: [{bearerTokenSecret: {name: "", key: ""}}]`, "  namespaceSelector: {}") + service, Want: []string{move, noted, looksOn}, Edits: movedWith("Selector: {}", "Selector: {matchNames: [watch, shop]}")},
		{Name: "adds to matchNames", Input: WebMonitor("watch/m", "  namespaceSelector: {matchNames: [old]}") + service, Want: []string{"matchNames[1]"}, Edits: []string{"[old]", "[old, shop]"}},
		{Name: "Prometheus looks only at home", Input: monitor + service + prometheus("watch/p", ""), Want: []string{"Prometheus watch/p might not"}, Edits: selects("shop")},
		{Name: "Prometheus looks everywhere", Input: monitor + service + prometheus("watch/p", "serviceMonitorNamespaceSelector: {}"), Want: []string{move, noted, looksOn}, Edits: moved},
		{Name: "the Namespace's labels are unknown", Input: monitor + service + prometheus("watch/p", "serviceMonitorNamespaceSelector: {matchLabels: {a: b}}"), Want: []string{"might not"}, Edits: selects("shop")},
		{
			Name: "the Namespace has the label", Want: []string{move, noted, looksOn}, Edits: moved,
			Input: monitor + service + prometheus("watch/p", "serviceMonitorNamespaceSelector: {matchLabels: {a: b}}") + Document("v1", "Namespace", "shop", "  labels: {a: b}"),
		},
		{Name: "series would change", Input: monitor + service + prometheus("watch/p", "serviceMonitorNamespaceSelector: {}, enforcedNamespaceLabel: ns"), Want: []string{"every series"}, Edits: selects("shop")},
		{Name: "selecting would not help", Input: monitor + service + prometheus("watch/p", "ignoreNamespaceSelectors: true"), Want: []string{"ignoreNamespaceSelectors"}},
		{
			Name: "moving would lose its own namespace", Want: []string{"sets ignoreNamespaceSelectors"},
			Input: monitor + service + prometheus("watch/p", "serviceMonitorNamespaceSelector: {}, ignoreNamespaceSelectors: true"),
		},
		{Name: "where it looks is not known", Input: WebMonitor("m") + service, Want: []string{"warning ServiceMonitor m ... set namespace"}},
		{Name: "a PodMonitor moves to its Pods", Input: withSelector("PodMonitor", "{matchLabels: {app: web}}") + PodsOf("shop/web", "{labels: {app: web}}"), Want: []string{move + " ... Deployment web", noted, looksOn}, Edits: movedWith("{app: web}}}", "{app: web}}"+flow)},
		{Name: "a PodMonitor ignores Services", Input: withSelector("PodMonitor", "{matchLabels: {app: web}}") + service},
		{Name: "a label that Pods get later", Input: withSelector("PodMonitor", "{matchExpressions: [{key: job-name, operator: DoesNotExist}]}") + PodsOf("shop/web", "{labels: {app: web}}")},
	})
}
