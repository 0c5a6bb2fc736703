package plan

import (
	"slices"

	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/manifest"
)

// fateOf says what becomes of an object that its app no longer has. current is nil if the app is gone too.
func (c *comparison) fateOf(old *argocd.App, o *manifest.Object, namespace string, current *app) argosync.Removal {
	switch {
	case current == nil && !c.isDeleted(old):
		return argosync.Removal{How: "its Application is no longer in the repository, and stays in the cluster"}
	case current == nil:
		return old.Deployer(c.before.ArgoCDs).Cascade(o, namespace)
	case current.Cluster.Server != old.Cluster.Server:
		return argosync.Removal{How: "the app moves to another cluster, and leaves it behind"}
	}
	fate := current.Deployer(c.after.ArgoCDs).Prune(o, namespace)
	if fate.IsAutomatic && len(current.objects()) == 0 && !current.Application.MayBecomeEmpty() {
		return argosync.ByHand(o)
	}
	return fate
}

// isPrunedByOwner reports whether the app that rendered an Application, or its ApplicationSet, deletes that.
func (c *comparison) isPrunedByOwner(old *argocd.App) bool {
	return c.fateOf(old.Owner, old.Object, old.Object.LiveNamespace(), c.newApps[old.Owner.Name]).IsDeleted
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
	return old.Owner.IsRoot() || c.isPrunedByOwner(old)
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
		isDeleted = c.isPrunedByOwner(old.App)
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
