package otel

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var collectorSpec = &rule.Rule{
	ID:      "otel/collector-spec",
	Summary: "An OpenTelemetryCollector's settings must go with its mode and with each other.",
	Reason: "The operator's webhook refuses what the schema admits: scheduling fields, extra containers, an Ingress or a target allocator " +
		"in sidecar mode; claims outside statefulset mode; an update strategy of another mode; a target allocator with the wrong strategy or " +
		"no prometheus receiver; invalid ports; and autoscaler bounds that contradict each other. A collector with no mode is a deployment.",
	Upstream: upstream,
	Link:     source + "internal/webhook/collector_webhook.go",
	WayOut:   "Remove or correct the field. The mode of an existing collector cannot be changed.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{kindCollector},
	Run:      checkCollectorSpec,
}

func checkCollectorSpec(pass *rule.Pass) {
	spec := pass.Get("spec")
	mode := modeOf(pass.Object)
	if !slices.Contains([]string{"deployment", "daemonset", "statefulset", "sidecar"}, mode) {
		return
	}
	forbid := func(f manifest.Field, stated bool) {
		if stated {
			pass.Report(f, refused("mode %s does not support %s", mode, f.Path[1:]))
		}
	}
	if mode == "sidecar" {
		forbid(spec.Get("tolerations"), spec.Get("tolerations").Len() > 0)
		forbid(spec.Get("priorityClassName"), spec.Get("priorityClassName").Text() != "")
		forbid(spec.Get("affinity"), spec.Get("affinity").IsSet())
		forbid(spec.Get("additionalContainers"), spec.Get("additionalContainers").Len() > 0)
	}
	if mode != "statefulset" {
		retention := spec.Get("persistentVolumeClaimRetentionPolicy")
		forbid(spec.Get("volumeClaimTemplates"), spec.Get("volumeClaimTemplates").Len() > 0)
		forbid(retention, retention.IsSet() && !checks.IsV1alpha1(pass.Object))
	}
	enabled := spec.Get("targetAllocator", "enabled")
	if mode == "sidecar" || mode == "deployment" {
		forbid(enabled, enabled.IsTrue())
	} else if enabled.IsTrue() {
		checkAllocatorStrategy(pass, mode)
		checkAllocatorReceiver(pass)
	}
	checkCollectorPorts(pass)
	checkCollectorAutoscaler(pass)
	// With a maximum, the webhook returns before its remaining checks.
	if autoscalerBound(pass, "maxReplicas").IsSet() {
		return
	}
	ingress := spec.Get("ingress")
	forbid(ingress.Get("type"), mode == "sidecar" && ingress.Get("type").Text() == "ingress")
	hostname := ingress.Get("hostname")
	if ingress.Get("ruleType").Text() == "subdomain" && (hostname.IsBlankText() || hostname.Text() == "*") {
		pass.Report(hostname, refused("ruleType subdomain needs a real hostname"))
	}
	daemonSetStrategy, deploymentStrategy := spec.Get("daemonSetUpdateStrategy", "type"), spec.Get("deploymentUpdateStrategy", "type")
	if checks.IsV1alpha1(pass.Object) {
		daemonSetStrategy = spec.Get("updateStrategy", "type")
	}
	forbid(daemonSetStrategy, mode != "daemonset" && daemonSetStrategy.Text() != "")
	forbid(deploymentStrategy, mode != "deployment" && deploymentStrategy.Text() != "")
}

func checkAllocatorStrategy(pass *rule.Pass, mode string) {
	strategy := pass.Get("spec", "targetAllocator", "allocationStrategy")
	if perNode := strategy.Text() == "per-node"; mode == "daemonset" && !perNode {
		pass.Report(strategy, refused("mode daemonset needs the allocationStrategy per-node"))
	} else if mode != "daemonset" && perNode {
		pass.Report(strategy, refused("the allocationStrategy per-node needs mode daemonset"))
	}
}

func checkAllocatorReceiver(pass *rule.Pass) {
	config, err := collectorConfig(pass.Object)
	if err != nil {
		return
	}
	receiver := config.Get("receivers", "prometheus")
	jobs := receiver.Get("config", "scrape_configs")
	readsMonitors := pass.Get("spec", "targetAllocator", "prometheusCR", "enabled").IsTrue()
	switch {
	case receiver.Map() == nil:
		pass.Report(receiver, refused(`the target allocator needs a receiver named exactly "prometheus"`).
			WayOut("Add that receiver, or turn the target allocator off."))
	case receiver.Get("config").Exists && len(jobs.Items()) == 0 && !readsMonitors:
		pass.Report(jobs, refused("the target allocator has no scrape_configs to hand out").
			WayOut("Add a scrape config, or set spec.targetAllocator.prometheusCR.enabled."))
	}
}

func checkCollectorPorts(pass *rule.Pass) {
	for _, port := range pass.Get("spec", "ports").Items() {
		if name := port.Get("name"); name.IsBlankText() {
			pass.Report(name, refused("the port has no name"))
		} else if violations := validation.IsValidPortName(name.Text()); name.Text() != "" && len(violations) > 0 {
			pass.Report(name, refused("the port name %q %s", name.Text(), strings.Join(violations, " and ")))
		}
		if number := port.Get("port"); checks.IsInvalidPortNumber(number) {
			pass.Report(number, refused("the port needs a number from 1 to 65535"))
		}
	}
}

// autoscalerBound returns minReplicas or maxReplicas, which v1alpha1 also takes directly under spec.
func autoscalerBound(pass *rule.Pass, key string) manifest.Field {
	if bound := pass.Get("spec", "autoscaler", key); bound.IsSet() || !checks.IsV1alpha1(pass.Object) {
		return bound
	}
	return pass.Get("spec", key)
}

func checkCollectorAutoscaler(pass *rule.Pass) {
	least, most := autoscalerBound(pass, "minReplicas"), autoscalerBound(pass, "maxReplicas")
	if least.IsSet() && !most.IsSet() {
		pass.Report(least, refused("minReplicas needs maxReplicas"))
	}
	maximum, bounded := most.Int()
	if !bounded {
		return
	}
	for _, count := range []manifest.Field{pass.Get("spec", "replicas"), least} {
		if n, isInt := count.Int(); isInt && n > maximum {
			pass.Report(count, refused("%s %d is above maxReplicas %d", count.Key(), n, maximum))
		}
	}
	autoscaler := pass.Get("spec", "autoscaler")
	const window = ".stabilizationWindowSeconds"
	for _, at := range autoscaler.Get("behavior").Select("scaleUp"+window, "scaleDown"+window) {
		if seconds, _ := at.Int(); seconds < 0 || seconds > 3600 {
			pass.Report(at, refused("the window must be from 0 to 3600 seconds"))
		}
	}
	for _, metricType := range autoscaler.Select("metrics[].type") {
		if metricType.Text() != "Pods" {
			pass.Report(metricType, refused("the autoscaler takes only metrics of type Pods"))
		}
	}
}
