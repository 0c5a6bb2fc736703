package otel

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
	"github.com/preadmit/preadmit/internal/rules/operators/prometheus"
)

var sidecarServices = &rule.Rule{
	ID:      "otel/sidecar-services",
	Summary: "Drops the operator's Services of an OpenTelemetryCollector in sidecar mode.",
	Reason: "These Services select four labels that injected Pods do not get, so they never have an endpoint. " +
		"A Service is dropped only if its name, labels and whole selector are those that the operator gives it. " +
		"It is kept if a Pod template carries the four labels, and kept with a warning if a monitor or route refers to it. " +
		"Argo CD prunes a live copy. The rule acts on copies in the input, such as those exported from a cluster: operators before 0.152.0 " +
		"create these Services at run time, where no render can stop them.",
	Upstream: otelUpstream,
	Link:     otelSource + "internal/manifests/collector/collector.go",
	WayOut:   "Delete the Service from the source. To reach the sidecars, write a Service that selects the label sidecar.opentelemetry.io/injected.",
	Phase:    rule.Relate,
	Kinds:    []schema.GroupKind{inventory.Service},
	Reads:    slices.Concat(inventory.WorkloadKinds, routeKinds, prometheus.ServiceMonitorKinds, []schema.GroupKind{kindCollector, kindVMServiceScrape}),
	Run:      dropSidecarService,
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
	pods := otelPodSelector(selector.Get(checks.InstanceLabel).Text()).AsSelectorPreValidated()
	if pass.Objects.PodsByLabel().First(pods, inventory.PossibleNamespaces(pass.Object.LiveNamespace())...) != nil {
		return
	}
	const cause = "%s is a sidecar, and injected Pods lack the labels that this Service selects"
	generatedName := otelServiceName(collector.Name(), pass.Get("metadata", "labels", otelServiceTypeLabel).Text())
	if pass.Object.Name() != generatedName {
		pass.Report(selector, rule.Warning("the Service has no endpoints: "+cause+"; it is kept because the operator's own is named %s", collector.Ref(), generatedName))
	} else if user := cmp.Or(monitorOfCollectorService(pass, pass.Object), routeTo(pass, pass.Object)); user != nil {
		pass.Report(selector, rule.Warning("the Service has no endpoints: "+cause+"; it is kept because %s refers to it", collector.Ref(), user.Ref()))
	} else {
		pass.Drop(rule.Edit{
			Finding: rule.Warning("dropped the Service: "+cause, collector.Ref()),
			Flaw:    rule.Flaw{Cause: fmt.Sprintf("the Service has no endpoints: "+cause, collector.Ref())},
		})
	}
}

func isShapedLikeCollectorService(service *manifest.Object) bool {
	own := service.Get("metadata", "labels").Map()
	if serviceType, _ := own[otelServiceTypeLabel].(string); !slices.Contains(otelServiceTypes, serviceType) || own[checks.ManagedByLabel] != otelManager {
		return false
	}
	selector := service.Get("spec", "selector")
	expected := otelPodSelector(selector.Get(checks.InstanceLabel).Text())
	return selector.Len() == len(expected) && maps.Equal(selector.TextMap(), expected) && service.Get("spec", "type").Text() != "ExternalName"
}

func isSidecar(collector *manifest.Object) bool {
	return collector.Get("spec", "mode").Text() == "sidecar"
}

// sidecarBehind returns the collector that a Service's instance selector names, if that can only be a sidecar.
func sidecarBehind(pass *rule.Pass, service *manifest.Object) *manifest.Object {
	collectors := inventory.Memo(pass.Objects, "collectors by instance", func() map[inventory.Key]*manifest.Object { return collectorsByInstance(pass) })
	instance := service.Get("spec", "selector", checks.InstanceLabel).Text()
	collector := collectors[inventory.Key{Namespace: cmp.Or(service.LiveNamespace(), inventory.EveryNamespace), Name: instance}]
	// A collector with no namespace is matched by the name part, which is all that a very long name leaves.
	_, name, _ := strings.Cut(instance, ".")
	collector = cmp.Or(collector, collectors[inventory.Key{Name: name}])
	if whole := collectors[inventory.Key{Name: instance}]; collector == nil && whole != nil && otelInstance("any", whole.Name()) == instance {
		collector = whole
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
		instance := otelInstance(namespace, o.Name())
		keys := []inventory.Key{{Namespace: namespace, Name: instance}}
		if namespace != "" {
			keys = append(keys, inventory.Key{Namespace: inventory.EveryNamespace, Name: instance})
		}
		for _, key := range keys {
			// Where cut names collide, a collector with Pods of its own wins.
			if rival := collectors[key]; rival == nil || isSidecar(rival) {
				collectors[key] = o
			}
		}
	}
	return collectors
}

// monitorOfCollectorService returns a monitor that may select one of the operator's Services, or nil.
func monitorOfCollectorService(pass *rule.Pass, service *manifest.Object) *manifest.Object {
	return inventory.Memo(pass.Objects, "monitors of collector Services", func() map[*manifest.Object]*manifest.Object {
		services := inventory.NewLabelIndex()
		for _, o := range pass.Objects.OfKind(inventory.Service) {
			if isShapedLikeCollectorService(o) {
				services.Add(o, o.LiveNamespace(), o.Get("metadata", "labels").TextMap())
			}
		}
		monitors, asked := map[*manifest.Object]*manifest.Object{}, map[[2]string]bool{}
		for _, kind := range append(slices.Clip(prometheus.ServiceMonitorKinds), kindVMServiceScrape) {
			for _, monitor := range pass.Objects.OfKind(kind) {
				selector, err := inventory.LabelSelectorAt(monitor.Get("spec", "selector"))
				if err != nil || !monitor.Get("spec", "selector").IsSet() {
					continue
				}
				for _, namespace := range inventory.PossibleNamespaces(prometheus.TargetNamespaces(pass, monitor)...) {
					if query := [2]string{namespace, selector.String()}; !asked[query] {
						asked[query] = true
						for match := range services.Matching(selector, namespace) {
							monitors[match.Object] = cmp.Or(monitors[match.Object], monitor)
						}
					}
				}
			}
		}
		return monitors
	})[service]
}
