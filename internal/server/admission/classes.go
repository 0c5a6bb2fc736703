package admission

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/networking"
	schedulinghelpers "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	"k8s.io/kubernetes/plugin/pkg/admission/runtimeclass"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/suggest"
)

// classes is the cluster-scoped objects that Pods, claims and Ingresses name.
type classes struct {
	priority                       map[string]*schedulingv1.PriorityClass
	defaultPriority                *schedulingv1.PriorityClass
	runtime                        cache.Indexer
	admitRuntime, validateRuntime  pluginStep
	defaultStorage, defaultIngress string
	// guardPods says that some class of Pods is known to exist, or known not to.
	guardPods bool
}

type pluginStep func(context.Context, admission.Attributes, admission.ObjectInterfaces) error

func loadClasses(c *Chain) classes {
	all := classes{priority: map[string]*schedulingv1.PriorityClass{}, runtime: cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)}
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
		_ = all.runtime.Add(class.value) // It fails only for an object with no metadata.
		all.guardPods = true
	}
	plugin := runtimeclass.NewRuntimeClass()
	plugin.SetExternalKubeInformerFactory(runtimeClassFactory{classes: all.runtime})
	all.admitRuntime, all.validateRuntime = plugin.Admit, plugin.Validate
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

// setPriority does the work of the Priority plugin, whose type would make the linker keep 10 MB of client-go.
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

// hasKnownRuntime must hold before the plugin is asked, which would look for another class in a cluster.
func (r *review) hasKnownRuntime(pod *core.Pod) bool {
	return pod.Spec.RuntimeClassName == nil || slices.Contains(r.chain.classes.runtime.ListKeys(), *pod.Spec.RuntimeClassName)
}

func (r *review) setRuntimeClass(pod *core.Pod) {
	if !r.hasKnownRuntime(pod) {
		r.refuseMissing(RuntimeClass, runtimeClassKind, "runtimeClassName", *pod.Spec.RuntimeClassName, r.chain.classes.runtime.ListKeys())
		return
	}
	r.askRuntimeClass(r.chain.classes.admitRuntime)
	pod.Spec.NodeSelector = maps.Clone(pod.Spec.NodeSelector) // It may be the class's own, which a second turn would write to.
}

func (r *review) checkOverhead() {
	pod, isPod := r.object.(*core.Pod)
	if isPod && r.old == nil && r.hasKnownRuntime(pod) && !slices.ContainsFunc(r.findings, func(f Finding) bool { return f.Plugin == RuntimeClass }) {
		r.askRuntimeClass(r.chain.classes.validateRuntime)
	}
}

func (r *review) askRuntimeClass(ask pluginStep) {
	if err := ask(context.Background(), r.attributes(), nil); err != nil {
		field := "overhead"
		if strings.Contains(err.Error(), "nodeSelector") {
			field = "nodeSelector"
		}
		r.refuse(RuntimeClass, manifest.Keys("spec", field), "%s", strings.TrimPrefix(reasonOf(err), "pod rejected: "))
	}
}
