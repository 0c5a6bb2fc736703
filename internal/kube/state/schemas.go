package state

import (
	"fmt"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
)

func (c *Cluster) kindWithoutCRD(kind kschema.GroupVersionKind) (*apiserver.Kind, error) {
	root, err := c.schemas.JSONSchema(kind)
	switch {
	case err != nil:
		return nil, err
	case root != nil:
		return c.Server.KindOfJSONSchema(kind, root), nil
	}
	return c.Server.Kind(kind, nil)
}

// Caveats returns what limits every verdict, and so is said once for a run and not for an object.
func (c *Cluster) Caveats() []string {
	if c.before != nil {
		return c.before.Caveats()
	}
	var caveats []string
	if c.Server.IsOlder() {
		caveats = append(caveats, fmt.Sprintf("Kubernetes %s stands in for %s, which preadmit cannot emulate", apiserver.OldestVersion, c.KubeVersion))
	}
	for _, path := range c.schemas.WithoutSchemas() {
		caveats = append(caveats, fmt.Sprintf("schemas: %s holds no CRD, no snapshot and no JSON Schema named GROUP/kind_version.json", path))
	}
	for _, path := range c.Held.emptyFiles {
		caveats = append(caveats, fmt.Sprintf("cluster: %s holds no object, so nothing is judged against it", path))
	}
	return caveats
}
