package apiserver

import (
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/crdserverscheme"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/preadmit/preadmit/internal/kube/schema"
)

// custom predicts the objects of one version of a CRD.
type custom struct {
	kind    kschema.GroupVersionKind
	version *schema.Version
	shape   *schema.Shape
	// strategy compiles the CEL rules, which takes longer than all the rest.
	strategy func() rest.RESTCreateStrategy
	webhook  func(object map[string]any)
}

// setUpCustom leaves the kind unchecked if it fails.
func (s *Server) setUpCustom(kind *Kind, name kschema.GroupVersionKind, crd *schema.CRD) error {
	version, err := crd.Read(name.Version)
	if err != nil {
		return err
	}
	c := &custom{
		kind: name, version: version, shape: version.Shape(metadataShape()), webhook: s.assumed.Webhooks[name.GroupKind()],
		strategy: sync.OnceValue(func() rest.RESTCreateStrategy { return s.newStrategy(name, crd, version) }),
	}
	kind.Shape = c.shape
	kind.ClusterScoped = !crd.Namespaced
	kind.Deprecation = crd.Deprecation(name.Version)
	kind.Endpoint = newEndpoint(name, c.shape, customStorage{c}, crd.Served)
	kind.Endpoint.Resource.Resource = crd.Plural()
	kind.Endpoint.hasConversionWebhook = crd.HasConversionWebhook
	kind.judge = c.judge
	kind.judgeUpdate = kind.Endpoint.judgeUpdate
	return nil
}

func (s *Server) newStrategy(kind kschema.GroupVersionKind, crd *schema.CRD, version *schema.Version) rest.RESTCreateStrategy {
	oldest, _ := s.emulated()
	validator, openAPI, err := validation.NewSchemaValidatorForVersion(version.Props, celVersion(oldest))
	if err != nil {
		panic(err) // A structural schema always converts.
	}
	return customresource.NewStrategy(crdserverscheme.NewUnstructuredObjectTyper(), crd.Namespaced, kind,
		newQuickValidator(validator, openAPI), nil, version.Structural, version.Subresources.Status, version.Subresources.Scale, nil)
}

func (c *custom) judge(request Request) Verdict {
	object, namespace := request.Object, request.Namespace
	malformed, undecodable := findMalformed(metadataOnly(), object)
	stored := without(object, undecodable)
	stored["apiVersion"], stored["kind"] = c.kind.ToAPIVersionAndKind()

	var refusals []Refusal
	// Nulls are not pruned here, because a server-side apply does not prune them.
	pruning.Prune(stored, c.version.Structural, true)
	if invalid := objectmeta.Coerce(nil, stored, c.version.Structural, true, false); invalid != nil {
		refusals = refusalsOf(object, c.kind, invalid)
	}
	edits, _ := storedEdits(metadataOnly(), object, stored, false)
	edits = append(edits, schemaEdits(c.shape, object)...)
	// The server's own pruning has the last word on what may be removed.
	edits = slices.DeleteFunc(edits, func(e Edit) bool {
		_, isStored := e.Path.In(stored)
		return e.Cause == Pruned && isStored
	})
	c.setDefaults(stored)
	found := validateCreate(c.strategy(), c.kind, &unstructured.Unstructured{Object: stored}, namespace)
	refusals = append(refusals, found.refusals(object, c.kind)...)

	if len(undecodable) > 0 {
		edits = nil
	}
	return Verdict{Refusals: append(malformed, unrelatedTo(undecodable, refusals)...), Warnings: placed(found.warnings, object), Edits: edits}
}

// setDefaults fills in those of the schema, and then those of the operator's webhook.
func (c *custom) setDefaults(object map[string]any) {
	defaulting.Default(object, c.version.Structural)
	if c.webhook != nil {
		c.webhook(object)
	}
}

// schemaEdits finds the defaults that are missing inside atomic values, and the fields that are accepted and then pruned.
func schemaEdits(shape *schema.Shape, object map[string]any) []Edit {
	var edits []Edit
	sites := shape.Find(object, func(s *schema.Site) bool {
		if s.Shape == nil {
			return s.Parent.Undeclared == schema.Pruned && !s.Path.Under("status")
		}
		return len(ownedDefaults(s)) > 0 && !s.Path.Under("status")
	})
	for _, site := range sites {
		if site.Shape == nil {
			edits = append(edits, Edit{Cause: Pruned, Path: site.Path})
			continue
		}
		for _, name := range ownedDefaults(&site) {
			value := DefaultOf(site.Shape.Fields[name])
			edits = append(edits, Edit{Cause: Defaulted, Path: site.Path.Key(name), Value: value, ServerSideOnly: !site.Path.IsInList()})
		}
	}
	return edits
}

// ownedDefaults names the missing defaults that the apply owns already: all of those inside an atomic
// value, and the keys of a list item, such as a port's protocol, without which a diff cannot match the item.
func ownedDefaults(s *schema.Site) []string {
	if len(s.Shape.Defaulted) == 0 || (!s.InAtomic && (s.Parent == nil || len(s.Parent.Keys) == 0)) {
		return nil
	}
	return slices.DeleteFunc(missingDefaults(s.Shape, s.Map()), func(name string) bool {
		return !s.InAtomic && !slices.Contains(s.Parent.Keys, schema.ListKey{Name: name})
	})
}

func missingDefaults(shape *schema.Shape, fields map[string]any) []string {
	if fields == nil {
		return nil
	}
	var names []string
	for _, name := range shape.Defaulted {
		if value, stated := fields[name]; value == nil && (!stated || !shape.Fields[name].Nullable) {
			names = append(names, name)
		}
	}
	return names
}

// DefaultOf returns a field's default with the defaults inside it filled in, as the server stores it.
func DefaultOf(shape *schema.Shape) any {
	value := runtime.DeepCopyJSONValue(shape.Default)
	for _, site := range shape.Find(value, func(s *schema.Site) bool { return s.Shape != nil && s.Map() != nil }) {
		for _, name := range missingDefaults(site.Shape, site.Map()) {
			site.Map()[name] = DefaultOf(site.Shape.Fields[name])
		}
	}
	return value
}
