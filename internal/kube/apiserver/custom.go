package apiserver

import (
	"fmt"
	"slices"
	"strings"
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
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// custom predicts the objects of one version of a CRD.
type custom struct {
	kind    kschema.GroupVersionKind
	version *schema.Version
	shape   *schema.Shape
	// metadataOnly is the shape of an object of which only the metadata is known.
	metadataOnly *schema.Shape
	// strategy compiles the CEL rules, which takes longer than all the rest.
	strategy func() rest.RESTCreateStrategy
	webhook  func(object map[string]any)
}

// Serving returns the first of the CRDs that serves a version, or nil.
func Serving(crds []*schema.CRD, version string) *schema.CRD {
	if i := slices.IndexFunc(crds, func(crd *schema.CRD) bool { return slices.Contains(crd.Served, version) }); i >= 0 {
		return crds[i]
	}
	return nil
}

func (s *Server) customKind(kind kschema.GroupVersionKind, crds []*schema.CRD) (*Kind, error) {
	crd := Serving(crds, kind.Version)
	if crd == nil {
		return s.kindWithoutSchema(kind, crds), nil
	}
	version, err := crd.Read(kind.Version)
	if err != nil && crd.InInput {
		return &Kind{}, nil //nolint:nilerr // The CRD's own verdict reports the invalid.
	}
	if err != nil {
		return nil, fmt.Errorf("schemas: %w", err)
	}
	metadata := metadataShape()
	resource := &custom{
		kind: kind, version: version, shape: version.Shape(metadata), webhook: s.assumed.Webhooks[kind.GroupKind()],
		metadataOnly: &schema.Shape{Type: schema.Struct, Fields: map[string]*schema.Shape{"metadata": metadata}},
		strategy:     sync.OnceValue(func() rest.RESTCreateStrategy { return s.newStrategy(kind, crd, version) }),
	}
	updates := newUpdater(kind, resource.shape, customStorage{resource})
	updates.hasConversionWebhook = crd.HasConversionWebhook
	result := &Kind{Shape: resource.shape, ClusterScoped: !crd.Namespaced, judge: resource.judge, judgeUpdate: updates.judge}
	result.Deprecation, result.Steps = crd.Deprecation(kind.Version), resource.steps(crd)
	return result, nil
}

func (s *Server) kindWithoutSchema(kind kschema.GroupVersionKind, crds []*schema.CRD) *Kind {
	result := &Kind{Shape: schema.TableShape(s.assumed.Defaults, kind)}
	switch {
	case len(crds) > 0:
		// Two projects may ship different versions under one CRD name; the table knows those that do.
		isRetired := slices.Contains(crds[0].Retired, kind.Version)
		result.Unserved = &Refusal{
			Path: manifest.Keys("apiVersion"), Doubtful: result.Shape != nil && !isRetired,
			Message: fmt.Sprintf("the CRD of %s does not serve %s", kind.Kind, kind.Version),
		}
		if served := crds[0].Served; len(served) > 0 {
			result.Unserved.Message += "; use " + kind.Group + "/" + strings.Join(served, " or "+kind.Group+"/")
		}
	case schemeOf(kind.Group) != nil || !strings.Contains(kind.Group, "."): // A CRD's group needs a dot.
		result.Unserved = s.whyUnserved(kind)
	}
	return result
}

func (s *Server) newStrategy(kind kschema.GroupVersionKind, crd *schema.CRD, version *schema.Version) rest.RESTCreateStrategy {
	oldest, _ := s.emulated()
	validator, openAPI, err := validation.NewSchemaValidatorForVersion(version.Props, celVersion(oldest))
	if err != nil {
		panic(err) // A structural schema always converts.
	}
	return customresource.NewStrategy(crdserverscheme.NewUnstructuredObjectTyper(), crd.Namespaced, kind, newReusingValidator(validator, openAPI), nil,
		version.Structural, version.Subresources.Status, version.Subresources.Scale, nil)
}

func (c *custom) judge(request Request) Verdict {
	object, namespace := request.Object, request.Namespace
	malformed, undecodable := findMalformed(c.metadataOnly, object)
	stored := without(object, undecodable)
	stored["apiVersion"], stored["kind"] = c.kind.ToAPIVersionAndKind()

	var refusals []Refusal
	// Nulls are not pruned here, because a server-side apply does not prune them.
	pruning.Prune(stored, c.version.Structural, true)
	if invalid := objectmeta.Coerce(nil, stored, c.version.Structural, true, false); invalid != nil {
		refusals = objections{onCreate: field.ErrorList{invalid}}.refusals(object, c.kind)
	}
	edits, _ := storedEdits(c.metadataOnly, object, stored, false)
	edits = append(edits, schemaEdits(c.shape, object)...)
	// The server's own pruning has the last word on what may be removed.
	edits = slices.DeleteFunc(edits, func(e Edit) bool {
		_, isStored := e.Path.In(stored)
		return e.Cause == Pruned && isStored
	})
	defaulting.Default(stored, c.version.Structural)
	if c.webhook != nil {
		c.webhook(stored)
	}
	found := admit(c.strategy(), c.kind, &unstructured.Unstructured{Object: stored}, namespace)
	refusals = append(refusals, found.refusals(object, c.kind)...)

	if len(undecodable) > 0 {
		edits = nil
	}
	return Verdict{Refusals: append(malformed, unrelatedTo(undecodable, refusals)...), Warnings: placed(found.warnings, object), Edits: edits}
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
			edits = append(edits, Edit{Cause: Defaulted, Path: site.Path.Key(name), Value: DefaultOf(site.Shape.Fields[name]), ServerSideOnly: !site.Path.IsInList()})
		}
	}
	return edits
}

// ownedDefaults names the missing defaults that the apply owns already: all of those inside an atomic
// value, and the keys of a list item, such as a port's protocol, without which Argo CD cannot match it.
func ownedDefaults(s *schema.Site) []string {
	if len(s.Shape.Defaulted) == 0 || (!s.OwnedWhole && (s.Parent == nil || len(s.Parent.Keys) == 0)) {
		return nil
	}
	return slices.DeleteFunc(missingDefaults(s.Shape, s.Map()), func(name string) bool {
		return !s.OwnedWhole && !slices.Contains(s.Parent.Keys, schema.ListKey{Name: name})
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
