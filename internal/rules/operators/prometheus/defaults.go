package prometheus

import (
	"slices"

	"github.com/preadmit/preadmit/internal/kube/schema"
)

func defaults() []schema.TableRow {
	row := func(kind, version string, defaults []schema.TableDefault, moreGroups ...string) schema.TableRow {
		groups := append([]string{apiGroup}, moreGroups...)
		return schema.TableRow{Groups: groups, Versions: []string{version}, Kind: kind, Defaults: defaults}
	}
	scrape := RelabelActions("relabelings", "metricRelabelings")
	remoteWrite := RelabelActions("remoteWrite[].writeRelabelConfigs")
	agent := slices.Concat(remoteWrite, schema.Under("scrapeClasses[]", scrape))
	alerting := schema.Under("alerting.alertmanagers[]", RelabelActions("relabelings", "alertRelabelings"))
	return []schema.TableRow{
		row("ServiceMonitor", "v1", schema.Under("endpoints[]", scrape), azureMonitorGroup),
		row("PodMonitor", "v1", schema.Under("podMetricsEndpoints[]", scrape), azureMonitorGroup),
		row("Probe", "v1", RelabelActions("metricRelabelings", "targets.staticConfig.relabelingConfigs", "targets.ingress.relabelingConfigs")),
		row("ScrapeConfig", "v1alpha1", scrape),
		row("PrometheusAgent", "v1alpha1", agent),
		row("Prometheus", "v1", slices.Concat(agent, alerting)),
		row("ThanosRuler", "v1", remoteWrite),
	}
}

// RelabelActions returns the default action of each list of relabel configs.
func RelabelActions(lists ...string) []schema.TableDefault {
	defaults := make([]schema.TableDefault, len(lists))
	for i, list := range lists {
		defaults[i] = schema.TableDefault{Path: list + "[].action", Value: "replace"}
	}
	return defaults
}
