package otel

import (
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

const injectAnnotation = "sidecar.opentelemetry.io/inject"

var sidecarInjection = &rule.Rule{
	ID:      "otel/sidecar-injection",
	Summary: "Warns of a sidecar.opentelemetry.io/inject annotation that finds no sidecar.",
	Reason: `If the annotation names a collector in another mode, or is "true" where the namespace has several sidecars, the operator ` +
		"only logs it, and the Pod starts without one. It is never read from a workload's own metadata, only from its Pod template's. " +
		"Collectors outside the input are not reported.",
	Upstream: upstream,
	Link:     source + "pkg/sidecar/podmutator.go",
	WayOut:   "Name a collector whose mode is sidecar, in the annotations of the Pod template.",
	Phase:    rule.Judge,
	Kinds:    append(slices.Clip(inventory.WorkloadKinds), inventory.Namespace),
	Reads:    []schema.GroupKind{kindCollector, inventory.Namespace},
	Run:      checkSidecarInjection,
}

func checkSidecarInjection(pass *rule.Pass) {
	own := pass.Object.Annotation(injectAnnotation)
	if own == "" && len(pass.Objects.OfKind(kindCollector)) == 0 {
		return
	}
	if inventory.IsWorkload(pass.Object) {
		checkWorkloadInjection(pass)
	} else if own != "" {
		checkInjectedCollector(pass, pass.Get("metadata", "annotations", injectAnnotation), pass.Object.Name())
	}
}

func checkWorkloadInjection(pass *rule.Pass) {
	pod := inventory.PodTemplateOf(pass.Object)
	annotation := pod.Get("metadata", "annotations", injectAnnotation)
	namespace := pass.Objects.LookUpAnywhere(inventory.Namespace, pass.Object.LiveNamespace())
	namespaceAsks := namespace != nil && asksForInjection(namespace)
	switch {
	case slices.Contains(checks.Texts(pod.Select("spec.containers[].name", "spec.initContainers[].name")), "otc-container"):
		// The sidecar is there already.
	case !annotation.IsSet() && !namespaceAsks && asksForInjection(pass.Object):
		pass.Report(pass.Get("metadata", "annotations", injectAnnotation),
			rule.Warning("the operator reads this annotation from Pods, and the Pod template does not have it, so Pods start with no sidecar"))
	case strings.EqualFold(annotation.Text(), "true") && namespaceAsks:
		// The Namespace's value wins, and is checked on the Namespace.
	default:
		checkInjectedCollector(pass, annotation, pass.Object.LiveNamespace())
	}
}

func asksForInjection(o *manifest.Object) bool {
	value := o.Annotation(injectAnnotation)
	return value != "" && !strings.EqualFold(value, "false")
}

func checkInjectedCollector(pass *rule.Pass, annotation manifest.Field, namespace string) {
	name := annotation.Text()
	if strings.EqualFold(name, "true") {
		byNamespace := inventory.Memo(pass.Objects, "sidecars by namespace", func() map[string][]string { return sidecarsByNamespace(pass) })
		if sidecars := byNamespace[namespace]; len(sidecars) > 1 {
			pass.Report(annotation, rule.Warning(`"true" cannot choose between the sidecars %s, so Pods start with none`, rule.InWords(sidecars)))
		}
		return
	}
	if before, after, qualified := strings.Cut(name, "/"); qualified {
		namespace, name = before, after
	}
	if collector := pass.Objects.LookUp(kindCollector, namespace, name); collector != nil && !isSidecar(collector) {
		pass.Report(annotation, rule.Warning("%s has the mode %s, so Pods start with no sidecar", collector.Ref(), modeOf(collector)))
	}
}

func sidecarsByNamespace(pass *rule.Pass) map[string][]string {
	sidecars := map[string][]string{}
	for _, o := range pass.Objects.OfKind(kindCollector) {
		if key := inventory.KeyOf(o); isSidecar(o) && pass.Objects.LookUp(kindCollector, key.Namespace, key.Name) == o {
			sidecars[key.Namespace] = append(sidecars[key.Namespace], key.Name)
		}
	}
	return sidecars
}

var oldOperator = &rule.Rule{
	ID:      "otel/operator-version",
	Summary: "Warns of a sidecar collector whose operator, in the same input, creates useless Services for it.",
	Reason: "Before 0.152.0 the operator creates up to four Services for a sidecar, and none ever has an endpoint. It does so at run " +
		"time, where no render can stop it. A policy that denies them makes every reconcile fail.",
	Upstream: upstream,
	Link:     source + "internal/manifests/collector/collector.go",
	WayOut:   "Upgrade the operator to 0.152.0 or later, which also deletes the Services that it made.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{kindCollector},
	Reads:    []schema.GroupKind{inventory.Deployment},
	Run: func(pass *rule.Pass) {
		if !isSidecar(pass.Object) || pass.Get("spec", "managementState").Text() == "unmanaged" {
			return
		}
		operator := inventory.Memo(pass.Objects, "newest operator", func() operatorRelease { return newestOperator(pass) })
		if operator.version != nil && operator.version.LessThan(version.MajorMinor(0, 152)) {
			pass.Report(pass.Get("spec", "mode"), rule.Warning("%s runs operator %s, "+
				"and operators before 0.152.0 create Services with no endpoints for a sidecar", operator.deployment.Ref(), operator.version))
		}
	},
}

type operatorRelease struct {
	deployment *manifest.Object
	version    *version.Version
}

func newestOperator(pass *rule.Pass) operatorRelease {
	var newest operatorRelease
	for _, deployment := range pass.Objects.OfKind(inventory.Deployment) {
		for _, image := range inventory.PodTemplateOf(deployment).Select("spec.containers[].image") {
			tagged, _, _ := strings.Cut(image.Text(), "@")
			name, tag, _ := strings.Cut(path.Base(tagged), ":")
			if name != operatorName {
				continue
			}
			if release, err := version.ParseGeneric(tag); err == nil && (newest.version == nil || newest.version.LessThan(release)) {
				newest = operatorRelease{deployment, release}
			}
		}
	}
	return newest
}
