package grafanaagent

import (
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/rules/operators/prometheus"
)

func defaults() []schema.TableRow {
	row := func(kind, list string, versions ...string) schema.TableRow {
		return schema.TableRow{Groups: []string{apiGroup}, Versions: versions, Kind: kind, Defaults: prometheus.RelabelActions(list)}
	}
	return []schema.TableRow{
		row("GrafanaAgent", "metrics.remoteWrite[].writeRelabelConfigs", "v1alpha1"),
		row("MetricsInstance", "remoteWrite[].writeRelabelConfigs", "v1alpha1"),
		row("PodLogs", "relabelings", "v1alpha1", "v1alpha2"),
	}
}
