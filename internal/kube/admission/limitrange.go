package admission

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"

	"github.com/preadmit/preadmit/internal/manifest"
)

// limitRangerAnnotation is where the plugin says what it has set.
const limitRangerAnnotation = "kubernetes.io/limit-ranger"

func (r *review) limitRanges() []guard[*corev1.LimitRange] {
	return inOrder(r, r.chain.limitRanges.in(r.Namespace, r.Destination))
}

func inOrder[T any](r *review, items []T) []T {
	if r.assumed.isReversed {
		items = slices.Clone(items)
		slices.Reverse(items)
	}
	return items
}

func (r *review) setLimitDefaults(pod *core.Pod) {
	for _, limits := range r.limitRanges() {
		before := pod.Annotations[limitRangerAnnotation]
		_ = limitranger.PodMutateLimitFunc(limits.value, pod) // It never fails.
		if pod.Annotations[limitRangerAnnotation] != before {
			r.lastMutator = Finding{Plugin: LimitRange, Message: "with the defaults of LimitRange " + limits.name}
		}
	}
}

// checkLimitRanges asks the plugin about one bound and one container at a time, since its messages name no field.
func (r *review) checkLimitRanges() {
	for _, limits := range r.limitRanges() {
		for _, b := range boundsOf(limits.value) {
			refuse := func(path manifest.Path, err error) {
				if err != nil {
					r.refuse(LimitRange, path, "LimitRange %s: %s", limits.name, strings.ReplaceAll(err.Error(), ".  No ", ", and no "))
				}
			}
			pod, isPod := r.object.(*core.Pod)
			switch claim, isClaim := r.object.(*core.PersistentVolumeClaim); {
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
				bounds = append(bounds, bound{&corev1.LimitRange{Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{alone}}}, field, string(name)})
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
