package rbac

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var bindingNamespace = &rule.Rule{
	ID:      "rbac/binding-namespace",
	Summary: "Warns of a binding that looks for its ServiceAccount or Role in one namespace, when the app has it in another.",
	Reason: "The server admits a binding to an account or role that does not exist. This is common after an app has moved, or where " +
		"a template leaves a subject's namespace at default. The rule is silent if the input or the cluster has the object where the " +
		"binding looks, and if the app's own account gets the role from another subject or binding. Another namespace may have an " +
		"account of the same name, so something must also tie the binding to the app's own, such as its name.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "pkg/registry/rbac/validation/rule.go",
	WayOut:   "Correct the namespace. A RoleBinding finds a Role only in its own namespace.",
	Phase:    rule.Judge,
	Kinds:    inventory.BindingKinds,
	Reads: slices.Concat(inventory.BindingKinds, []schema.GroupKind{inventory.ServiceAccount, inventory.Role, inventory.Namespace},
		inventory.KindsThatMake(inventory.ServiceAccount), inventory.KindsThatMake(inventory.Role)),
	Run: func(pass *rule.Pass) {
		for _, reference := range inventory.ReferencesOf(pass.Object) {
			if reference.Kind == inventory.ClusterRole || reference.Namespace == "" || checks.MayExist(pass, reference.Target) {
				continue
			}
			if meant := unboundNamesake(pass, reference.Target); meant != nil && isLikelyMeant(pass, reference.Target, meant) {
				const message = "the app has the %s %q in the namespace %q, and not in %q, so this grants nothing"
				finding := rule.Warning(message, reference.Kind.Kind, reference.Name, meant.LiveNamespace(), reference.Namespace)
				checks.Report(pass, reference.At, finding, meant.LiveNamespace(), reference.Namespace)
			}
		}
	},
}

// isLikelyMeant tells a slip from a grant to a namesake that someone else deploys.
func isLikelyMeant(pass *rule.Pass, sought inventory.Target, namesake *manifest.Object) bool {
	if checks.IsHidden(pass, sought.Key) {
		return false
	}
	if sought.Kind == inventory.Role || sought.Namespace == "default" || strings.HasPrefix(pass.Object.Name(), sought.Name) {
		return true
	}
	// Only plan sees what the other apps put into that namespace.
	namespace := pass.Objects.LookUpAnywhere(inventory.Namespace, sought.Namespace)
	isOwnNamespace := namespace != nil && pass.InSameApp(namespace)
	return pass.App.IsPlanned() && (isOwnNamespace || !allGrants(pass)[grant{target: inventory.TargetOf(namesake)}])
}

// unboundNamesake returns the app's own object of the target's name, unless a binding uses it as this one would.
func unboundNamesake(pass *rule.Pass, target inventory.Target) *manifest.Object {
	for _, o := range pass.Objects.Named(target.Kind, target.Name) {
		if pass.InSameApp(o) && !allGrants(pass)[grantOf(pass.Object, inventory.TargetOf(o))] {
			return o
		}
	}
	return nil
}

// grant is an account or a Role, with the role of a binding that names it, or "" for any role.
type grant struct {
	target inventory.Target
	role   string
}

func grantOf(binding *manifest.Object, target inventory.Target) grant {
	return grant{target, binding.Get("roleRef", "name").Text()}
}

func allGrants(pass *rule.Pass) map[grant]bool {
	return inventory.Memo(pass.Objects, "grants", func() map[grant]bool {
		all := map[grant]bool{}
		for _, kind := range inventory.BindingKinds {
			for _, binding := range pass.Objects.OfKind(kind) {
				for _, reference := range inventory.ReferencesOf(binding) {
					all[grantOf(binding, reference.Target)], all[grant{target: reference.Target}] = true, true
				}
			}
		}
		return all
	})
}
