package state

import (
	"maps"
	"slices"
	"sync"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/reads"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Revision is a [Store] in memory of what the base revision of a change applies to one cluster.
// The zero value is a base with no objects, and a nil *Revision is no base at all. Fill it before it is shared.
type Revision struct {
	byKind map[kschema.GroupKind][]*manifest.Object
	byName map[revisionKey]Old
	// byApp has each app's own copies, by the app's name.
	byApp  map[string]map[revisionKey]Old
	cursor *reads.Cursor
	// indexed is nil while there is no object.
	indexed func() inventory.Inventory
}

// Noting returns a view for one goroutine, whose queries are noted at the cursor.
func (r *Revision) Noting(cursor *reads.Cursor) *Revision {
	if r == nil || cursor == nil {
		return r
	}
	view := *r
	view.cursor = cursor
	return &view
}

type revisionKey struct {
	kind            kschema.GroupKind
	namespace, name string
}

// Add records an object in the namespace that it goes to, which is "" for a cluster-scoped one. Of two copies, Find returns the last.
// wasRefused says that the server does not store this revision of the object, although an earlier one may be live.
func (r *Revision) Add(o *manifest.Object, namespace string, wasRefused bool) {
	r.add(Old{Object: o, IsFromBase: true}, namespace, wasRefused)
}

// AddFrom is [Revision.Add] for a judged object of an app. It leaves out one that is not in the cluster after the sync.
func (r *Revision) AddFrom(app *deploy.App, o *manifest.Object, namespace string) {
	if !app.Deployer.Schedule(o).Stays {
		return
	}
	old := Old{Object: o, IsFromBase: true, App: app}
	r.add(old, namespace, o.IsRefused)
	if r.byApp[app.Name] == nil {
		r.byApp[app.Name] = map[revisionKey]Old{}
	}
	r.byApp[app.Name][keyOf(o)] = old
}

func keyOf(o *manifest.Object) revisionKey {
	return revisionKey{o.Kind().GroupKind(), o.LiveNamespace(), o.Name()}
}

// SizeOf returns how many objects an app has left in the cluster.
func (r *Revision) SizeOf(app string) int {
	r.cursor.Note(reads.App(app).InBase())
	return len(r.byApp[app])
}

func (r *Revision) add(old Old, namespace string, wasRefused bool) {
	o := old.Object
	if r.byName == nil {
		r.byKind = map[kschema.GroupKind][]*manifest.Object{}
		r.byName = map[revisionKey]Old{}
		r.byApp = map[string]map[revisionKey]Old{}
		r.indexed = sync.OnceValue(r.index)
	}
	if wasRefused {
		old.Certainty = apiserver.Doubted("if it was live before the error that the base has")
	}
	kind := o.Kind().GroupKind()
	r.byKind[kind] = append(r.byKind[kind], o)
	r.byName[revisionKey{kind, namespace, o.Name()}] = old
}

func (r *Revision) index() inventory.Inventory {
	objects := slices.Concat(slices.Collect(maps.Values(r.byKind))...)
	return inventory.OfBase(slices.DeleteFunc(objects, (*manifest.Object).IsLocal))
}

// Objects returns an inventory of the base, which is empty if there is none.
func (r *Revision) Objects() inventory.Inventory {
	switch {
	case r == nil:
		return inventory.New(nil)
	case r.indexed == nil:
		return inventory.OfBase(nil).Noting(r.cursor)
	}
	return r.indexed().Noting(r.cursor)
}

// List returns the objects in the order in which they were added, the refused ones too.
func (r *Revision) List(kind kschema.GroupKind) ([]*manifest.Object, error) {
	if r == nil {
		return nil, nil
	}
	r.cursor.Note(reads.Kind(kind).InBase())
	return r.byKind[kind], nil
}

// Find falls back on an object with no namespace. It never fails.
func (r *Revision) Find(query Query) (Old, error) {
	if r == nil {
		return Old{}, nil
	}
	r.cursor.Note(reads.Named(query.Kind, query.Name).InBase())
	for _, namespace := range []string{query.Namespace, ""} {
		if old, ok := r.byName[revisionKey{query.Kind, namespace, query.Name}]; ok {
			return old, nil
		}
	}
	return Old{IsAbsent: true}, nil
}

// IsComplete is true for every kind: what the base does not apply counts as new.
func (r *Revision) IsComplete(kschema.GroupKind) bool { return r != nil }

// Previous returns the base revision's copy of an object, refused or not, or nil.
func (r *Revision) Previous(o *manifest.Object) *manifest.Object {
	old, _ := r.Find(queryFor(o))
	return old.Object
}

// OwnCopy prefers what the same app applied, where several apps have the object.
func (r *Revision) OwnCopy(app string, o *manifest.Object) Old {
	old, _ := r.Find(queryFor(o))
	if r != nil && r.byApp[app][keyOf(o)].Object != nil {
		return r.byApp[app][keyOf(o)]
	}
	return old
}

func queryFor(o *manifest.Object) Query {
	return Query{Kind: o.Kind().GroupKind(), Namespace: o.LiveNamespace(), Name: o.Name()}
}
