package rules

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/preadmit/preadmit/internal/manifest"
)

const injectAnnotation = "sidecar.opentelemetry.io/inject"

var sidecarInjection = &Rule{
	ID:      "otel/sidecar-injection",
	Summary: "Warns of a sidecar.opentelemetry.io/inject annotation that finds no sidecar.",
	Reason: `When the annotation names a collector in another mode, or is "true" where the namespace has several sidecars, the operator logs it and lets the Pod start without one. ` +
		"On a workload's own metadata, and not its Pod template's, the annotation is never read. Collectors outside the input are not reported.",
	Upstream: otelUpstream,
	WayOut:   "Name a collector whose mode is sidecar, in the annotations of the Pod template.",
	related:  true,
	apply:    checkSidecarInjection,
}

func checkSidecarInjection(c *Context) {
	own := c.Object.Annotation(injectAnnotation)
	if own == "" && len(c.Index.OfKind(kindCollector)) == 0 {
		return
	}
	if c.Object.Kind().GroupKind() == kindNamespace && own != "" {
		c.checkInjectedCollector(c.Get("metadata", "annotations", injectAnnotation), c.Object.Name())
	}
	if !isWorkload(c.Object) {
		return
	}
	pod, namespace := podTemplateOf(c.Object), c.NamespaceOf(c.Object)
	annotation := pod.Get("metadata", "annotations", injectAnnotation)
	inherited := ""
	if rendered := c.lookUpAnywhere(kindNamespace, namespace); rendered != nil && !strings.EqualFold(rendered.Annotation(injectAnnotation), "false") {
		inherited = rendered.Annotation(injectAnnotation)
	}
	switch {
	case slices.ContainsFunc(fieldsAt(pod, "spec.containers[].name", "spec.initContainers[].name"), func(name manifest.Field) bool { return name.Text() == "otc-container" }):
	case !annotation.IsSet() && inherited == "" && own != "" && !strings.EqualFold(own, "false"):
		c.Report(c.Get("metadata", "annotations", injectAnnotation), Warning("the operator reads this annotation from Pods, and the Pod template does not have it, so Pods start with no sidecar"))
	case strings.EqualFold(annotation.Text(), "true") && inherited != "":
		// The Namespace's value counts, and is checked there.
	default:
		c.checkInjectedCollector(annotation, namespace)
	}
}

func (c *Context) checkInjectedCollector(annotation manifest.Field, namespace string) {
	name := annotation.Text()
	if strings.EqualFold(name, "true") {
		if sidecars := memo(c.Index, "sidecars by namespace", c.sidecarsByNamespace)[namespace]; len(sidecars) > 1 {
			c.Report(annotation, Warning(`"true" cannot choose between the sidecars %s, so Pods start with none`, inWords(sidecars)))
		}
		return
	}
	if before, after, qualified := strings.Cut(name, "/"); qualified {
		namespace, name = before, after
	}
	if collector := c.lookUp(kindCollector, namespace, name); collector != nil && !isSidecar(collector) {
		c.Report(annotation, Warning("%s has the mode %s, so Pods start with no sidecar", collector.Ref(), cmp.Or(collector.Get("spec", "mode").Text(), "deployment")))
	}
}

func (c *Context) sidecarsByNamespace() map[string][]string {
	sidecars := map[string][]string{}
	for _, o := range c.Index.OfKind(kindCollector) {
		if key := c.keyOf(o); isSidecar(o) && c.lookUp(kindCollector, key.namespace, key.name) == o {
			sidecars[key.namespace] = append(sidecars[key.namespace], key.name)
		}
	}
	return sidecars
}

var oldOperator = &Rule{
	ID:      "otel/operator-version",
	Summary: "Warns of a sidecar collector whose operator, in the same input, creates useless Services for it.",
	Reason: "Before 0.152.0 the operator creates up to four Services for a sidecar, and none ever has an endpoint. It does so at run time, where no render can stop it. " +
		"A policy that denies them makes every reconcile fail.",
	Upstream: otelUpstream,
	WayOut:   "Upgrade the operator to 0.152.0 or later, which also deletes the Services that it made.",
	kinds:    []schema.GroupKind{kindCollector},
	related:  true,
	apply: func(c *Context) {
		if !isSidecar(c.Object) || c.Get("spec", "managementState").Text() == "unmanaged" {
			return
		}
		operator := memo(c.Index, "newest operator", c.newestOtelOperator)
		if operator.version != nil && operator.version.LessThan(version.MajorMinor(0, 152)) {
			c.Report(c.Get("spec", "mode"), Warning("%s runs operator %s, and operators before 0.152.0 create Services with no endpoints for a sidecar", operator.deployment.Ref(), operator.version))
		}
	},
}

type otelOperator struct {
	deployment *manifest.Object
	version    *version.Version
}

func (c *Context) newestOtelOperator() otelOperator {
	var newest otelOperator
	for _, deployment := range c.Index.OfKind(kindDeployment) {
		for _, image := range fieldsAt(podTemplateOf(deployment), "spec.containers[].image") {
			tagged, _, _ := strings.Cut(image.Text(), "@")
			name, tag, _ := strings.Cut(path.Base(tagged), ":")
			if name != otelManager {
				continue
			}
			if tagged, err := version.ParseGeneric(tag); err == nil && (newest.version == nil || newest.version.LessThan(tagged)) {
				newest = otelOperator{deployment, tagged}
			}
		}
	}
	return newest
}
