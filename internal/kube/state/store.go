package state

import (
	"cmp"
	"fmt"
	"slices"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Store is one account of the objects in a cluster: plain files, a snapshot, or the base [Revision] of a change.
// Callers must not change what it returns. An error is that of a file that cannot be read.
type Store interface {
	// List returns the objects of a kind.
	List(kind kschema.GroupKind) ([]*manifest.Object, error)
	// Find looks up one object.
	Find(Query) (Old, error)
	// IsComplete reports whether the store has every object of a kind. Only then does a missing object prove anything.
	IsComplete(kind kschema.GroupKind) bool
}

// Query identifies an object.
type Query struct {
	Kind kschema.GroupKind
	// Namespace is "" if it is not known.
	Namespace, Name string
	// Destination is the namespace of an object in a file that names none, or "".
	Destination   string
	ClusterScoped bool
}

// Old is the object that an apply meets in the cluster. The zero value says that nothing is known.
type Old struct {
	// Object is nil if none was found.
	Object *manifest.Object
	// Certainty is doubtful if Object may not be the live one. Its Doubt is then a clause that starts with "if".
	apiserver.Certainty
	// IsAbsent says that the object is new: a complete snapshot, or the base revision, does not have it.
	IsAbsent bool
	// IsFromBase says that Object is a manifest of the base revision.
	IsFromBase bool
	// App is the one that applied it there, if that is known.
	App *deploy.App
}

// fileStore is a [Store] over plain files. It reads each kind when that is first asked for.
type fileStore struct {
	index *index
	kinds parallel.Memo[kschema.GroupKind, objectsOfKind]
}

type objectsOfKind struct {
	all    []*manifest.Object
	byName map[string][]*manifest.Object
}

func (f *fileStore) read(kind kschema.GroupKind) (objectsOfKind, error) {
	return f.kinds.Get(kind, func() (objectsOfKind, error) {
		objects, err := f.index.mentioning(kind.Kind)
		objects = slices.DeleteFunc(objects, func(o *manifest.Object) bool { return o.Kind().GroupKind() != kind || o.IsLocal() })
		byName := map[string][]*manifest.Object{}
		for _, o := range objects {
			byName[o.Name()] = append(byName[o.Name()], o)
		}
		return objectsOfKind{objects, byName}, err
	})
}

// List keeps the order of the paths.
func (f *fileStore) List(kind kschema.GroupKind) ([]*manifest.Object, error) {
	found, err := f.read(kind)
	return found.all, err
}

func (f *fileStore) Find(query Query) (Old, error) { return f.find(query, false) }

func (f *fileStore) IsComplete(kschema.GroupKind) bool { return false }

// find guesses where a namespace is not known on either side, but only if there is just one candidate.
func (f *fileStore) find(query Query, isComplete bool) (Old, error) {
	found, err := f.read(query.Kind)
	var guesses []*manifest.Object
	for _, o := range found.byName[query.Name] {
		switch namespace := cmp.Or(o.Namespace(), query.Destination); {
		case namespace == query.Namespace || query.ClusterScoped:
			return Old{Object: o}, err
		case namespace == "" || query.Namespace == "":
			guesses = append(guesses, o)
		}
	}
	if len(guesses) == 1 {
		doubt := fmt.Sprintf("if this is the cluster's %s; set namespace to be sure", guesses[0].Ref())
		return Old{Object: guesses[0], Certainty: apiserver.Doubted(doubt)}, err
	}
	return Old{IsAbsent: isComplete && len(guesses) == 0}, err
}

// snapshotStore is a [Store] over a snapshot and any plain files beside it.
type snapshotStore struct {
	fileStore
	completeKinds []kschema.GroupKind
}

func (s *snapshotStore) Find(query Query) (Old, error) {
	return s.find(query, s.IsComplete(query.Kind))
}

func (s *snapshotStore) IsComplete(kind kschema.GroupKind) bool {
	return slices.Contains(s.completeKinds, kind)
}

func newStore(x *index) Store {
	if len(x.snapshots) == 0 {
		return &fileStore{index: x}
	}
	return &snapshotStore{fileStore{index: x}, x.header().CompleteKinds}
}
