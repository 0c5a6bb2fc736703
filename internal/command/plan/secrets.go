package plan

import (
	"slices"

	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// An Application's values are where its app's Secrets come from, so its diff is masked too.

// definer is an Application or ApplicationSet, in any revision.
type definer struct{ kind, name string }

func definerOf(o *manifest.Object) definer { return definer{o.Kind().Kind, o.Name()} }

// findDescendants returns the apps of both revisions that each definer leads to.
func (c *comparison) findDescendants() map[definer][]*argocd.App {
	found := map[definer][]*argocd.App{}
	for _, a := range slices.Concat(c.before.Apps, c.after.Apps) {
		for above, depth := a, 0; above.Definition != nil && depth <= argocd.MaxDepth; above, depth = above.Owner, depth+1 {
			found[definerOf(above.Object)] = append(found[definerOf(above.Object)], a)
		}
	}
	return found
}

// secretsBelow says what the apps of a definer make of its values. An app that was not rendered may make anything.
func (c *comparison) secretsBelow(of definer, isAddedOrRemoved bool) redact.Application {
	apps := c.descendants()[of]
	below := redact.Application{HasSecrets: len(apps) == 0, ChangesSecrets: len(apps) == 0}
	for _, a := range apps {
		hasSecrets := len(secretsOf(a)) > 0
		isBlind := a.IsSkipped || len(a.Failures) > 0
		isSame := slices.EqualFunc(secretsOf(c.oldApps[a.Name]), secretsOf(c.newApps[a.Name]), (*manifest.Object).IsCopyOf)
		below.HasSecrets = below.HasSecrets || isBlind || hasSecrets
		below.ChangesSecrets = below.ChangesSecrets || isBlind || !isSame || (hasSecrets && isAddedOrRemoved)
	}
	return below
}

func secretsOf(a *argocd.App) []*manifest.Object {
	if a == nil {
		return nil
	}
	return slices.DeleteFunc(a.Objects(), func(o *manifest.Object) bool { return !redact.IsSecretKind(o.Kind().Kind) })
}

// addSecretsTo gathers those of every app, also of one that is not reported.
func (j *judged) addSecretsTo(secrets *redact.Secrets) {
	for _, a := range slices.Concat(j.Inputs, j.Apps) {
		if a.Result != nil {
			secrets.Join(a.Result.Secrets())
		}
	}
}
