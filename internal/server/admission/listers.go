package admission

import (
	"k8s.io/client-go/informers"
	"k8s.io/client-go/informers/node"
	nodeinformers "k8s.io/client-go/informers/node/v1"
	nodelisters "k8s.io/client-go/listers/node/v1"
	"k8s.io/client-go/tools/cache"
)

// These are all of an informer factory that the RuntimeClass plugin uses. The real one would add 20 MB to the binary.
type (
	runtimeClassFactory struct {
		informers.SharedInformerFactory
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
	runtimeClassInformer struct {
		nodeinformers.TypedRuntimeClassInformer
		classes cache.Indexer
	}
	synced struct{ cache.SharedIndexInformer }
)

func (f runtimeClassFactory) Node() node.Interface { return nodeGroup{classes: f.classes} }

func (g nodeGroup) V1() nodeinformers.Interface { return nodeV1{classes: g.classes} }

func (v nodeV1) RuntimeClasses() nodeinformers.TypedRuntimeClassInformer {
	return runtimeClassInformer{classes: v.classes}
}

func (i runtimeClassInformer) Lister() nodelisters.RuntimeClassLister {
	return nodelisters.NewRuntimeClassLister(i.classes)
}

func (runtimeClassInformer) Informer() cache.SharedIndexInformer { return synced{} }

func (synced) HasSynced() bool { return true }
