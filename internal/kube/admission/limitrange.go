package admission

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"

	"github.com/preadmit/preadmit/internal/manifest"
)

// LimitRange is the plugin LimitRanger.
const LimitRange Plugin = "LimitRanger"

// limitRangerAnnotation is where the plugin says what it has set.
const limitRangerAnnotation = "kubernetes.io/limit-ranger"

var limitRangeKind = schema.GroupKind{Kind: "LimitRange"}

type limitRanger struct {
	ranges namespaced[*corev1.LimitRange]
}

func loadLimitRanger(c *Chain) step {
	s := limitRanger{byNamespace(load[corev1.LimitRange](c, limitRangeKind))}
	for namespace := range s.ranges {
		c.isInUse = true
		c.dependsOnOrder = c.dependsOnOrder || len(s.ranges.in(namespace, namespace)) > 1
	}
	return s
}

func (s limitRanger) rangesFor(r *review) []entry[*corev1.LimitRange] {
	return inOrder(r, s.ranges.in(r.Namespace, r.Destination))
}

func (s limitRanger) mayApply(r *review) bool {
	return (r.makesPods() || r.Kind == claimKind) && len(s.rangesFor(r)) > 0
}

func (s limitRanger) mutate(_ context.Context, r *review) {
	pod, isPod := r.object.(*core.Pod)
	if !isPod {
		return
	}
	for _, limits := range s.rangesFor(r) {
		before := pod.Annotations[limitRangerAnnotation]
		_ = limitranger.PodMutateLimitFunc(limits.value, pod) // It never fails.
		if pod.Annotations[limitRangerAnnotation] != before {
			r.lastChange = change{plugin: LimitRange, description: "with the defaults of LimitRange " + limits.name}
		}
	}
}

// validate asks the server's plugin about one bound and one container at a time, since its messages name no field.
func (s limitRanger) validate(_ context.Context, r *review) {
	for _, limits := range s.rangesFor(r) {
		for _, b := range boundsOf(limits.value) {
			b.check(r, limits.name)
		}
	}
}

func (b bound) check(r *review, rangeName string) {
	refuse := func(path manifest.Path, err error) {
		if err != nil {
			r.refuse(LimitRange, path, "LimitRange %s: %s", rangeName, strings.ReplaceAll(err.Error(), ".  No ", ", and no "))
		}
	}
	pod, isPod := r.object.(*core.Pod)
	claim, isClaim := r.object.(*core.PersistentVolumeClaim)
	switch {
	case isClaim:
		refuse(manifest.Keys("spec", "resources", "requests", b.resource), limitranger.PersistentVolumeClaimValidateLimitFunc(b.alone, claim))
	case !isPod || r.old != nil:
	case b.alone.Spec.Limits[0].Type != corev1.LimitTypeContainer:
		refuse(manifest.Keys("spec", "containers"), limitranger.PodValidateLimitFunc(b.alone, pod))
	default:
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			alone := &core.Pod{Spec: core.PodSpec{Containers: []core.Container{container}}}
			refuse(r.inContainer(container.Name, "resources", b.field, b.resource), limitranger.PodValidateLimitFunc(b.alone, alone))
		}
	}
}

// bound is one minimum, maximum or ratio, as a LimitRange of its own.
type bound struct {
	alone           *corev1.LimitRange
	field, resource string
}

func boundsOf(limits *corev1.LimitRange) []bound {
	var bounds []bound
	for _, item := range limits.Spec.Limits {
		add := func(field string, list corev1.ResourceList, with func(corev1.ResourceList) corev1.LimitRangeItem) {
			for _, name := range slices.Sorted(maps.Keys(list)) {
				alone := with(corev1.ResourceList{name: list[name].DeepCopy()})
				alone.Type = item.Type
				spec := corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{alone}}
				bounds = append(bounds, bound{&corev1.LimitRange{Spec: spec}, field, string(name)})
			}
		}
		add("requests", item.Min, func(one corev1.ResourceList) corev1.LimitRangeItem { return corev1.LimitRangeItem{Min: one} })
		add("limits", item.Max, func(one corev1.ResourceList) corev1.LimitRangeItem { return corev1.LimitRangeItem{Max: one} })
		add("limits", item.MaxLimitRequestRatio, func(one corev1.ResourceList) corev1.LimitRangeItem {
			return corev1.LimitRangeItem{MaxLimitRequestRatio: one}
		})
	}
	return bounds
}
