package admission

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/node"
	"k8s.io/kubernetes/pkg/apis/scheduling"
	schedulinghelpers "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	tolerationutil "k8s.io/kubernetes/pkg/util/tolerations"

	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

// The plugins for the classes that a Pod names. The server's own are not called, since their informers would link in 10 MB of client-go.
const (
	Priority     Plugin = "Priority"
	RuntimeClass Plugin = "RuntimeClass"
)

var (
	priorityClassKind = schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"}
	runtimeClassKind  = schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"}
)

// classes is the objects of one kind that a Pod may name.
type classes[P any] struct {
	noop
	kind   schema.GroupKind
	byName map[string]P
	// isComplete says that the cluster has no others, and isInUse that this is so or that it has some.
	isComplete, isInUse bool
}

func newClasses[P any](c *Chain, kind schema.GroupKind, entries []entry[P]) classes[P] {
	all := classes[P]{kind: kind, byName: map[string]P{}, isComplete: c.config.Cluster.Live.IsComplete(kind)}
	for _, e := range entries {
		all.byName[e.name] = e.value
	}
	all.isInUse = all.isComplete || len(entries) > 0
	c.isInUse = c.isInUse || all.isInUse
	return all
}

func (all classes[P]) mayApply(r *review) bool { return all.isInUse && r.makesPods() }

// refuseMissing says nothing unless a snapshot shows that there is no such class.
func (all classes[P]) refuseMissing(r *review, plugin Plugin, field, name string) {
	if all.isComplete {
		message := "the cluster has no " + all.kind.Kind + " " + name + suggest.Hint(name, slices.Collect(maps.Keys(all.byName)))
		r.add(Finding{Plugin: plugin, Path: manifest.Keys("spec", field), OfAbsence: true, Message: message})
	}
}

type priority struct {
	classes[*schedulingv1.PriorityClass]
	globalDefault *schedulingv1.PriorityClass
}

func loadPriority(c *Chain) step {
	entries := load[schedulingv1.PriorityClass](c, priorityClassKind)
	s := priority{classes: newClasses(c, priorityClassKind, entries)}
	for _, class := range schedulinghelpers.SystemPriorityClasses() {
		s.byName[class.Name] = cmp.Or(s.byName[class.Name], class)
	}
	for _, e := range entries {
		if e.value.GlobalDefault && (s.globalDefault == nil || e.value.Value < s.globalDefault.Value) {
			s.globalDefault = e.value
		}
	}
	return s
}

func (s priority) mayApply(r *review) bool {
	return s.classes.mayApply(r) || (s.globalDefault != nil && r.Kind.GroupKind() == priorityClassKind)
}

// validate lets a cluster have one default class.
func (s priority) validate(_ context.Context, r *review) {
	class, isClass := r.object.(*scheduling.PriorityClass)
	if !isClass || !class.GlobalDefault {
		return
	}
	if old, wasClass := r.old.(*scheduling.PriorityClass); wasClass && old.GlobalDefault {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(s.byName)) {
		if other := s.byName[name]; other.GlobalDefault && name != class.Name {
			message := "PriorityClass " + name + " is the default already, and there can be only one"
			r.add(Finding{Plugin: Priority, Path: manifest.Keys("globalDefault"), Rival: name, Message: message})
			return
		}
	}
}

func (s priority) mutate(_ context.Context, r *review) {
	pod, isPod := r.object.(*core.Pod)
	if !isPod {
		return
	}
	spec := &pod.Spec
	class := s.byName[spec.PriorityClassName]
	switch {
	case class != nil:
	case spec.PriorityClassName != "":
		s.refuseMissing(r, Priority, "priorityClassName", spec.PriorityClassName)
		return
	case s.globalDefault == nil && !s.isComplete && (spec.Priority != nil || spec.PreemptionPolicy != nil):
		return // They may be those of a default class that is not known.
	default:
		class = cmp.Or(s.globalDefault, &schedulingv1.PriorityClass{})
	}
	source := "a Pod with no PriorityClass"
	if class.Name != "" {
		source = "PriorityClass " + class.Name
	}
	refuse := func(field string, stated, wanted any) {
		r.refuse(Priority, manifest.Keys("spec", field), "the %s %v is not the %v of %s", field, stated, wanted, source)
	}
	preemption := core.PreemptionPolicy(*cmp.Or(class.PreemptionPolicy, new(corev1.PreemptLowerPriority)))
	if spec.Priority != nil && *spec.Priority != class.Value {
		refuse("priority", *spec.Priority, class.Value)
	}
	if spec.PreemptionPolicy != nil && *spec.PreemptionPolicy != preemption {
		refuse("preemptionPolicy", *spec.PreemptionPolicy, preemption)
	}
	spec.PriorityClassName, spec.Priority, spec.PreemptionPolicy = class.Name, new(class.Value), &preemption
}

type runtimeClasses struct{ classes[*nodev1.RuntimeClass] }

func loadRuntimeClasses(c *Chain) step {
	return runtimeClasses{newClasses(c, runtimeClassKind, load[nodev1.RuntimeClass](c, runtimeClassKind))}
}

func (s runtimeClasses) mutate(_ context.Context, r *review) {
	pod, isPod := r.object.(*core.Pod)
	if !isPod || pod.Spec.RuntimeClassName == nil {
		return
	}
	spec := &pod.Spec
	stated := s.byName[*spec.RuntimeClassName]
	var class node.RuntimeClass
	if stated == nil || legacyscheme.Scheme.Convert(stated.DeepCopy(), &class, nil) != nil {
		s.refuseMissing(r, RuntimeClass, "runtimeClassName", *spec.RuntimeClassName)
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
			path := manifest.Keys("spec", "nodeSelector", key)
			r.refuse(RuntimeClass, path, "%q conflicts with the %q of RuntimeClass %s", own, wanted, class.Name)
		}
	}
	spec.NodeSelector = labels.Merge(spec.NodeSelector, class.Scheduling.NodeSelector)
	spec.Tolerations = tolerationutil.MergeTolerations(spec.Tolerations, class.Scheduling.Tolerations)
}

func (s runtimeClasses) validate(_ context.Context, r *review) {
	pod, isPod := r.object.(*core.Pod)
	if !isPod || r.old != nil || len(pod.Spec.Overhead) == 0 {
		return
	}
	allowed := core.ResourceList{}
	if name := pod.Spec.RuntimeClassName; name != nil {
		class := s.byName[*name]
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
