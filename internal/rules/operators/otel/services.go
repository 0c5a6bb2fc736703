package otel

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var sidecarServices = &rule.Rule{
	ID:      "otel/sidecar-services",
	Summary: "Drops the operator's Services of an OpenTelemetryCollector in sidecar mode.",
	Reason: "These Services select four labels that injected Pods do not get, so they never have an endpoint. A Service is dropped only " +
		"if its name, labels and selector are exactly those that the operator gives it. It is kept if a Pod template carries the four labels, " +
		"and kept with a warning if a monitor or route refers to it. Argo CD prunes a live copy. The rule acts on copies in the input, such as " +
		"those exported from a cluster: operators before 0.152.0 create these Services at run time, where no render can stop them.",
	Upstream: upstream,
	Link:     source + "internal/manifests/collector/collector.go",
	WayOut: "Delete the Service from the source. To reach the sidecars, write a Service that selects the label " +
		"sidecar.opentelemetry.io/injected.",
	Phase: rule.Relate,
	Kinds: []schema.GroupKind{inventory.Service},
	Reads: slices.Concat(inventory.WorkloadKinds, routeKinds, monitorKinds, []schema.GroupKind{kindCollector}),
	Run:   dropSidecarService,
}

func dropSidecarService(pass *rule.Pass) {
	if !isShapedLikeCollectorService(pass.Object) {
		return
	}
	collector := sidecarBehind(pass, pass.Object)
	if collector == nil || pass.Rule.IsDisabledOn(collector) {
		return
	}
	selector := pass.Get("spec", "selector")
	pods := podSelector(selector.Get(checks.InstanceLabel).Text()).AsSelectorPreValidated()
	if pass.Objects.PodsByLabel().First(pods, inventory.PossibleNamespaces(pass.Object.LiveNamespace())...) != nil {
		return
	}
	cause := fmt.Sprintf("%s is a sidecar, and injected Pods lack the labels that this Service selects", collector.Ref())
	problem := "the Service has no endpoints: " + cause
	generatedName := serviceName(collector.Name(), pass.Get("metadata", "labels", serviceTypeLabel).Text())
	if pass.Object.Name() != generatedName {
		pass.Report(selector, rule.Warning("%s; it is kept because the operator's own is named %s", problem, generatedName))
	} else if user := userOf(pass, pass.Object); user != nil {
		pass.Report(selector, rule.Warning("%s; it is kept because %s refers to it", problem, user.Ref()))
	} else {
		pass.Drop(rule.Edit{Finding: rule.Warning("dropped the Service: %s", cause), Flaw: rule.Flaw{Cause: problem}})
	}
}

func isShapedLikeCollectorService(service *manifest.Object) bool {
	own := service.Get("metadata", "labels").Map()
	serviceType, _ := own[serviceTypeLabel].(string)
	if !slices.Contains(serviceTypes, serviceType) || own[checks.ManagedByLabel] != operatorName {
		return false
	}
	selector := service.Get("spec", "selector")
	expected := podSelector(selector.Get(checks.InstanceLabel).Text())
	hasOperatorSelector := selector.Len() == len(expected) && maps.Equal(selector.TextMap(), expected)
	return hasOperatorSelector && service.Get("spec", "type").Text() != "ExternalName"
}

// sidecarBehind returns the collector that a Service's instance selector names, if that can only be a sidecar.
func sidecarBehind(pass *rule.Pass, service *manifest.Object) *manifest.Object {
	collectors := inventory.Memo(pass.Objects, "collectors by instance", func() map[inventory.Key]*manifest.Object {
		return collectorsByInstance(pass)
	})
	instance := service.Get("spec", "selector", checks.InstanceLabel).Text()
	collector := collectors[inventory.Key{Namespace: cmp.Or(service.LiveNamespace(), inventory.EveryNamespace), Name: instance}]
	// A collector with no namespace is matched by the part after the dot.
	_, name, _ := strings.Cut(instance, ".")
	collector = cmp.Or(collector, collectors[inventory.Key{Name: name}])
	// A very long name fills the label, and leaves no room for the namespace or the dot.
	if long := collectors[inventory.Key{Name: instance}]; collector == nil && long != nil && instanceLabel("any", long.Name()) == instance {
		collector = long
	}
	if collector == nil || !isSidecar(collector) {
		return nil
	}
	return collector
}

func collectorsByInstance(pass *rule.Pass) map[inventory.Key]*manifest.Object {
	collectors := map[inventory.Key]*manifest.Object{}
	for _, o := range pass.Objects.OfKind(kindCollector) {
		namespace := o.LiveNamespace()
		instance := instanceLabel(namespace, o.Name())
		keys := []inventory.Key{{Namespace: namespace, Name: instance}}
		if namespace != "" {
			keys = append(keys, inventory.Key{Namespace: inventory.EveryNamespace, Name: instance})
		}
		for _, key := range keys {
			// If truncated names collide, prefer a collector that is no sidecar, so that its Service is kept.
			if other := collectors[key]; other == nil || isSidecar(other) {
				collectors[key] = o
			}
		}
	}
	return collectors
}

const (
	serviceTypeLabel = "operator.opentelemetry.io/collector-service-type"
	operatorName     = "opentelemetry-operator"
)

var serviceTypes = []string{"base", "headless", "monitoring", "extension"}

// serviceName returns the name that the operator gives a collector's Service of one type.
func serviceName(collector, serviceType string) string {
	base := suffixedName(collector, "-collector")
	if serviceType == "base" {
		return base
	}
	return suffixedName(base, "-"+serviceType)
}

func suffixedName(name, suffix string) string {
	name = name[:min(len(name), validation.DNS1123LabelMaxLength-len(suffix))] + suffix
	return strings.Map(func(r rune) rune {
		if checks.IsAlphanumeric(r) {
			return r
		}
		return '-'
	}, strings.ToLower(trimToAlphanumeric(name)))
}

// instanceLabel returns NAMESPACE.NAME. If that is too long for a label, the namespace is truncated first.
func instanceLabel(namespace, collector string) string {
	const room = validation.LabelValueMaxLength - len(".")
	collector = collector[:min(len(collector), room)]
	namespace = namespace[:min(len(namespace), room-len(collector))]
	return trimToAlphanumeric(namespace + "." + collector)
}

// podSelector returns the selector of the Services that the operator builds.
func podSelector(instance string) labels.Set {
	return labels.Set{
		checks.ManagedByLabel:         operatorName,
		checks.InstanceLabel:          instance,
		"app.kubernetes.io/part-of":   "opentelemetry",
		"app.kubernetes.io/component": "opentelemetry-collector",
	}
}

func trimToAlphanumeric(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return !checks.IsAlphanumeric(r) })
}
