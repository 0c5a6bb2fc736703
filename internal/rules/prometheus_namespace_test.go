package rules

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
)

func monitoringObject(kind, id string, lines ...string) string {
	return document("monitoring.coreos.com/v1", kind, id, lines...)
}

func webService(id string) string {
	return document("v1", "Service", id, "  labels: {app: web, tier: front}", "spec: {ports: [{name: metrics, port: 80}]}")
}

func webMonitor(id string, spec ...string) string {
	return monitoringObject("ServiceMonitor", id, append([]string{"spec:", "  selector: {matchLabels: {app: web}}"}, spec...)...)
}

func podsOf(id, metadata string) string {
	return document("apps/v1", "Deployment", id, "spec: {template: {metadata: "+metadata+"}}")
}

func TestMonitorNamespace(t *testing.T) {
	service, monitor := webService("shop/web"), webMonitor("watch/m")
	moved := []string{"namespace: watch", "namespace: shop\n  annotations:\n    preadmit.dev/moved-from: watch"}
	selects := func(names ...string) []string {
		const selector = "  selector: {matchLabels: {app: web}}\n"
		return []string{selector, selector + "  namespaceSelector:\n    matchNames:\n    - " + strings.Join(names, "\n    - ") + "\n"}
	}
	prometheus := func(id, spec string) string {
		return monitoringObject("Prometheus", id, "spec: {serviceMonitorSelector: {}, "+spec+"}")
	}
	withSelector := func(kind, selector string) string {
		return monitoringObject(kind, "watch/m", "spec: {selector: "+selector+"}")
	}
	var crowd strings.Builder
	for i := range mostAddedNamespaces + 1 {
		crowd.WriteString(webService(fmt.Sprintf("n%d/web", i)))
	}
	const move = "warning replace ... metadata.namespace: moved"
	const noted = "info add ... preadmit.dev/moved-from"
	runCases(t, monitorNamespace.ID, []ruleCase{
		{name: "moves to its Service", input: monitor + service, want: []string{move + " ... Service web", noted}, edits: moved},
		{name: "an empty namespaceSelector is none", input: webMonitor("watch/m", "  namespaceSelector: {}") + service, want: []string{move, noted}, edits: moved},
		{name: "reaches one match of two", input: monitor + service + webService("watch/web")},
		{name: "crosses on purpose", input: webMonitor("watch/m", "  namespaceSelector: {matchNames: [shop]}") + service},
		{name: "looks everywhere", input: webMonitor("watch/m", "  namespaceSelector: {any: true}") + service},
		{name: "a misspelled namespaceSelector", input: webMonitor("watch/m", "  namespaceSelector: {matchName: [shop]}") + service},
		{name: "matchNames is not a list", input: webMonitor("watch/m", "  namespaceSelector: {matchNames: shop}") + service},
		{name: "matches nothing", input: monitor},
		{name: "an empty selector", input: withSelector("ServiceMonitor", "{}") + service},
		{name: "neither has a namespace", input: webMonitor("m") + webService("web")},
		{name: "the destination is unknown", input: monitor + webService("web") + service},
		{name: "the destination is known", settings: config.Config{Namespace: "shop"}, input: monitor + webService("web"), want: []string{move, noted}, edits: moved},
		{name: "the destination is the Service's", settings: config.Config{Namespace: "shop"}, input: webMonitor("m") + service},
		{name: "a local Service does not count", input: monitor + document("v1", "Service", "shop/web", "  labels: {app: web}", `  annotations: {config.kubernetes.io/local-config: "true"}`)},
		{
			name: "expressions match", want: []string{move, noted}, edits: moved,
			input: withSelector("ServiceMonitor", "{matchExpressions: [{key: app, operator: In, values: [db, web]}, {key: tier, operator: Exists}, {key: old, operator: DoesNotExist}]}") + service,
		},
		{name: "an expression excludes", input: withSelector("ServiceMonitor", "{matchLabels: {app: web}, matchExpressions: [{key: tier, operator: NotIn, values: [front]}]}") + service},
		{name: "a label that is no string", input: withSelector("ServiceMonitor", "{matchLabels: {app: web, version: 1}}") + service},
		{name: "the user chose select", settings: config.Config{MonitorNamespace: config.SelectNamespace}, input: monitor + service, want: []string{"monitorNamespace is select"}, edits: selects("shop")},
		{name: "matches in two namespaces", input: monitor + service + webService("bar/web"), want: []string{"look in bar", "look in shop"}, edits: selects("bar", "shop")},
		{name: "matches in too many", input: monitor + crowd.String(), want: []string{"more than 20"}},
		{name: "its name is taken", input: monitor + service + webMonitor("shop/m"), want: []string{"a monitor of its name"}, edits: selects("shop")},
		{
			name: "two of one name do not both move", input: webMonitor("watch/m", "  endpoints: []") + webMonitor("other/m", "  namespaceSelector: {matchNames: []}") + service,
			want: []string{move, noted, "a monitor of its name"}, edits: append([]string{"matchNames: []", "matchNames: [shop]"}, moved...),
		},
		{
			name: "stays with its ConfigMap", want: []string{"reads ConfigMap ca"}, edits: []string{"matchNames: []", "matchNames: [shop]"},
			input: webMonitor("watch/m", "  namespaceSelector: {matchNames: []}", "  endpoints: [{tlsConfig: {ca: {configMap: {name: ca, key: crt}}}}]") + service,
		},
		{name: "a blank reference is none", input: webMonitor("watch/m", `  endpoints: [{bearerTokenSecret: {name: "", key: ""}}]`) + service, want: []string{move, noted}, edits: moved},
		{name: "adds to matchNames", input: webMonitor("watch/m", "  namespaceSelector: {matchNames: [old]}") + service, want: []string{"matchNames[1]"}, edits: []string{"[old]", "[old, shop]"}},
		{name: "Prometheus looks only at home", input: monitor + service + prometheus("watch/p", ""), want: []string{"Prometheus watch/p might not"}, edits: selects("shop")},
		{name: "Prometheus looks everywhere", input: monitor + service + prometheus("watch/p", "serviceMonitorNamespaceSelector: {}"), want: []string{move, noted}, edits: moved},
		{name: "the Namespace's labels are unknown", input: monitor + service + prometheus("watch/p", "serviceMonitorNamespaceSelector: {matchLabels: {a: b}}"), want: []string{"might not"}, edits: selects("shop")},
		{
			name: "the Namespace has the label", want: []string{move, noted}, edits: moved,
			input: monitor + service + prometheus("watch/p", "serviceMonitorNamespaceSelector: {matchLabels: {a: b}}") + document("v1", "Namespace", "shop", "  labels: {a: b}"),
		},
		{name: "series would change", input: monitor + service + prometheus("watch/p", "serviceMonitorNamespaceSelector: {}, enforcedNamespaceLabel: ns"), want: []string{"every series"}, edits: selects("shop")},
		{name: "selecting would not help", input: monitor + service + prometheus("watch/p", "ignoreNamespaceSelectors: true"), want: []string{"ignoreNamespaceSelectors"}},
		{name: "a PodMonitor moves to its Pods", input: withSelector("PodMonitor", "{matchLabels: {app: web}}") + podsOf("shop/web", "{labels: {app: web}}"), want: []string{move + " ... Deployment web", noted}, edits: moved},
		{name: "a PodMonitor ignores Services", input: withSelector("PodMonitor", "{matchLabels: {app: web}}") + service},
		{name: "a label that Pods get later", input: withSelector("PodMonitor", "{matchExpressions: [{key: job-name, operator: DoesNotExist}]}") + podsOf("shop/web", "{labels: {app: web}}")},
	})
}
