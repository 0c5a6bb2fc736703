package admission

import (
	"k8s.io/client-go/informers"
	"k8s.io/client-go/informers/node"
	nodeinformers "k8s.io/client-go/informers/node/v1"
	"k8s.io/client-go/informers/scheduling"
	schedulinginformers "k8s.io/client-go/informers/scheduling/v1"
	nodelisters "k8s.io/client-go/listers/node/v1"
	schedulinglisters "k8s.io/client-go/listers/scheduling/v1"
	"k8s.io/client-go/tools/cache"
)

// classListers is all of an informer factory that the class plugins use. The real one would add 20 MB to the binary.
type classListers struct {
	informers.SharedInformerFactory
	priorities, runtimes cache.Indexer
}

type (
	schedulingGroup struct {
		scheduling.Interface
		classes cache.Indexer
	}
	schedulingV1 struct {
		schedulinginformers.Interface
		classes cache.Indexer
	}
	priorityInformer struct {
		schedulinginformers.TypedPriorityClassInformer
		classes cache.Indexer
	}
	nodeGroup struct {
		node.Interface
		classes cache.Indexer
	}
	nodeV1 struct {
		nodeinformers.Interface
		classes cache.Indexer
	}
	runtimeInformer struct {
		nodeinformers.TypedRuntimeClassInformer
		classes cache.Indexer
	}
	synced struct{ cache.SharedIndexInformer }
)

func (l classListers) Scheduling() scheduling.Interface {
	return schedulingGroup{classes: l.priorities}
}

func (g schedulingGroup) V1() schedulinginformers.Interface { return schedulingV1{classes: g.classes} }

func (v schedulingV1) PriorityClasses() schedulinginformers.TypedPriorityClassInformer {
	return priorityInformer{classes: v.classes}
}

func (i priorityInformer) Lister() schedulinglisters.PriorityClassLister {
	return schedulinglisters.NewPriorityClassLister(i.classes)
}

func (priorityInformer) Informer() cache.SharedIndexInformer { return synced{} }

func (l classListers) Node() node.Interface { return nodeGroup{classes: l.runtimes} }

func (g nodeGroup) V1() nodeinformers.Interface { return nodeV1{classes: g.classes} }

func (v nodeV1) RuntimeClasses() nodeinformers.TypedRuntimeClassInformer {
	return runtimeInformer{classes: v.classes}
}

func (i runtimeInformer) Lister() nodelisters.RuntimeClassLister {
	return nodelisters.NewRuntimeClassLister(i.classes)
}

func (runtimeInformer) Informer() cache.SharedIndexInformer { return synced{} }

func (synced) HasSynced() bool { return true }
