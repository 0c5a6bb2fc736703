package plan

import (
	"context"
	"slices"
	"sync"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// comparison is one environment before and after a change.
type comparison struct {
	before, after *judged
	// oldApps and newApps are by name.
	oldApps, newApps map[string]*app
	oldOutcomes      []report.Outcome
	descendants      func() map[definer][]*app
}

func newComparison(ctx context.Context, after *judged) *comparison {
	c := &comparison{before: after.base, after: after, oldApps: byName(after.base.apps), newApps: byName(after.apps)}
	c.descendants = sync.OnceValue(c.findDescendants)
	c.oldOutcomes, _ = c.before.describe(ctx)
	return c
}

func byName(apps []*app) map[string]*app {
	named := map[string]*app{}
	for _, a := range apps {
		named[a.Name] = a
	}
	return named
}

// addChanges adds what the change does to each outcome, and sets apart the findings that the base has too.
func (c *comparison) addChanges(ctx context.Context, outcomes []report.Outcome, coverage *report.Environment) error {
	setApart(outcomes, c.oldOutcomes)
	for i, a := range c.after.apps {
		outcome, old := &outcomes[i], c.oldApps[a.Name]
		if a.IsSkipped || len(a.failures) > 0 {
			continue
		}
		if failure, hasFailed := c.failureInBase(a); hasFailed {
			// What could be read of the base still shows most of what the change takes away.
			isPartial := len(old.objects()) > 0 && failure.OfInput
			reason := "as a change, since the base does not render: " + failure.Message
			if isPartial {
				reason = "in full " + reason
			}
			coverage.Gaps = append(coverage.Gaps, finding.Gap{Name: a.Name, Reason: reason, IsAccepted: isPartial})
			if !isPartial {
				outcome.Fate = report.AppNotCompared
				continue
			}
		}
		var removals []removal
		outcome.Changes, removals = c.changesOf(old, a)
		if old == nil {
			outcome.Fate = report.AppAdded
		} else {
			outcome.IsRedefined = len(manifest.Differences(old.Application.Get("spec").Value, a.Application.Get("spec").Value)) > 0
			setRandomApart(outcome, a)
			removals = append(removals, c.removalsByOldOwner(old, a)...)
		}
		if err := c.warnOfLoss(ctx, outcome, removals, a.Rendered.Settings, a.Position(ctx, nil)); err != nil {
			return err
		}
	}
	return nil
}

// removedApps describes the apps that go. respell gives the working tree's name for a file of the base.
func (c *comparison) removedApps(ctx context.Context, respell func(path string) string) (outcomes []report.Outcome, err error) {
	for i, old := range c.before.apps {
		if c.newApps[old.Name] != nil || c.oldApps[old.Name] != old || c.isHidden(old) {
			continue
		}
		was := c.oldOutcomes[i]
		outcome := report.Outcome{
			Origin: report.Origin{Path: respell(was.Path), Kind: was.Kind}, Lineage: report.Lineage{Destination: was.Lineage.Destination},
			Application: old.Name, Environment: c.after.name, Cluster: was.Cluster, Fate: report.AppRemoved,
		}
		var removals []removal
		outcome.Changes, removals = c.changesOf(old, nil)
		if c.isDeleted(old.App) && old.Application.Cascades() {
			removals = slices.Insert(removals, 0, removal{old.Application.Map(), "the Application goes"})
		}
		at := old.Position(ctx, nil)
		at.File = respell(at.File)
		if err := c.warnOfLoss(ctx, &outcome, removals, c.after.settings, at); err != nil {
			return nil, err
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes, nil
}

// isHidden reports whether an app may be missing only because what defines it was not rendered.
func (c *comparison) isHidden(old *app) bool {
	for a := range old.Ancestry() {
		isIncomplete := func(s argocd.Set) bool { return s.Name == a.Object.Name() && (s.Failure != nil || len(s.Gaps) > 0) }
		if a.IsGenerated() && slices.ContainsFunc(c.after.Sets, isIncomplete) {
			return true
		}
		if a.Owner.IsRoot() {
			return slices.ContainsFunc(c.after.roots, func(root *app) bool { return len(root.failures) > 0 })
		}
		if owner := c.newApps[a.Owner.Name]; owner != nil {
			return len(owner.failures) > 0 || owner.IsSkipped
		}
	}
	return false
}

// failureInBase returns why the base does not show what an app was: it failed there, or what might have defined it did.
func (c *comparison) failureInBase(current *app) (finding.Failure, bool) {
	for a := range current.Ancestry() {
		if was := c.oldApps[a.Name]; was != nil && len(was.failures) == 0 {
			return finding.Failure{}, false
		} else if was != nil {
			return c.oldFailureOf(a.Name)
		}
		if failure, hasFailed := c.oldFailureOf(a.Object.Name()); hasFailed && a.IsGenerated() {
			return failure, true
		}
	}
	return c.oldFailureOf("")
}

// oldFailureOf takes the name of an app or a set, or "" for any root.
func (c *comparison) oldFailureOf(name string) (finding.Failure, bool) {
	for _, outcome := range c.oldOutcomes {
		if outcome.Application == name && len(outcome.Failures) > 0 {
			return outcome.Failures[0], true
		}
	}
	return finding.Failure{}, false
}

// setRandomApart treats a finding about a random value as old unless its object or its Application changed.
func setRandomApart(outcome *report.Outcome, a *app) {
	if len(a.Rendered.Unstable) == 0 || outcome.IsRedefined {
		return
	}
	isRandom := map[finding.Ref]bool{}
	for o := range a.Rendered.Unstable {
		isRandom[finding.Ref{Kind: o.Kind, Name: o.Name}] = true
	}
	outcome.SetApart(report.InBase, func(r finding.Record) bool {
		isOfObject := func(c report.Change) bool { return c.Kind == r.Object.Kind && c.Name == r.Object.Name }
		isOfRandom := isRandom[finding.Ref{Kind: r.Object.Kind, Name: r.Object.Name}]
		return r.Has(finding.FollowsFromRandom) && isOfRandom && !slices.ContainsFunc(outcome.Changes, isOfObject)
	})
}

// setApart marks as many findings of each identity as the base had.
func setApart(outcomes, old []report.Outcome) {
	type key struct {
		app string
		finding.Identity
	}
	had := map[key]int{}
	for _, outcome := range old {
		for _, o := range outcome.Objects {
			for _, r := range o.Records {
				had[key{outcome.Application, r.Identity()}]++
			}
		}
	}
	for i := range outcomes {
		outcomes[i].SetApart(report.InBase, func(r finding.Record) bool {
			k := key{outcomes[i].Application, r.Identity()}
			had[k]--
			return had[k] >= 0
		})
	}
}

// removal is an object of the base that the change deletes, and how, as a clause.
type removal struct {
	value map[string]any
	how   string
}

func (c *comparison) warnOfLoss(ctx context.Context, into *report.Outcome, all []removal, rules config.Config, at finding.Position) error {
	for _, r := range all {
		sources := []manifest.Source{{Data: manifest.YAML(r.value)}}
		removed := deploy.App{Role: deploy.Removed, Removal: r.how, Sources: sources, Settings: rules.RuleChoice()}
		result, err := c.after.pipeline.Normalize(ctx, removed)
		if err != nil {
			return err
		}
		if len(result.Objects) > 0 && len(result.Objects[0].Records) > 0 {
			described := report.ObjectOf(result.Objects[0], func(int) finding.Position { return at })
			described.IsAside = true
			into.Objects = append(into.Objects, described)
		}
	}
	return nil
}
