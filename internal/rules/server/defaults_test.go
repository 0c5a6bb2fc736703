package server_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

// holding returns a spec with one item in the list at a path such as a[].b.c.
func holding(path string, item map[string]any) string {
	var value any = []any{item}
	for _, step := range slices.Backward(strings.Split(path, ".")) {
		name, isList := strings.CutSuffix(step, "[]")
		if isList {
			value = []any{value}
		}
		value = map[string]any{name: value}
	}
	return "spec: " + manifest.Inline(value)
}

func TestRelabelActionsNeedNoSetUp(t *testing.T) {
	const (
		endpoints    = "endpoints[].relabelings endpoints[].metricRelabelings"
		podEndpoints = "podMetricsEndpoints[].relabelings podMetricsEndpoints[].metricRelabelings"
		remoteWrite  = "remoteWrite[].writeRelabelConfigs"
		agent        = remoteWrite + " scrapeClasses[].relabelings scrapeClasses[].metricRelabelings"
	)
	for _, c := range []struct {
		apiVersion, kind, lists string
		defaulted               bool
	}{
		{"monitoring.coreos.com/v1", "ServiceMonitor", endpoints, true},
		{"monitoring.coreos.com/v1", "PodMonitor", podEndpoints, true},
		{"monitoring.coreos.com/v1", "Probe", "metricRelabelings targets.staticConfig.relabelingConfigs targets.ingress.relabelingConfigs", true},
		{"monitoring.coreos.com/v1alpha1", "ScrapeConfig", "relabelings metricRelabelings", true},
		{"monitoring.coreos.com/v1alpha1", "PrometheusAgent", agent, true},
		{"monitoring.coreos.com/v1", "Prometheus", agent + " alerting.alertmanagers[].relabelings alerting.alertmanagers[].alertRelabelings", true},
		{"monitoring.coreos.com/v1", "ThanosRuler", remoteWrite, true},
		{"monitoring.grafana.com/v1alpha1", "GrafanaAgent", "metrics." + remoteWrite, true},
		{"monitoring.grafana.com/v1alpha1", "MetricsInstance", remoteWrite, true},
		{"monitoring.grafana.com/v1alpha1", "PodLogs", "relabelings", true},
		{"monitoring.grafana.com/v1alpha2", "PodLogs", "relabelings", true},
		{"azmonitoring.coreos.com/v1", "ServiceMonitor", endpoints, true},
		{"azmonitoring.coreos.com/v1", "PodMonitor", podEndpoints, true},
		{"opentelemetry.io/v1alpha1", "TargetAllocator", "scrapeConfigs[].relabel_configs prometheusCR.scrapeClasses[].relabelings", false},
		{"operator.victoriametrics.com/v1beta1", "VMServiceScrape", "endpoints[].relabelConfigs", false},
		{"operator.victoriametrics.com/v1beta1", "VMProbe", "targets.staticConfig.relabelingConfigs", false},
		{"monitoring.googleapis.com/v1", "PodMonitoring", "endpoints[].metricRelabeling", false},
		{"demo.example/v1", "ServiceMonitor", endpoints, false},
	} {
		for list := range strings.FieldsSeq(c.lists) {
			for _, item := range []map[string]any{{"targetLabel": "a"}, {"action": nil}, {"action": "Keep"}} {
				input := Document(c.apiVersion, c.kind, "a", holding(list, item))
				got := Normalize(t, config.Config{Only: []string{"server/*"}}, input)
				want := c.defaulted && item["action"] == nil
				if strings.Contains(got.Output, "replace") != want || (!want && got.Output != input) {
					t.Errorf("%s %s %s with %v:\n%s", c.apiVersion, c.kind, list, item, got.Output)
				}
			}
		}
	}
}
