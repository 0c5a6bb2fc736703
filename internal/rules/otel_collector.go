package rules

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/manifest"
)

const webhookRefuses = ", so the operator's webhook refuses the object"

var collectorSpec = &Rule{
	ID:      "otel/collector-spec",
	Summary: "An OpenTelemetryCollector's settings must go with its mode and with each other.",
	Reason: "The operator's webhook refuses what the schema admits: scheduling fields, extra containers, an Ingress or a target allocator in sidecar mode; " +
		"claims outside statefulset mode; an update strategy of another mode; a target allocator with the wrong strategy or no prometheus receiver; " +
		"invalid ports; and autoscaler bounds that contradict each other. A collector with no mode is a deployment.",
	Upstream: otelUpstream,
	WayOut:   "Remove or correct the field. The mode of an existing collector cannot be changed.",
	kinds:    []schema.GroupKind{kindCollector},
	apply:    checkCollectorSpec,
}

func checkCollectorSpec(c *Context) {
	spec := c.Get("spec")
	mode := cmp.Or(spec.Get("mode").Text(), "deployment")
	if !slices.Contains([]string{"deployment", "daemonset", "statefulset", "sidecar"}, mode) {
		return
	}
	forbid := func(f manifest.Field, stated bool) {
		if stated {
			c.Report(f, Error("mode %s does not support %s"+webhookRefuses, mode, f.Path[1:]))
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
		forbid(retention, retention.IsSet() && !isV1alpha1(c.Object))
	}
	if enabled := spec.Get("targetAllocator", "enabled"); mode == "sidecar" || mode == "deployment" {
		forbid(enabled, enabled.IsTrue())
	} else if enabled.IsTrue() {
		c.checkAllocatorStrategy(mode)
		c.checkAllocatorReceiver()
	}
	c.checkCollectorPorts()
	// With a maximum, the webhook returns before its remaining checks.
	if c.checkCollectorAutoscaler(); c.autoscalerBound("maxReplicas").IsSet() {
		return
	}
	ingress := spec.Get("ingress")
	forbid(ingress.Get("type"), mode == "sidecar" && ingress.Get("type").Text() == "ingress")
	if hostname := ingress.Get("hostname"); ingress.Get("ruleType").Text() == "subdomain" && (isBlankText(hostname) || hostname.Text() == "*") {
		c.Report(hostname, Error("ruleType subdomain needs a real hostname"+webhookRefuses))
	}
	daemonSetStrategy, deploymentStrategy := spec.Get("daemonSetUpdateStrategy", "type"), spec.Get("deploymentUpdateStrategy", "type")
	if isV1alpha1(c.Object) {
		daemonSetStrategy = spec.Get("updateStrategy", "type")
	}
	forbid(daemonSetStrategy, mode != "daemonset" && daemonSetStrategy.Text() != "")
	forbid(deploymentStrategy, mode != "deployment" && deploymentStrategy.Text() != "")
}

func (c *Context) checkAllocatorStrategy(mode string) {
	strategy := c.Get("spec", "targetAllocator", "allocationStrategy")
	if perNode := strategy.Text() == "per-node"; mode == "daemonset" && !perNode {
		c.Report(strategy, Error("mode daemonset needs the allocationStrategy per-node"+webhookRefuses))
	} else if mode != "daemonset" && perNode {
		c.Report(strategy, Error("the allocationStrategy per-node needs mode daemonset"+webhookRefuses))
	}
}

func (c *Context) checkAllocatorReceiver() {
	config, err := collectorConfig(c.Object)
	if err != nil {
		return
	}
	receiver := config.Get("receivers", "prometheus")
	jobs := receiver.Get("config", "scrape_configs")
	switch {
	case receiver.Map() == nil:
		c.Report(receiver, Error(`the target allocator needs a receiver named exactly "prometheus"`+webhookRefuses).
			WayOut("Add that receiver, or turn the target allocator off."))
	case receiver.Get("config").Exists && len(jobs.Items()) == 0 && !c.Get("spec", "targetAllocator", "prometheusCR", "enabled").IsTrue():
		c.Report(jobs, Error("the target allocator has no scrape_configs to hand out"+webhookRefuses).
			WayOut("Add a scrape config, or set spec.targetAllocator.prometheusCR.enabled."))
	}
}

func (c *Context) checkCollectorPorts() {
	for _, port := range c.Get("spec", "ports").Items() {
		if name := port.Get("name"); isBlankText(name) {
			c.Report(name, Error("the port has no name"+webhookRefuses))
		} else if faults := validation.IsValidPortName(name.Text()); name.Text() != "" && len(faults) > 0 {
			c.Report(name, Error("the port name %q %s"+webhookRefuses, name.Text(), strings.Join(faults, " and ")))
		}
		if number := port.Get("port"); isInvalidPortNumber(number) {
			c.Report(number, Error("the port needs a number from 1 to 65535"+webhookRefuses))
		}
	}
}

// isInvalidPortNumber reports whether a port is missing or out of range. Another type is the schema's to refuse.
func isInvalidPortNumber(f manifest.Field) bool {
	number, isInt := f.Int()
	return !f.IsSet() || (isInt && (number < 1 || number > 65535))
}

// autoscalerBound returns minReplicas or maxReplicas, which v1alpha1 also takes directly under spec.
func (c *Context) autoscalerBound(key string) manifest.Field {
	if bound := c.Get("spec", "autoscaler", key); bound.IsSet() || !isV1alpha1(c.Object) {
		return bound
	}
	return c.Get("spec", key)
}

func (c *Context) checkCollectorAutoscaler() {
	least, most := c.autoscalerBound("minReplicas"), c.autoscalerBound("maxReplicas")
	if least.IsSet() && !most.IsSet() {
		c.Report(least, Error("minReplicas needs maxReplicas"+webhookRefuses))
	}
	maximum, bounded := most.Int()
	if !bounded {
		return
	}
	for _, count := range []manifest.Field{c.Get("spec", "replicas"), least} {
		if n, isInt := count.Int(); isInt && n > maximum {
			c.Report(count, Error("%s %d is above maxReplicas %d"+webhookRefuses, count.Key(), n, maximum))
		}
	}
	autoscaler := c.Get("spec", "autoscaler")
	for _, window := range fieldsAt(autoscaler.Get("behavior"), "scaleUp.stabilizationWindowSeconds", "scaleDown.stabilizationWindowSeconds") {
		if seconds, _ := window.Int(); seconds < 0 || seconds > 3600 {
			c.Report(window, Error("the window must be from 0 to 3600 seconds"+webhookRefuses))
		}
	}
	for _, metricType := range fieldsAt(autoscaler, "metrics[].type") {
		if metricType.Text() != "Pods" {
			c.Report(metricType, Error("the autoscaler takes only metrics of type Pods"+webhookRefuses))
		}
	}
}
