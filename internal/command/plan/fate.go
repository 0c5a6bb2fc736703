package plan

import (
	"slices"

	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/manifest"
)

// fateOf says, as a clause, what becomes of an object that its app no longer has. current is nil if the app is gone too.
func (c *comparison) fateOf(old *argocd.App, o *manifest.Object, current *app) (how string, isDeleted bool) {
	has := func(a *argocd.App, option string) bool { return a.Deployer(nil).HasOption(o, option) }
	switch {
	case current == nil && !c.isDeleted(old):
		return "its Application is no longer in the repository, and stays in the cluster", false
	case current == nil && !old.Application.Cascades():
		return "its Application goes, and has no finalizer that would delete it", false
	case current == nil && (has(old, "Delete=false") || o.Annotation("helm.sh/resource-policy") == "keep"):
		return "it is marked to be kept when its Application goes", false
	case current == nil:
		return "it is deleted with its Application", true
	case current.Cluster.Server != old.Cluster.Server:
		return "the app moves to another cluster, and leaves it behind", false
	case old.Deployer(nil).Schedule(o).IsHook:
		return "a hook is not pruned", false
	case has(current.App, "Prune=false"):
		return "Prune=false keeps it, and the app stays OutOfSync", false
	case len(current.objects()) == 0 && !current.Application.MayBecomeEmpty():
	case current.Application.PrunesByItself() && !has(current.App, "Prune=confirm"):
		return "the next automated sync prunes it", true
	}
	return "the next sync that is told to prune deletes it", true
}

// isDeleted reports whether an Application that the change takes out of the repository leaves the cluster too.
func (c *comparison) isDeleted(old *argocd.App) bool {
	if old.IsGenerated() {
		if i := slices.IndexFunc(c.after.Sets, func(s argocd.Set) bool { return s.Name == old.Object.Name() }); i >= 0 {
			policy := c.after.Sets[i].Object.Get("spec", "syncPolicy", "applicationsSync").Text()
			return policy != "create-only" && policy != "create-update"
		}
	}
	// Whoever applied a root by hand is taken to delete it too.
	if old.Owner.IsRoot() {
		return true
	}
	_, isDeleted := c.fateOf(old.Owner, old.Object, c.newApps[old.Owner.Name])
	return isDeleted
}

// removalsByOldOwner is about an app that stays, but is now defined by another ApplicationSet or app. Its old owner deletes it.
func (c *comparison) removalsByOldOwner(old, current *app) []removal {
	isSameObject := definerOf(old.Object) == definerOf(current.Object)
	at := place{old.Owner.Cluster.Server, old.Object.Kind().GroupKind(), old.Object.LiveNamespace(), old.Object.Name()}
	isDeleted := false
	switch {
	case !old.Application.Cascades() || c.isHidden(old):
	case !isSameObject && old.IsGenerated():
		isDeleted = c.isDeleted(old.App)
	// An app that adopts a root deletes nothing.
	case old.Owner.IsRoot():
	case !slices.ContainsFunc(c.after.copies[at], func(o owned) bool { return o.app.Name == old.Owner.Name }):
		_, isDeleted = c.fateOf(old.Owner, old.Object, c.newApps[old.Owner.Name])
	}
	if !isDeleted {
		return nil
	}
	_, removals := c.changesOf(old, nil)
	for i := range removals {
		removals[i].how = "it is deleted if its Application's old owner deletes that"
	}
	const how = "the Application has a new owner; unless that takes it over first, the old one deletes it"
	return slices.Insert(removals, 0, removal{old.Application.Map(), how})
}
