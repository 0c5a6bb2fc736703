// Package rbac holds the rules about roles and bindings that the server admits, and that grant nothing.
package rbac

import (
	"embed"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{Name: "rbac", Examples: examples, Rules: []*rule.Rule{unservedResource, unknownVerb, bindingNamespace}}

const matchingSource = rule.KubernetesSource + "pkg/apis/rbac/v1/evaluation_helpers.go"

var roleKinds = []schema.GroupKind{inventory.Role, inventory.ClusterRole}
