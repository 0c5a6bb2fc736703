package admission

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/networking"
	"k8s.io/kubernetes/pkg/apis/node"
	schedulinghelpers "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	tolerationutil "k8s.io/kubernetes/pkg/util/tolerations"

	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

// classes is the cluster-scoped objects that Pods, claims and Ingresses name. Their plugins are followed here and
// not called: those take an informer factory, for which the linker would keep 10 MB of client-go.
type classes struct {
	priority                       map[string]*schedulingv1.PriorityClass
	defaultPriority                *schedulingv1.PriorityClass
	runtime                        map[string]*nodev1.RuntimeClass
	defaultStorage, defaultIngress string
	// guardPods says that some class of Pods is known to exist, or known not to.
	guardPods bool
}

func loadClasses(c *Chain) classes {
	all := classes{priority: map[string]*schedulingv1.PriorityClass{}, runtime: map[string]*nodev1.RuntimeClass{}}
	all.guardPods = c.isWhole(priorityClassKind) || c.isWhole(runtimeClassKind)
	for _, class := range schedulinghelpers.SystemPriorityClasses() {
		all.priority[class.Name] = class
	}
	for _, class := range load[schedulingv1.PriorityClass](c, priorityClassKind) {
		all.priority[class.name], all.guardPods = class.value, true
		if class.value.GlobalDefault && (all.defaultPriority == nil || class.value.Value < all.defaultPriority.Value) {
			all.defaultPriority = class.value
		}
	}
	for _, class := range load[nodev1.RuntimeClass](c, runtimeClassKind) {
		all.runtime[class.name], all.guardPods = class.value, true
	}
	for _, class := range load[storagev1.StorageClass](c, storageClassKind) {
		if marks := class.value.Annotations; marks["storageclass.kubernetes.io/is-default-class"] == "true" || marks["storageclass.beta.kubernetes.io/is-default-class"] == "true" {
			all.defaultStorage = class.name
		}
	}
	for _, class := range load[networkingv1.IngressClass](c, ingressClassKind) {
		if class.value.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true" {
			all.defaultIngress = class.name
		}
	}
	return all
}

func (c *Chain) isWhole(kind schema.GroupKind) bool { return c.guards.Cluster.Held.IsWhole(kind) }

// DefaultStorageClass returns the class that a new claim gets if it names none, or "".
func (c *Chain) DefaultStorageClass() string { return c.classes.defaultStorage }

// setDefault does the work of the plugins DefaultStorageClass and DefaultIngressClass, for policies and quotas to see.
func (c classes) setDefault(object runtime.Object) {
	switch typed := object.(type) {
	case *core.PersistentVolumeClaim:
		if _, isAnnotated := typed.Annotations[corev1.BetaStorageClassAnnotation]; typed.Spec.StorageClassName == nil && !isAnnotated && c.defaultStorage != "" {
			typed.Spec.StorageClassName = new(c.defaultStorage)
		}
	case *networking.Ingress:
		if _, isAnnotated := typed.Annotations["kubernetes.io/ingress.class"]; typed.Spec.IngressClassName == nil && !isAnnotated && c.defaultIngress != "" {
			typed.Spec.IngressClassName = new(c.defaultIngress)
		}
	}
}

func (r *review) setPriority(pod *core.Pod) {
	known, spec := r.chain.classes, &pod.Spec
	class := known.priority[spec.PriorityClassName]
	switch {
	case class != nil:
	case spec.PriorityClassName != "":
		r.refuseMissing(Priority, priorityClassKind, "priorityClassName", spec.PriorityClassName, slices.Collect(maps.Keys(known.priority)))
		return
	case known.defaultPriority == nil && !r.chain.isWhole(priorityClassKind) && (spec.Priority != nil || spec.PreemptionPolicy != nil):
		return // They may be those of a default class that is not known.
	default:
		class = cmp.Or(known.defaultPriority, &schedulingv1.PriorityClass{})
	}
	source := "a Pod with no PriorityClass"
	if class.Name != "" {
		source = "PriorityClass " + class.Name
	}
	preemption := core.PreemptionPolicy(*cmp.Or(class.PreemptionPolicy, new(corev1.PreemptLowerPriority)))
	if spec.Priority != nil && *spec.Priority != class.Value {
		r.refuse(Priority, manifest.Keys("spec", "priority"), "the priority %d is not the %d of %s", *spec.Priority, class.Value, source)
	}
	if spec.PreemptionPolicy != nil && *spec.PreemptionPolicy != preemption {
		r.refuse(Priority, manifest.Keys("spec", "preemptionPolicy"), "the preemptionPolicy %s is not the %s of %s", *spec.PreemptionPolicy, preemption, source)
	}
	spec.PriorityClassName, spec.Priority, spec.PreemptionPolicy = class.Name, new(class.Value), &preemption
}

// refuseMissing says nothing unless a snapshot shows that there is no such class.
func (r *review) refuseMissing(plugin Plugin, kind schema.GroupKind, field, name string, known []string) {
	if r.chain.isWhole(kind) {
		r.add(Finding{Plugin: plugin, Path: manifest.Keys("spec", field), OfAbsence: true, Message: "the cluster has no " + kind.Kind + " " + name + suggest.Hint(name, known)})
	}
}

func (r *review) setRuntimeClass(pod *core.Pod) {
	spec := &pod.Spec
	if spec.RuntimeClassName == nil {
		return
	}
	stated := r.chain.classes.runtime[*spec.RuntimeClassName]
	var class node.RuntimeClass
	if stated == nil || legacyscheme.Scheme.Convert(stated.DeepCopy(), &class, nil) != nil {
		r.refuseMissing(RuntimeClass, runtimeClassKind, "runtimeClassName", *spec.RuntimeClassName, slices.Collect(maps.Keys(r.chain.classes.runtime)))
		return
	}
	if class.Overhead != nil && len(spec.Overhead) == 0 {
		spec.Overhead = class.Overhead.PodFixed
	}
	if class.Scheduling == nil {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(class.Scheduling.NodeSelector)) {
		wanted := class.Scheduling.NodeSelector[key]
		if own, isSet := spec.NodeSelector[key]; isSet && own != wanted {
			r.refuse(RuntimeClass, manifest.Keys("spec", "nodeSelector", key), "%q conflicts with the %q of RuntimeClass %s", own, wanted, class.Name)
		}
	}
	spec.NodeSelector = labels.Merge(spec.NodeSelector, class.Scheduling.NodeSelector)
	spec.Tolerations = tolerationutil.MergeTolerations(spec.Tolerations, class.Scheduling.Tolerations)
}

func (r *review) checkOverhead() {
	pod, isPod := r.object.(*core.Pod)
	if !isPod || r.old != nil || len(pod.Spec.Overhead) == 0 {
		return
	}
	allowed := core.ResourceList{}
	if name := pod.Spec.RuntimeClassName; name != nil {
		class := r.chain.classes.runtime[*name]
		if class == nil {
			return
		}
		for resource, amount := range cmp.Or(class.Overhead, &nodev1.Overhead{}).PodFixed {
			allowed[core.ResourceName(resource)] = amount.DeepCopy()
		}
	}
	if !equality.Semantic.DeepEqual(pod.Spec.Overhead, allowed) {
		r.refuse(RuntimeClass, manifest.Keys("spec", "overhead"), "the overhead is not that of the Pod's RuntimeClass")
	}
}
