package apiserver

import (
	"context"
	"reflect"
	"slices"
	"sync"
	_ "time/tzdata" // A CronJob's timeZone must not depend on the zones that are installed.

	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/capabilities"

	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// allowPrivileged assumes the setting of nearly every cluster, under which fewer objects are refused.
var allowPrivileged = sync.OnceFunc(func() { capabilities.Initialize(capabilities.Capabilities{AllowPrivileged: true}) })

// builtin predicts the objects of one built-in kind.
type builtin struct {
	server   *Server
	kind     kschema.GroupVersionKind
	scheme   *runtime.Scheme
	strategy rest.RESTCreateStrategy
	shape    *schema.Shape
}

// setUpBuiltin leaves a kind unchecked if the cluster does not serve it, or if the libraries no longer do.
func (s *Server) setUpBuiltin(kind *Kind, name kschema.GroupVersionKind) {
	kind.Builtin = true
	kind.Unserved = s.whyUnserved(name)
	b := &builtin{server: s, kind: name, scheme: schemeOf(name.Group), strategy: strategies()[name.Group][name.Kind]}
	_, removed, _ := lifetime(name)
	if b.strategy == nil || removed <= oldestMinor || (kind.Unserved != nil && !kind.Unserved.Doubtful) {
		return
	}
	allowPrivileged()
	if name.Group == "admissionregistration.k8s.io" {
		fixSharedCompiler()
	}
	b.shape = builtinShape(b.scheme.AllKnownTypes()[name])
	kind.Shape = b.shape
	kind.ClusterScoped = !b.strategy.NamespaceScoped()
	kind.Deprecation = s.deprecationOf(name)
	kind.Endpoint = newEndpoint(name, b.shape, builtinStorage{b}, b.stableVersions())
	_, kind.Endpoint.minor = s.emulated()
	kind.judge = b.judge
	kind.judgeUpdate = func(request Request) (Verdict, error) { return b.judgeUpdate(kind.Endpoint, request) }
}

// stableVersions lists the versions of the kind that the cluster is sure to serve.
func (b *builtin) stableVersions() (served []string) {
	for _, version := range b.scheme.PrioritizedVersionsForGroup(b.kind.Group) {
		other := version.WithKind(b.kind.Kind)
		if !isPrerelease(version.Version) && IsBuiltin(other) && b.server.whyUnserved(other) == nil {
			served = append(served, version.Version)
		}
	}
	return served
}

// judgeUpdate is sure of a refusal only if every version that the cluster may be refuses the update.
func (b *builtin) judgeUpdate(endpoint *Endpoint, request Request) (v Verdict, err error) {
	oldest, newest := b.server.emulated()
	Emulate(newest, func() { v, err = endpoint.judgeUpdate(request) })
	if oldest != newest && len(v.Refusals) > 0 {
		var older Verdict
		Emulate(oldest, func() { older, err = endpoint.judgeUpdate(request) })
		for i := range v.Refusals {
			v.Refusals[i].Doubtful = v.Refusals[i].Doubtful || !older.IsRefused()
		}
		v = agreed(v, older)
	}
	b.allowForOtherRelease(&v, request.Object)
	return v, err
}

func (b *builtin) judge(request Request) Verdict {
	object, namespace := request.Object, request.Namespace
	malformed, undecodable := findMalformed(b.shape, object)
	if len(undecodable) > 0 {
		object = without(object, undecodable)
	}
	// An edit or a refusal counts only if every version that the cluster may be agrees. A gate that is on in one release
	// stays on in later ones, so it is enough to try the oldest and the newest. No version stores zeros differently.
	oldest, newest := b.server.emulated()
	v := b.judgeAt(newest, object, namespace, true)
	if oldest != newest && (len(v.Refusals) > 0 || slices.ContainsFunc(v.Edits, func(e Edit) bool { return !e.isZeroLost() })) {
		v = agreed(v, b.trusting(v).judgeAt(oldest, object, namespace, false))
	}
	if b.kind.Kind == "Service" {
		v.Edits = withAllocations(v.Edits, object)
	}
	for i, e := range v.Edits {
		v.Edits[i].ServerSideOnly = e.ServerSideOnly || crossesDuplicateKeys(b.shape, object, e.Path)
	}
	b.allowForOtherRelease(&v, object)
	if len(undecodable) > 0 {
		v = Verdict{Refusals: unrelatedTo(withDerived(undecodable, object), v.Refusals)}
	}
	v.Refusals = append(malformed, v.Refusals...)
	return v
}

// agreed keeps the common edits. Two versions may refuse an object for different reasons, and then it is still refused.
func agreed(newer, older Verdict) Verdict {
	newer.Edits = slices.DeleteFunc(newer.Edits, func(e Edit) bool {
		i, found := slices.BinarySearchFunc(older.Edits, e, compareEdits)
		return !found || !reflect.DeepEqual(e, older.Edits[i])
	})
	if len(older.Refusals) == 0 {
		newer.Refusals = nil
	}
	return newer
}

// judgeAt judges a create in one release. With confirm, it drops the edits unless the edited object is stored just like the original.
func (b *builtin) judgeAt(minor uint, object map[string]any, namespace string, confirm bool) (v Verdict) {
	Emulate(minor, func() {
		stored, found, err := b.create(object, namespace)
		if err != nil {
			v.Refusals = []Refusal{{Message: "the API server cannot read this object: " + err.Error()}}
			return
		}
		v = Verdict{Refusals: found.refusals(object, b.kind), Warnings: placed(found.warnings, object)}
		v.Edits, v.GatedItems = storedEdits(b.shape, object, stored, isInClientGo(b.kind))
		b.explainLosses(&v, object)
		needsTrial := slices.ContainsFunc(v.Edits, func(e Edit) bool { return e.Cause != enforced })
		if confirm && needsTrial && !b.trusting(v).isStoredAlike(edited(object, v.Edits), object, stored, namespace) {
			v.Edits = nil
		}
		b.markImplied(v.Edits, object, stored)
	})
	return v
}

// trusting returns a copy that skips validation if the first try passed it. Later tries need only the stored form.
func (b *builtin) trusting(first Verdict) *builtin {
	if len(first.Refusals) > 0 {
		return b
	}
	trusting := *b
	trusting.strategy = unvalidated{b.strategy}
	return &trusting
}

type unvalidated struct{ rest.RESTCreateStrategy }

func (unvalidated) Validate(context.Context, runtime.Object) field.ErrorList  { return nil }
func (unvalidated) WarningsOnCreate(context.Context, runtime.Object) []string { return nil }

// isStoredAlike also checks that the edits made no two list items the same.
func (b *builtin) isStoredAlike(edited, original, stored map[string]any, namespace string) bool {
	if after, _ := findMalformed(b.shape, edited); len(after) > 0 {
		if before, _ := findMalformed(b.shape, original); len(after) > len(before) {
			return false
		}
	}
	again, _, err := b.create(edited, namespace)
	return err == nil && reflect.DeepEqual(again, stored)
}

// create takes an object through the steps of a create request, and returns it as a read would.
func (b *builtin) create(object map[string]any, namespace string) (stored map[string]any, found createResult, err error) {
	internal, err := b.toInternal(object)
	if err != nil {
		return nil, found, err
	}
	found = validateCreate(b.strategy, b.kind, internal, namespace)
	stored, err = b.readBack(internal)
	return stored, found, err
}

func (b *builtin) toExternal(object map[string]any) (runtime.Object, error) {
	external, err := b.scheme.New(b.kind)
	if err != nil {
		return nil, err
	}
	return external, runtime.DefaultUnstructuredConverter.FromUnstructured(object, external)
}

func (b *builtin) toInternal(object map[string]any) (runtime.Object, error) {
	external, err := b.toExternal(object)
	if err != nil {
		return nil, err
	}
	return b.decode(external)
}

// readBack returns an object as a client gets it once it is stored.
func (b *builtin) readBack(internal runtime.Object) (map[string]any, error) {
	internal, err := b.throughStorage(internal)
	if err != nil {
		return nil, err
	}
	external, err := b.scheme.UnsafeConvertToVersion(internal, b.kind.GroupVersion())
	if err != nil {
		return nil, err
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(external)
}

// decode defaults an object and converts it to the server's internal version.
func (b *builtin) decode(external runtime.Object) (runtime.Object, error) {
	b.scheme.Default(external)
	return b.scheme.UnsafeConvertToVersion(external, runtime.InternalGroupVersioner)
}

type protobufMessage interface {
	Marshal() ([]byte, error)
	Unmarshal(data []byte) error
}

// throughStorage loses what etcd's encoding loses, such as empty lists, and adds what a read defaults.
func (b *builtin) throughStorage(internal runtime.Object) (runtime.Object, error) {
	written, err := b.scheme.UnsafeConvertToVersion(internal, b.kind.GroupVersion())
	if err != nil {
		return nil, err
	}
	data, err := written.(protobufMessage).Marshal()
	if err != nil {
		return nil, err
	}
	read, err := b.scheme.New(b.kind)
	if err != nil {
		return nil, err
	}
	if err := read.(protobufMessage).Unmarshal(data); err != nil {
		return nil, err
	}
	return b.decode(read)
}

// edited returns a copy of object with the edits made.
func edited(object map[string]any, edits []Edit) map[string]any {
	object = runtime.DeepCopyJSON(object)
	for _, e := range edits {
		parent, _ := e.Path[:len(e.Path)-1].In(object)
		last := e.Path.Last()
		switch container := parent.(type) {
		case []any:
			container[last.Index] = e.Value
		case map[string]any:
			container[last.Key] = e.Value
			if e.Removes() {
				delete(container, last.Key)
			}
		}
	}
	return object
}

func without(object map[string]any, paths []manifest.Path) map[string]any {
	edits := make([]Edit, len(paths))
	for i, path := range paths {
		edits[i] = Edit{Cause: Pruned, Path: path}
	}
	return edited(object, edits)
}
