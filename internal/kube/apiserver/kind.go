package apiserver

import (
	"cmp"
	"slices"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Kind is what a cluster makes of one apiVersion and kind.
type Kind struct {
	// Shape is nil when nothing is known. For a kind of the built-in table it holds defaults only.
	Shape *schema.Shape
	// Unserved, if set, says why the cluster does not, or may not, serve the kind.
	Unserved *Refusal
	// Builtin says that Shape comes from the server's Go types.
	Builtin bool
	// ClusterScoped is false when the scope is not known.
	ClusterScoped bool
	// Deprecation is the server's warning for every object of the kind, or "".
	Deprecation string
	// Steps is nil for a kind with no full schema.
	Steps *Steps

	judge func(Request) Verdict
	// judgeUpdate returns an error for a request that can only be judged as a create.
	judgeUpdate func(Request) (Verdict, error)
	// validate is set for a kind of which only a JSON Schema is known.
	validate func(object map[string]any) []Refusal
}

// IsChecked reports whether objects of the kind go through the server's own steps, which takes a full Shape.
func (k *Kind) IsChecked() bool { return k.judge != nil }

// HasVerdict is false for a kind whose objects pass for want of a schema.
func (k *Kind) HasVerdict() bool {
	return k.IsChecked() || k.validate != nil || (k.Unserved != nil && !k.Unserved.Doubtful)
}

// maxRequestSize is fixed in kube-apiserver. etcd's own limit is lower, but is a setting.
const maxRequestSize = 3 << 20

// Sized returns the kind as it applies to an object of that size. One that is too large for any server is
// refused as a whole, which also bounds the work and the memory that one object can take.
func (k *Kind) Sized(size schema.Size) *Kind {
	if k.Shape == nil || size.Bytes <= maxRequestSize {
		return k
	}
	if !k.IsChecked() {
		return &Kind{Unserved: k.Unserved, validate: k.validate}
	}
	return &Kind{Unserved: k.Unserved, Shape: anyShape, judge: func(Request) Verdict {
		return Verdict{Refusals: []Refusal{{Message: "Too long: the object, with its defaults, is larger than the 3 MiB that the API server takes"}}}
	}}
}

// Request is one apply.
type Request struct {
	Object map[string]any
	// Namespace is the destination of an object that names none, or "".
	Namespace string
	// Old makes the request an update. It may be live or as it was written, and of any version of the kind.
	Old map[string]any
	// Strategy and MayBeForeign matter only to an update. The latter says that Object may be only some fields of another applier's object.
	Strategy     deploy.Strategy
	MayBeForeign bool
	// KeepLive, if set, changes what is sent by the stored object before the two are merged.
	KeepLive func(sent, live map[string]any)
	// Mutate, if set, is asked about an update that would be refused as it is merged.
	Mutate Mutator
}

// Judge returns the outcome of a request. It does not change the object.
// Undeclared fields that the server refuses are left to the caller, who finds them through Shape.
func (k *Kind) Judge(request Request) Verdict {
	object := request.Object
	var v Verdict
	switch {
	case request.Old != nil && k.judgeUpdate != nil:
		var err error
		if v, err = k.judgeUpdate(request); err != nil {
			v = k.judgeCreate(request)
			v.NotAnUpdate = err
		}
	case k.judge != nil:
		v = k.judgeCreate(request)
	case k.Shape != nil:
		v.Edits = schemaEdits(k.Shape, object)
	}
	if k.validate != nil {
		v.Refusals = k.validate(object)
	}
	if k.IsChecked() {
		k.judgeMetadata(&v, manifest.Field{Value: object, Exists: true}.Get("metadata"))
	}
	v.Edits = slices.DeleteFunc(v.Edits, func(e Edit) bool { return request.Old != nil || e.Cause == enforced })
	return v
}

// judgeMetadata covers the fields that are the server's to set, which a copy from a cluster brings along.
func (k *Kind) judgeMetadata(v *Verdict, metadata manifest.Field) {
	fields := metadata.Map()
	if k.ClusterScoped && fields["namespace"] != nil {
		v.Edits = append(v.Edits, Edit{Cause: Unscoped, Path: metadata.Path.Key("namespace")})
	}
	for _, name := range []string{"creationTimestamp", "generation", "deletionGracePeriodSeconds"} {
		if fields[name] != nil {
			v.Edits = append(v.Edits, Edit{Cause: Reserved, Path: metadata.Path.Key(name)})
		}
	}
	for _, name := range []string{"resourceVersion", "uid"} {
		if text, isText := fields[name].(string); isText && text == "" {
			v.Edits = append(v.Edits, Edit{Cause: Reserved, Path: metadata.Path.Key(name)})
		} else if isText {
			v.Refusals = append(v.Refusals, Refusal{
				Path: metadata.Path.Key(name), Message: "an apply can fail unless the live object has this very value; leave the field out", Doubtful: true,
			})
		}
	}
}

// Verdict says why the server refuses an object, and how the stored object differs from it.
type Verdict struct {
	Refusals []Refusal
	// Warnings are those of a create.
	Warnings []Warning
	// Edits never move list items, so any of them can be made without the others.
	// A request with an old object has none, so that what is written never depends on an old object.
	Edits []Edit
	// GatedItems are the list items that a create discards, which only a feature gate does: image volumes and their mounts.
	GatedItems []manifest.Path
	// Old and Stored are the object before and after an update, merged and defaulted but not mutated, and nil for a create.
	// Stored is also nil if the request cannot be merged. Both hold a Secret's values, and stand-ins for what the server chose.
	Old, Stored map[string]any
	// NotAnUpdate says why a request with an old object was judged as a create.
	NotAnUpdate error
}

// IsRefused reports whether a refusal is certain.
func (v *Verdict) IsRefused() bool {
	return slices.ContainsFunc(v.Refusals, func(r Refusal) bool { return !r.Doubtful })
}

// Refusal is one reason why an apply fails.
type Refusal struct {
	Path    manifest.Path
	Message string
	// Doubtful says that the outcome depends on something that is not known about the cluster.
	Doubtful bool
	// Doubt, if set, says as a clause what that is.
	Doubt string
	// IsOfUnknownField is set only by a JSON Schema. Elsewhere such fields are found through the Shape.
	IsOfUnknownField bool
	// Unless has the ways in which an apply other than a first server-side one gets past the refusal.
	Unless Exception
	// Conflict is set if the object would not be refused so without the old one.
	Conflict *Conflict
	// Only names the one way that is refused so: for a create with nulls, and for an update that is judged for [EitherApply].
	Only deploy.Strategy

	// field is the server's own spelling of the place of an update's refusal.
	field string
}

func (r *Refusal) doubt(because string) { r.Doubtful, r.Doubt = true, cmp.Or(r.Doubt, because) }

// Exception is a set of circumstances in which a [Refusal] does not hold.
type Exception uint8

const (
	// ClientSide means that only a server-side apply is refused.
	ClientSide Exception = 1 << iota
	// Unchanged means that a live object may keep the value.
	Unchanged
	// Completed means that the fields of a live object could make up for what is missing.
	Completed
	// GateOn means that the refusal may follow from a field that a feature gate dropped.
	GateOn
)

// Edit brings one value into the form in which it is stored.
type Edit struct {
	Cause Cause
	Path  manifest.Path
	Value any
	// Derived says that Value follows from other fields, so that a saved copy would go stale.
	Derived bool
	// ServerSideOnly says that the edit would change what a client-side apply does, which merges field by field here.
	ServerSideOnly bool
	// IsImplied says that the kind's Go type and its defaults lead to the stored form without the edit, so that a diff shows no drift.
	IsImplied bool
}

// Removes reports whether the edit takes the field away instead of giving it the Value.
func (e Edit) Removes() bool { return e.Cause != Defaulted && e.Cause != Rewritten }

// Cause is what the server does that calls for an [Edit].
type Cause uint8

const (
	// Defaulted means that it fills in a field, inside a value that the apply owns whole.
	Defaulted Cause = iota
	// Rewritten means that it stores a stated value differently.
	Rewritten
	// Allocated means that it puts an address or port of its choice in place of a zero or null.
	Allocated
	// Omitted means that it does not store a zero that holds no field against other writers.
	Omitted
	// Released means that it does not store a zero, which then shows as drift. Removing it gives up the field.
	Released
	// enforced means that it does not store a zero, which shows as no drift and resets what others write there. No verdict has such an edit.
	enforced
	// Unscoped means that it ignores the namespace of a cluster-scoped object.
	Unscoped
	// Reserved means that it sets the field itself, whatever is stated.
	Reserved
	// Pruned means that it accepts a value and then discards it.
	Pruned
	// Gated means that it discards a value that a cluster with other feature gates may keep.
	Gated
)
