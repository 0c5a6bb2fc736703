package plan

import (
	"slices"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// An Application's values are where its app's Secrets come from, so its diff is masked too.

// definer is an Application or ApplicationSet, in any revision.
type definer struct{ kind, name string }

func definerOf(o *manifest.Object) definer { return definer{o.Kind().Kind, o.Name()} }

// findDescendants returns the apps of both revisions that each definer leads to.
func (c *comparison) findDescendants() map[definer][]*app {
	found := map[definer][]*app{}
	for _, a := range slices.Concat(c.before.apps, c.after.apps) {
		for above := range a.Ancestry() {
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
		isUnknown := a.IsSkipped || len(a.failures) > 0
		isSame := slices.EqualFunc(secretsOf(c.oldApps[a.Name]), secretsOf(c.newApps[a.Name]), (*manifest.Object).IsCopyOf)
		below.HasSecrets = below.HasSecrets || isUnknown || hasSecrets
		below.ChangesSecrets = below.ChangesSecrets || isUnknown || !isSame || (hasSecrets && isAddedOrRemoved)
	}
	return below
}

func secretsOf(a *app) []*manifest.Object {
	return slices.DeleteFunc(a.objects(), func(o *manifest.Object) bool { return !o.HoldsSecrets() })
}

// addSecretsTo gathers those of every app, also of one that is not reported.
func (j *judged) addSecretsTo(secrets *redact.Secrets) {
	for _, a := range slices.Concat(j.roots, j.apps) {
		if a.result != nil {
			secrets.Join(a.result.Secrets())
		}
		// A diff shows the fixed form of a value that is partly drawn, also where that is a copy of a Secret's.
		for _, o := range secretsOf(a) {
			if len(a.Rendered.Unstable[o.Ref()]) > 0 {
				secrets.Add(redact.Object{Value: owned{a, o}.comparableValue(), IsSecret: true}, func(redact.Path) string { return "" })
			}
		}
	}
}
