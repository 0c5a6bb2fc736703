package state

import (
	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/lib/parallel"
)

// sources lists where the schema of a kind is looked for, in order. The [Catalog] comes after them all, and only when objects are judged.
func (c *Cluster) sources() []schema.Source {
	inputCRDs := func(kind kschema.GroupKind) ([]*schema.CRD, error) { return c.inputCRDs[kind], nil }
	return []schema.Source{
		{Origin: "built-in", Trust: schema.FullTrust, Finder: apiserver.Builtins{}},
		{Origin: "input", Trust: schema.FullTrust, Finder: schema.CRDFinder(inputCRDs)},
		{Origin: "schemas", Trust: schema.FullTrust, Finder: schema.CRDFinder(c.schemaFiles.crds), MayBeBroken: true},
		{Origin: "cluster", Trust: schema.FullTrust, Finder: schema.CRDFinder(c.liveFiles.crds)},
		// A JSON Schema was made from some release of a CRD, which need not be the cluster's.
		{Origin: "JSON Schema", Trust: schema.MayRefuse, Finder: &c.schemaFiles.json, MayBeBroken: true},
		{Origin: schema.FromOutline, Trust: schema.MayRefuse, Finder: c.assumed.Outlines},
		{Origin: "table of defaults", Trust: schema.MayEdit, Finder: schema.Table(c.assumed.Defaults)},
	}
}

// schemaFiles is the paths of the setting schemas, which may have both CRDs and JSON Schemas.
type schemaFiles struct {
	*index
	json schema.JSONFiles
}

func openSchemaFiles(paths []string, maxSize int64) (*schemaFiles, error) {
	x, err := openIndex("schemas", paths, maxSize)
	if err != nil {
		return nil, err
	}
	opened := &schemaFiles{x, schema.JSONFiles{Setting: x.setting, MaxSize: maxSize}}
	for _, f := range x.files {
		f.isJSONSchema = opened.json.Add(f.path)
	}
	return opened, nil
}

// With returns the cluster as it will be once the CRDs are applied.
func (c *Cluster) With(crds []*schema.CRD) *Cluster {
	if len(crds) == 0 {
		return c
	}
	after := *c
	after.parent = c
	after.kinds = new(parallel.Memo[kschema.GroupVersionKind, *apiserver.Kind])
	after.inputCRDs = map[kschema.GroupKind][]*schema.CRD{}
	for _, crd := range crds {
		after.inputCRDs[crd.Kind] = append(after.inputCRDs[crd.Kind], crd)
	}
	return &after
}

// Kind returns how the cluster treats a kind. The error is that of a file of live objects that cannot be read.
func (c *Cluster) Kind(name kschema.GroupVersionKind) (*apiserver.Kind, error) {
	if c.parent != nil && (len(c.inputCRDs[name.GroupKind()]) == 0 || apiserver.IsBuiltin(name)) {
		return c.parent.Kind(name) // All apps share the result.
	}
	return c.kinds.Get(name, func() (*apiserver.Kind, error) {
		found, err := schema.Resolve(c.sources(), name)
		if err != nil {
			return nil, err
		}
		kind := c.Server.Kind(name, found)
		mayBeTurnedOn := found.IsBuiltin && kind.Unserved != nil && kind.Unserved.Doubtful
		if mayBeTurnedOn && c.Snapshot.ResourceOf(name) != "" {
			kind.Unserved = nil
		}
		return kind, nil
	})
}

// IsClusterScoped is false for a kind whose scope is not known. It does not parse the schema of a CRD in the input.
func (c *Cluster) IsClusterScoped(name kschema.GroupVersionKind) bool {
	if crds := c.inputCRDs[name.GroupKind()]; len(crds) > 0 {
		return !crds[0].Namespaced
	}
	kind, err := c.Kind(name)
	return err == nil && kind.ClusterScoped
}

// MayDefault reports whether the cluster may fill in a field of that name, for a kind whose CRD is not at hand.
// A schema of another release may have other defaults, but seldom for other fields.
func (c *Cluster) MayDefault(name kschema.GroupVersionKind, field string) bool {
	kind, err := c.Kind(name)
	switch {
	case err != nil || kind.HasDefault(field):
		return true
	case kind.HasVerdict():
		return false
	}
	entry := c.Catalog.Find(name)
	if entry.File == "" {
		return true
	}
	described, err := entry.Load()
	return err != nil || described.HasDefault(field)
}
