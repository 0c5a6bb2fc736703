package prometheus

import (
	"cmp"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

// scrapeSettings are the places in any monitor that hold the settings of a connection.
const scrapeSettings = "spec spec.endpoints[] spec.podMetricsEndpoints[] spec.prober"

var monitorConnection = &rule.Rule{
	ID:      "prometheus/connection",
	Summary: "A monitor's proxy settings and TLS versions must go together.",
	Reason: "The operator skips the entire monitor over noProxy or proxyConnectHeader with no proxy, proxyFromEnvironment beside " +
		"proxyUrl, a maxVersion below the minVersion, or oauth2 with no clientId.",
	Upstream: upstream,
	Link:     source + "pkg/apis/monitoring/v1/types.go",
	WayOut:   "Correct or remove the field.",
	Phase:    rule.Judge,
	Kinds:    monitorKinds,
	Run: checks.Conditions{
		Below: scrapeSettings + " " + checks.Each(scrapeSettings, "oauth2"), Outcome: checks.Fails("the operator skips the whole monitor"),
		Rows: []checks.Condition{
			{If: "!proxyUrl", Forbids: "noProxy"},
			{AtMostOne: "proxyUrl proxyFromEnvironment"},
			{If: "!proxyUrl !proxyFromEnvironment", Check: checkConnectHeaders},
			{At: "tlsConfig", Check: checkTLSVersions},
			{At: "oauth2.clientId", OneOf: "secret configMap"},
		},
	}.Run,
}

func checkConnectHeaders(settings manifest.Field, found *checks.Violations) {
	if headers := settings.Get("proxyConnectHeader"); headers.Len() > 0 {
		found.Add(headers, "proxyConnectHeader is set with no proxy")
	}
}

func checkTLSVersions(tls manifest.Field, found *checks.Violations) {
	least, most := tls.Get("minVersion").Text(), tls.Get("maxVersion")
	if most.Text() != "" && most.Text() < least && !manifest.MayBePlaceholder(least) {
		found.Add(most, "maxVersion %s is below minVersion %s", most.Text(), least)
	}
}

var podMonitorPort = &rule.Rule{
	ID:      "prometheus/pod-monitor-port",
	Summary: "Warns of a PodMonitor port that none of its Pods has.",
	Reason: "port is the name of a container's port, and not its number. With any other value the endpoint has no targets, and nothing " +
		"says so. The rule is silent when the monitor matches no workload of the input, and for a port that a sidecar may bring.",
	Upstream: upstream,
	Link:     source + "pkg/prometheus/promcfg.go",
	WayOut:   "Name the container's port and use that name, or use portNumber.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{KindPodMonitor},
	Reads:    inventory.WorkloadKinds,
	Run:      checkPodMonitorPorts,
}

func checkPodMonitorPorts(pass *rule.Pass) {
	selector, err := inventory.LabelSelectorAt(pass.Get("spec", "selector"))
	if err != nil || selector.Empty() || !pass.Get("spec", "selector").IsSet() {
		return
	}
	var first *manifest.Object
	names := []string{"http-envoy-prom", "linkerd-admin"}
	for match := range pass.Objects.PodsByLabel().Matching(selector, inventory.PossibleNamespaces(TargetNamespaces(pass.Object)...)...) {
		if inventory.AsksForSidecar(match.Object) || pass.Schedule(match.Object).IsPartial {
			return
		}
		first = cmp.Or(first, match.Object)
		for _, container := range inventory.ContainersOf(match.Object) {
			names = append(names, checks.Texts(container.Select("ports[].name"))...)
		}
	}
	for _, port := range pass.Get().Select("spec.podMetricsEndpoints[].port") {
		// The name ends up in a regular expression, and some monitors rely on that.
		if name := port.Text(); first != nil && name != "" && regexp.QuoteMeta(name) == name && !slices.Contains(names, name) {
			checks.Report(pass, port, rule.Warning("neither %s nor any other matched workload has a port named %q, so this endpoint has no "+
				"targets", first.Ref(), name), names...)
		}
	}
}

var kindAlertmanagerConfig = schema.GroupKind{Group: apiGroup, Kind: "AlertmanagerConfig"}

// routes are the root of an AlertmanagerConfig's tree and four levels below it. The CRD checks nothing below the root.
const routes = "route route.routes[] route.routes[].routes[] route.routes[].routes[].routes[] route.routes[].routes[].routes[].routes[]"

var alertmanagerConfig = &rule.Rule{
	ID:      "prometheus/alertmanager-config",
	Summary: "An AlertmanagerConfig's routes must name its own receivers and time intervals.",
	Reason: "The operator skips the entire AlertmanagerConfig, so its alerts go to the default receiver, if a route names a receiver or " +
		"an interval that it does not define, the root has no receiver, or a name is repeated.",
	Upstream: upstream,
	Link:     source + "pkg/alertmanager/validation/v1alpha1/validation.go",
	WayOut:   "Define the receiver or interval in the same object. A receiver that drops alerts needs only a name.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{kindAlertmanagerConfig},
	Run: checks.Conditions{Outcome: checks.Fails("the operator skips the whole AlertmanagerConfig"), Rows: []checks.Condition{
		{At: "route", Needs: "receiver"},
		{Unique: "receivers[].name", Names: checks.Each(routes, "receiver"), Among: "receivers[].name"},
		{At: routes, Unique: "groupBy[]"},
		{If: "!timeIntervals", Names: checks.Each(routes, "muteTimeIntervals[] activeTimeIntervals[]"), Among: "muteTimeIntervals[].name"},
		{If: "timeIntervals", Names: checks.Each(routes, "muteTimeIntervals[] activeTimeIntervals[]"), Among: "timeIntervals[].name"},
	}}.Run,
}

var links = checks.LinkRule(rule.Rule{
	ID:      "prometheus/references",
	Summary: "Warns of a Secret or ConfigMap that a monitor, an AlertmanagerConfig or a server reads and that will not be there.",
	Reason: "The operator skips a monitor or an AlertmanagerConfig whose Secret is missing, and stops updating a Prometheus whose " +
		"additional scrape configs are.",
	Upstream: upstream,
	Link:     source + "pkg/assets/store.go",
	Kinds: append(slices.Clip(monitorKinds), kindAlertmanagerConfig, kindPrometheus, kindPrometheusAgent,
		schema.GroupKind{Group: apiGroup, Kind: "Alertmanager"}),
},
	checks.Link{
		At: checks.Each(scrapeSettings, "basicAuth.username basicAuth.password bearerTokenSecret authorization.credentials "+
			"tlsConfig.ca.secret tlsConfig.cert.secret tlsConfig.keySecret oauth2.clientSecret"),
		To: inventory.Secret, IgnoresKey: true, Then: "the operator skips the whole monitor",
	},
	checks.Link{
		At: checks.Each("spec.receivers[]", "slackConfigs[].apiURL webhookConfigs[].urlSecret pagerdutyConfigs[].routingKey "+
			"pagerdutyConfigs[].serviceKey opsgenieConfigs[].apiKey emailConfigs[].authPassword telegramConfigs[].botToken "+
			"discordConfigs[].apiURL pushoverConfigs[].token pushoverConfigs[].userKey"),
		To: inventory.Secret, Then: "the operator skips the whole AlertmanagerConfig",
	},
	checks.Link{
		At: "spec.additionalScrapeConfigs spec.additionalAlertManagerConfigs spec.remoteWrite[].basicAuth.username " +
			"spec.remoteWrite[].basicAuth.password",
		To: inventory.Secret, Then: "the operator stops updating the configuration",
	},
	checks.Link{At: "spec.secrets[] spec.thanos.objectStorageConfig", To: inventory.Secret, Then: "new Pods cannot start"},
	checks.Link{At: "spec.configMaps[]", To: inventory.ConfigMap, Then: "new Pods cannot start"},
)
