package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

var sidecarServices = &Rule{
	ID:      "otel/sidecar-services",
	Summary: "Drops the operator's Services of an OpenTelemetryCollector in sidecar mode.",
	Reason: "These Services select four labels that injected Pods do not get, so they never have an endpoint. " +
		"A Service is dropped only if its name, labels and whole selector are those that the operator gives it. " +
		"It is kept if a Pod template carries the four labels, and kept with a warning if a monitor or route refers to it. " +
		"Argo CD prunes a live copy. The rule acts on copies in the input, such as those exported from a cluster: operators before 0.152.0 " +
		"create these Services at run time, where no render can stop them.",
	Upstream: otelUpstream,
	WayOut:   "Delete the Service from the source. To reach the sidecars, write a Service that selects the label sidecar.opentelemetry.io/injected.",
	kinds:    []schema.GroupKind{kindService},
	related:  true,
	apply:    dropSidecarService,
}

func dropSidecarService(c *Context) {
	if !isShapedLikeCollectorService(c.Object) {
		return
	}
	collector := c.sidecarBehind(c.Object)
	if collector == nil || c.rule.isDisabledOn(collector) {
		return
	}
	selector := c.Get("spec", "selector")
	pods := otelPodSelector(selector.Get(appInstanceLabel).Text()).AsSelectorPreValidated()
	if c.podsByLabel().first(pods, possibleNamespaces(c.NamespaceOf(c.Object))...) != nil {
		return
	}
	const cause = "%s is a sidecar, and injected Pods lack the labels that this Service selects"
	generatedName := otelServiceName(collector.Name(), c.Get("metadata", "labels", otelServiceTypeLabel).Text())
	if c.Object.Name() != generatedName {
		c.Report(selector, Warning("the Service has no endpoints: "+cause+"; it is kept because the operator's own is named %s", collector.Ref(), generatedName))
	} else if user := cmp.Or(c.monitorOfCollectorService(c.Object), c.routeTo(c.Object)); user != nil {
		c.Report(selector, Warning("the Service has no endpoints: "+cause+"; it is kept because %s refers to it", collector.Ref(), user.Ref()))
	} else {
		c.Drop(Warning("dropped the Service: "+cause, collector.Ref()))
	}
}

func isShapedLikeCollectorService(service *manifest.Object) bool {
	own := service.Get("metadata", "labels").Map()
	if serviceType, _ := own[otelServiceTypeLabel].(string); !slices.Contains(otelServiceTypes, serviceType) || own[appManagedByLabel] != otelManager {
		return false
	}
	selector := service.Get("spec", "selector")
	expected := otelPodSelector(selector.Get(appInstanceLabel).Text())
	return selector.Len() == len(expected) && maps.Equal(selector.TextMap(), expected) && service.Get("spec", "type").Text() != "ExternalName"
}

func isSidecar(collector *manifest.Object) bool {
	return collector.Get("spec", "mode").Text() == "sidecar"
}

// sidecarBehind returns the collector that a Service's instance selector names, if that can only be a sidecar.
func (c *Context) sidecarBehind(service *manifest.Object) *manifest.Object {
	collectors := memo(c.Index, "collectors by instance", c.collectorsByInstance)
	instance := service.Get("spec", "selector", appInstanceLabel).Text()
	collector := collectors[objectKey{cmp.Or(c.NamespaceOf(service), everyNamespace), instance}]
	// A collector with no namespace is matched by the name part, which is all that a very long name leaves.
	_, name, _ := strings.Cut(instance, ".")
	collector = cmp.Or(collector, collectors[objectKey{name: name}])
	if whole := collectors[objectKey{name: instance}]; collector == nil && whole != nil && otelInstance("any", whole.Name()) == instance {
		collector = whole
	}
	if collector == nil || !isSidecar(collector) {
		return nil
	}
	return collector
}

func (c *Context) collectorsByInstance() map[objectKey]*manifest.Object {
	collectors := map[objectKey]*manifest.Object{}
	for _, o := range c.Index.OfKind(kindCollector) {
		namespace := c.NamespaceOf(o)
		instance := otelInstance(namespace, o.Name())
		keys := []objectKey{{namespace, instance}}
		if namespace != "" {
			keys = append(keys, objectKey{everyNamespace, instance})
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
func (c *Context) monitorOfCollectorService(service *manifest.Object) *manifest.Object {
	return memo(c.Index, "monitors of collector Services", func() map[*manifest.Object]*manifest.Object {
		services := newLabelIndex()
		for _, o := range c.Index.OfKind(kindService) {
			if isShapedLikeCollectorService(o) {
				services.add(o, c.NamespaceOf(o), o.Get("metadata", "labels").TextMap())
			}
		}
		monitors, asked := map[*manifest.Object]*manifest.Object{}, map[labelQuery]bool{}
		for _, kind := range append(slices.Clip(serviceMonitorKinds), schema.GroupKind{Group: "operator.victoriametrics.com", Kind: "VMServiceScrape"}) {
			for _, monitor := range c.Index.OfKind(kind) {
				selector, err := labelSelectorAt(monitor.Get("spec", "selector"))
				if err != nil || !monitor.Get("spec", "selector").IsSet() {
					continue
				}
				for _, namespace := range possibleNamespaces(c.targetNamespaces(monitor)...) {
					if query := (labelQuery{namespace, selector.String()}); !asked[query] {
						asked[query] = true
						for match := range services.matching(selector, namespace) {
							monitors[match.object] = cmp.Or(monitors[match.object], monitor)
						}
					}
				}
			}
		}
		return monitors
	})[service]
}
