package linked

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/preadmit/preadmit/internal/manifest"
)

// LiveKind is the cluster's objects of one kind.
type LiveKind struct {
	Kind schema.GroupKind
	// Objects is a list in JSON. One with no namespace is cluster-scoped, or in the release's namespace.
	Objects []byte
}

// cluster answers a chart's lookup. A worker cannot call its parent, so it notes the kinds that it lacks, and the job is sent again.
type cluster struct {
	job    Job
	wanted []schema.GroupKind
}

func (c *cluster) lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
	nothing := map[string]any{}
	if !c.job.HasCluster {
		return nothing, nil
	}
	asked := schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind()
	at := slices.IndexFunc(c.job.Live, func(live LiveKind) bool { return live.Kind == asked })
	if at < 0 {
		if !slices.Contains(c.wanted, asked) {
			c.wanted = append(c.wanted, asked)
		}
		return nothing, nil
	}
	// Each call gets a copy of its own, since a template may change it.
	var objects []any
	if err := kubejson.Unmarshal(c.job.Live[at].Objects, &objects); err != nil {
		return nil, err
	}
	objects = slices.DeleteFunc(objects, func(object any) bool { return !c.matches(manifest.Field{Value: object}, namespace, name) })
	switch {
	case name == "":
		return map[string]any{"apiVersion": apiVersion, "kind": kind + "List", "metadata": nothing, "items": objects}, nil
	case len(objects) == 0:
		return nothing, nil
	}
	return manifest.Field{Value: objects[0]}.Map(), nil
}

func (c *cluster) matches(object manifest.Field, namespace, name string) bool {
	own := object.Get("metadata", "namespace").Text()
	isInNamespace := own == namespace || (own == "" && namespace == c.job.Namespace) || (namespace == "" && name == "")
	return isInNamespace && (name == "" || object.Get("metadata", "name").Text() == name)
}
