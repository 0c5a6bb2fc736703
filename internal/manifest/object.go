package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/redact"
)

// Object is one Kubernetes object of a stream. One goroutine at a time may edit it.
type Object struct {
	// Records are the changes and findings so far, in the order of the rules.
	Records []finding.Record
	// Checked says that the object was compared with a schema, and LacksSchema that none was found for it.
	// With neither, nothing asked for one.
	Checked, LacksSchema bool
	// IsRefused says that one of the errors keeps the API server from storing the object.
	IsRefused bool
	// Destination is the namespace that the object goes to if it names none, or "".
	Destination string

	// recordPaths has the path of each of the Records. A Record holds only its text, and so stays comparable.
	recordPaths []Path
	fragment    *fragment
	// base leads from the fragment's root to the object.
	base  Path
	kind  schema.GroupVersionKind
	value map[string]any
	// edits is nil until the first.
	edits    *edit
	dropped  bool
	finished bool
	// isRestored is set by [Stream.Restore].
	isRestored bool
	reload     sync.Once
	// summary is filled in when editing ends.
	summary summary
}

// summary is what is often asked of an object after [Object.Finish] has freed its value.
type summary struct {
	namespace, name                string
	annotations                    map[string]any
	isNamed, isEncrypted, isSecret bool
}

// Kind returns the object's group, version and kind.
func (o *Object) Kind() schema.GroupVersionKind { return o.kind }

// Route returns the route of the object's source.
func (o *Object) Route() Route { return o.fragment.document.stream.route }

// Template returns the file that a renderer names as the object's origin, or "".
func (o *Object) Template() string { return o.fragment.document.template }

// Ref returns the object's identity as it stands now. An object with a generateName goes by that.
func (o *Object) Ref() finding.Ref {
	return finding.Ref{APIVersion: o.kind.GroupVersion().String(), Kind: o.kind.Kind, Namespace: o.Namespace(), Name: o.Name()}
}

func (o *Object) metadata() map[string]any {
	metadata, _ := o.value["metadata"].(map[string]any)
	return metadata
}

// Name returns the name of [Object.Ref].
func (o *Object) Name() string {
	if o.finished {
		return o.summary.name
	}
	return cmp.Or(scalarText(o.metadata()["name"]), scalarText(o.metadata()["generateName"]))
}

// IsNamed is false for an object whose name the server generates.
func (o *Object) IsNamed() bool {
	if o.finished {
		return o.summary.isNamed
	}
	return scalarText(o.metadata()["name"]) != ""
}

// Namespace returns the stated namespace, or "".
func (o *Object) Namespace() string {
	if o.finished {
		return o.summary.namespace
	}
	return scalarText(o.metadata()["namespace"])
}

// LiveNamespace returns the namespace that the object will be in, or "" if nothing says.
func (o *Object) LiveNamespace() string { return cmp.Or(o.Namespace(), o.Destination) }

// IsLocal reports whether the object is meant for a tool and never reaches the cluster.
func (o *Object) IsLocal() bool {
	local := o.Annotation("config.kubernetes.io/local-config")
	return (local != "" && local != "false") || (o.kind.Group == "kpt.dev" && o.kind.Kind == "Kptfile")
}

func scalarText(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case int64, float64, bool:
		return fmt.Sprint(v)
	}
	return ""
}

// Value returns the object's fields. Change it only through the object's editing methods.
func (o *Object) Value() map[string]any {
	if o.finished {
		o.reload.Do(func() {
			if o.value == nil {
				o.value = o.fragment.reread(o.fragment.result(), o.base)
			}
		})
	}
	return o.value
}

// Get returns the field below the root; with no keys, the root.
func (o *Object) Get(keys ...string) Field { return o.At(Keys(keys...)) }

// At returns the field at path.
func (o *Object) At(path Path) Field {
	value, found := path.In(o.Value())
	return Field{Path: path, Value: value, Exists: found}
}

// Annotation returns an annotation's text, or "".
func (o *Object) Annotation(key string) string { return scalarText(o.annotations()[key]) }

func (o *Object) annotations() map[string]any {
	if o.finished {
		return o.summary.annotations
	}
	annotations, _ := o.metadata()["annotations"].(map[string]any)
	return annotations
}

// Changed reports whether the object was edited or dropped.
func (o *Object) Changed() bool { return o.edits != nil }

// Dropped reports whether the object is left out of the output.
func (o *Object) Dropped() bool { return o.dropped }

// Finished reports whether [Object.Finish] was called.
func (o *Object) Finished() bool { return o.finished }

// Finish ends editing. It writes the object's text and frees its value, which is many times larger
// and is parsed again if anything asks for it.
func (o *Object) Finish() {
	if o.finished {
		return
	}
	o.endEditing()
	if o.fragment.holdsOnly(o) {
		o.fragment.write()
		o.value = nil
		o.fragment.root = nil
		o.fragment.freeNodes()
	}
}

// Shelve is [Object.Finish] for a run that reads the object again and may never print it. It keeps its value, and only [Join] writes it.
func (o *Object) Shelve() {
	if !o.finished {
		o.endEditing()
	}
	o.ForgetPositions()
}

// ForgetPositions frees the parse tree that a finding has needed, which is several times the size of the value.
func (o *Object) ForgetPositions() {
	if o.fragment.holdsOnly(o) {
		o.fragment.freeNodes()
	}
}

func (o *Object) endEditing() {
	o.summary = summary{
		namespace: o.Namespace(), name: o.Name(), annotations: o.annotations(),
		isNamed: o.IsNamed(), isEncrypted: o.IsEncrypted(), isSecret: redact.IsSecret(o.kind.GroupKind(), o.value),
	}
	o.finished = true
}

// IsCopyOf reports whether two objects were read from the same text, and have been edited alike.
func (o *Object) IsCopyOf(other *Object) bool {
	hasSameText := o.fragment.holdsOnly(o) && bytes.Equal(o.fragment.text, other.fragment.text)
	isUnedited := !o.Changed() && !other.Changed()
	return hasSameText && (isUnedited || reflect.DeepEqual(o.Value(), other.Value()))
}
