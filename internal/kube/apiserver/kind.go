package apiserver

import (
	"slices"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Kind is how a cluster treats one apiVersion and kind.
type Kind struct {
	// Origin and Trust are those of the kind's schema.
	Origin string
	Trust  schema.Trust
	// Faults say which files that may describe the kind cannot be used.
	Faults []error
	// Shape is nil when nothing is known. One from the table of defaults has nothing but those.
	Shape *schema.Shape
	// Unserved, if set, says why the cluster does not, or may not, serve the kind.
	Unserved *Refusal
	// Builtin says that Shape comes from the server's Go types.
	Builtin bool
	// ClusterScoped is false when the scope is not known.
	ClusterScoped bool
	// Deprecation is the server's warning for every object of the kind, or "".
	Deprecation string
	// Endpoint is nil for a kind with no complete schema.
	Endpoint *Endpoint

	name  kschema.GroupVersionKind
	judge func(Request) Verdict
	// judgeUpdate returns an error for a request that can only be judged as a create.
	judgeUpdate func(Request) (Verdict, error)
	// validate is set for a kind of which only a JSON Schema or an outline is known.
	validate   func(object map[string]any) []Refusal
	jsonSchema *structural.Structural
}

// IsChecked reports whether objects of the kind go through the server's own steps, which takes a complete schema.
func (k *Kind) IsChecked() bool { return k.judge != nil }

// HasVerdict is false for a kind whose objects pass for want of a schema.
func (k *Kind) HasVerdict() bool {
	return k.IsChecked() || k.validate != nil || (k.Unserved != nil && !k.Unserved.Doubtful)
}

// maxRequestSize is fixed in kube-apiserver. etcd's own limit is lower, but is a setting.
const maxRequestSize = 3 << 20

// Sized returns the kind as it applies to an object of that size. One that is too large for any server gets
// that one refusal, which also bounds the work and the memory that one object can take.
func (k *Kind) Sized(size schema.Size) *Kind {
	if k.Shape == nil || size.Bytes <= maxRequestSize {
		return k
	}
	sized := &Kind{Origin: k.Origin, Trust: k.Trust, Unserved: k.Unserved, name: k.name, validate: k.validate}
	if k.IsChecked() {
		const message = "Too long: the object, with its defaults, is larger than the 3 MiB that the API server takes"
		sized.Shape = anyShape
		sized.judge = func(Request) Verdict { return Verdict{Refusals: []Refusal{{Message: message}}} }
	}
	return sized
}

// Request is one apply.
type Request struct {
	Object map[string]any
	// Namespace is the destination of an object that names none, or "".
	Namespace string
	// Old makes the request an update. It may be live or as it was written, and of any version of the kind.
	// The fields below it matter only to an update.
	Old      map[string]any
	Strategy deploy.Strategy
	// OldStrategy, if known, is how Old was sent, for one that is as it was written. Otherwise it is taken to be the same.
	OldStrategy deploy.Strategy
	// IsRepeat says that Old is the same valid manifest, applied in the same way. The request then changes nothing.
	IsRepeat bool
	// FieldManager is the name under which the deployer applies. If Old has no such manager, the first that applied it is used.
	FieldManager string
	// MayBeForeign says that Object may be only some fields of an object that someone else applied.
	MayBeForeign bool
	// KeptLive are the fields for which the stored value is sent.
	KeptLive deploy.Fields
	// Mutate, if set, is asked about an update that would be refused as it is merged, and by [Kind.OnceMutated].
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
		k.judgeMetadata(&v, rootOf(object).Get("metadata"))
	}
	mayEdit := request.Old == nil && k.Trust&schema.MayEdit != 0
	v.Edits = slices.DeleteFunc(v.Edits, func(e Edit) bool { return !mayEdit || e.Cause == enforced })
	if k.Trust&schema.MayRefuse == 0 {
		v.Refusals = nil
	}
	if k.hasOwnMetadataCheck() {
		v.Refusals = append(metadataRefusals(k.name, object), v.Refusals...)
	}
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
				Path: metadata.Path.Key(name), Certainty: Certainty{Doubtful: true},
				Message: "an apply can fail unless the live object has this very value; leave the field out",
			})
		}
	}
}

func rootOf(object map[string]any) manifest.Field { return manifest.Field{Value: object, Exists: true} }
