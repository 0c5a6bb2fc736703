package admission

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/networking"
	schedulinghelpers "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"
	"k8s.io/kubernetes/plugin/pkg/admission/runtimeclass"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/suggest"
)

// classes is the cluster-scoped objects that Pods, claims and Ingresses name.
type classes struct {
	priority, runtime              classNames
	defaultStorage, defaultIngress string
	plugins                        func() classPlugins
}

type classNames struct {
	names []string
	// isWhole says that there are no others.
	isWhole bool
}

type classPlugins struct {
	priority *priority.Plugin
	runtime  *runtimeclass.RuntimeClass
}

func loadClasses(c *Chain) classes {
	held := c.guards.Cluster.Held
	all := classes{priority: classNames{isWhole: held.IsWhole(priorityClassKind)}, runtime: classNames{isWhole: held.IsWhole(runtimeClassKind)}}
	priorities, runtimes := load[schedulingv1.PriorityClass](c, priorityClassKind), load[nodev1.RuntimeClass](c, runtimeClassKind)
	for _, class := range priorities {
		all.priority.names = append(all.priority.names, class.name)
	}
	for _, class := range runtimes {
		all.runtime.names = append(all.runtime.names, class.name)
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
	all.plugins = sync.OnceValue(func() classPlugins { return newClassPlugins(priorities, runtimes) })
	return all
}

func newClassPlugins(priorities []guard[*schedulingv1.PriorityClass], runtimes []guard[*nodev1.RuntimeClass]) classPlugins {
	factory := classListers{priorities: cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil), runtimes: cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)}
	plugins := classPlugins{priority.NewPlugin(), runtimeclass.NewRuntimeClass()}
	plugins.priority.SetExternalKubeInformerFactory(factory)
	plugins.runtime.SetExternalKubeInformerFactory(factory)
	// Adding fails only for an object with no metadata.
	for _, class := range schedulinghelpers.SystemPriorityClasses() {
		class = class.DeepCopy()
		schedulinghelpers.SetObjectDefaults_PriorityClass(class)
		_ = factory.priorities.Add(class)
	}
	for _, class := range priorities {
		_ = factory.priorities.Add(class.value)
	}
	for _, class := range runtimes {
		_ = factory.runtimes.Add(class.value)
	}
	return plugins
}

func (c classes) guardPods() bool {
	return c.priority.isWhole || c.runtime.isWhole || len(c.priority.names)+len(c.runtime.names) > 0
}

// setDefault does the work of the plugins DefaultStorageClass and DefaultIngressClass, for policies and quotas to see.
func (c classes) setDefault(object runtime.Object) {
	switch typed := object.(type) {
	case *core.PersistentVolumeClaim:
		if _, isAnnotated := typed.Annotations[corev1.BetaStorageClassAnnotation]; typed.Spec.StorageClassName == nil && !isAnnotated && c.defaultStorage != "" {
			typed.Spec.StorageClassName = &c.defaultStorage
		}
	case *networking.Ingress:
		if _, isAnnotated := typed.Annotations["kubernetes.io/ingress.class"]; typed.Spec.IngressClassName == nil && !isAnnotated && c.defaultIngress != "" {
			typed.Spec.IngressClassName = &c.defaultIngress
		}
	}
}

func (r *review) setPriority(pod *core.Pod) {
	known, name := r.chain.classes.priority, pod.Spec.PriorityClassName
	isSystem := slices.ContainsFunc(schedulinghelpers.SystemPriorityClasses(), func(class *schedulingv1.PriorityClass) bool { return class.Name == name })
	switch {
	case name != "" && !isSystem && !slices.Contains(known.names, name):
		r.refuseMissing(Priority, known, "PriorityClass", "priorityClassName", name)
		return
	case name == "" && !known.isWhole && (pod.Spec.Priority != nil || pod.Spec.PreemptionPolicy != nil):
		return // They may be those of a default class that is not known.
	}
	if err := r.chain.classes.plugins().priority.Admit(context.Background(), r.attributes(), nil); err != nil {
		r.refuse(Priority, fieldNamedIn(err, "PreemptionPolicy", "preemptionPolicy", "priority"), "%s", reasonOf(err))
	}
}

// refuseMissing says nothing unless a snapshot shows that there is no such class.
func (r *review) refuseMissing(plugin Plugin, known classNames, kind, field, name string) {
	if known.isWhole {
		r.add(Finding{Plugin: plugin, Path: manifest.Keys("spec", field), OfAbsence: true, Message: "the cluster has no " + kind + " " + name + suggest.Hint(name, known.names)})
	}
}

func (r *review) setRuntimeClass(pod *core.Pod) {
	known, name := r.chain.classes.runtime, pod.Spec.RuntimeClassName
	switch {
	case name == nil:
	case !slices.Contains(known.names, *name):
		r.refuseMissing(RuntimeClass, known, "RuntimeClass", "runtimeClassName", *name)
	default:
		r.askRuntimeClass(r.chain.classes.plugins().runtime.Admit)
		pod.Spec.NodeSelector = maps.Clone(pod.Spec.NodeSelector) // It may be the class's own, which a second turn would write to.
	}
}

func (r *review) checkOverhead() {
	pod, isPod := r.object.(*core.Pod)
	if !isPod || r.old != nil || slices.ContainsFunc(r.findings, func(f Finding) bool { return f.Plugin == RuntimeClass }) {
		return
	}
	if name := pod.Spec.RuntimeClassName; name == nil || slices.Contains(r.chain.classes.runtime.names, *name) {
		r.askRuntimeClass(r.chain.classes.plugins().runtime.Validate)
	}
}

func (r *review) askRuntimeClass(ask func(context.Context, admission.Attributes, admission.ObjectInterfaces) error) {
	if err := ask(context.Background(), r.attributes(), nil); err != nil {
		r.refuse(RuntimeClass, fieldNamedIn(err, "nodeSelector", "nodeSelector", "overhead"), "%s", strings.TrimPrefix(reasonOf(err), "pod rejected: "))
	}
}

// fieldNamedIn picks one of two fields of a Pod's spec by a word in a refusal.
func fieldNamedIn(err error, word, ifNamed, otherwise string) manifest.Path {
	if strings.Contains(err.Error(), word) {
		return manifest.Keys("spec", ifNamed)
	}
	return manifest.Keys("spec", otherwise)
}
