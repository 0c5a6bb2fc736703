package inventory

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

// BindingKinds give a role to subjects.
var BindingKinds = []schema.GroupKind{{Group: rbacv1.GroupName, Kind: "RoleBinding"}, {Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}}

// bindingReferences leaves out the roles and ServiceAccounts that every cluster has.
func bindingReferences(binding *manifest.Object) []Reference {
	var found []Reference
	switch kind, name := binding.Get("roleRef", "kind").Text(), binding.Get("roleRef", "name"); {
	case kind == Role.Kind:
		found = append(found, referenceTo(Role, name))
	case kind == ClusterRole.Kind && !strings.HasPrefix(name.Text(), "system:") && !slices.Contains([]string{"cluster-admin", "admin", "edit", "view"}, name.Text()):
		found = append(found, referenceTo(ClusterRole, name))
	}
	return append(found, typedReferences(ServiceAccount, slices.DeleteFunc(binding.Get("subjects").Items(), func(subject manifest.Field) bool {
		return subject.Get("kind").Text() != ServiceAccount.Kind || subject.Get("name").Text() == "default"
	}))...)
}
