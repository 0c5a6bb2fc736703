package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
)

// compareResourceNames holds rbac/resource to the server's discovery: no served name is reported,
// and each built-in one is when its group is wrong.
func (s *suite) compareResourceNames(t *testing.T) {
	var served, misplaced []object.Object
	for group, resources := range s.cluster.Resources(t) {
		for _, resource := range resources {
			roleIn := func(group string) object.Object {
				const text = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: role%d}, " +
					"rules: [{apiGroups: [%q], resources: [%q], verbs: [get]}]}"
				return object.One(t, fmt.Sprintf(text, len(served), group, resource))
			}
			isBuiltin := !strings.Contains(group, ".") || (strings.HasSuffix(group, ".k8s.io") && !strings.HasPrefix(group, "gateway."))
			if isBuiltin {
				misplaced = append(misplaced, roleIn("core"))
			}
			served = append(served, roleIn(group))
		}
	}
	p := tool{"--only", "rbac/resource"}
	for _, r := range p.records(t, streamOf(served...)) {
		t.Errorf("false alarm: %s", r.Message)
	}
	said := p.records(t, streamOf(misplaced...))
	for _, role := range misplaced {
		if len(said.of(role)) == 0 {
			t.Errorf("missed:\n%s", role.YAML())
		}
	}
	t.Logf("%d served names, and %d in a wrong group", len(served), len(misplaced))
}
