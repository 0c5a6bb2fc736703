package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// gate makes the verdict one about the change: what was broken before and is untouched fails nothing,
// and what is touched and was not judged never passes.
type gate struct {
	store *fetch.Store
	base  *baseRevision
	// changed has the files of the change, from the top. unclaimed has those that no judged app is known to use.
	changed, unclaimed []string
	// now and then are the footprints in the working tree and in the base.
	now, then *argocd.Footprints
	suspects  []suspect
}

func newGate(ctx context.Context, p *Planner, base *baseRevision) (*gate, error) {
	changed, err := base.options.Store.Changed(ctx)
	limit := p.Common.Settings().SizeLimit()
	return &gate{
		store: p.Store, base: base, changed: changed, unclaimed: slices.DeleteFunc(slices.Clone(changed), isNoInput),
		now:  &argocd.Footprints{Top: p.Store.Root(), MaxSize: limit},
		then: &argocd.Footprints{Top: base.options.Store.Root(), MaxSize: limit},
	}, err
}

// add takes in one environment.
func (g *gate) add(ctx context.Context, c *comparison, outcomes []report.Outcome, coverage *report.Environment) {
	g.excuse(ctx, c, outcomes, coverage)
	if len(g.changed) == 0 {
		return
	}
	g.notePinned(ctx, c.after, coverage)
	g.claim(ctx, c)
	g.suspectSets(ctx, c)
	g.suspectMirrors(ctx, c.after)
}

// footprintOf covers both revisions, so that a deleted file counts.
func (g *gate) footprintOf(ctx context.Context, sources []manifest.Field, isOwn argocd.SourceTest, generated ...string) argocd.Footprint {
	return slices.Concat(g.now.OfSources(ctx, sources, isOwn, generated...), g.then.OfSources(ctx, sources, isOwn, generated...))
}

// inWorkingTree returns the test for a source that the change reaches once it is merged. A template may turn out to be one.
func (g *gate) inWorkingTree(ctx context.Context) argocd.SourceTest {
	return func(source manifest.Field) bool {
		repoURL, revision := source.Get("repoURL").Text(), source.Get("targetRevision").Text()
		return argocd.IsTemplate(repoURL) || g.store.IsWorkingTree(ctx, repoURL, revision) ||
			(argocd.IsTemplate(revision) && g.store.IsCheckout(repoURL))
	}
}

func (g *gate) footprintOfApp(ctx context.Context, a *app) argocd.Footprint {
	if !a.IsRoot() {
		return g.footprintOf(ctx, a.Application.Sources(), g.inWorkingTree(ctx))
	}
	if len(a.Sources) == 0 {
		return nil
	}
	return g.now.OfRoot(ctx, a.Sources[0].Source)
}

func (g *gate) footprintOfSet(ctx context.Context, set argocd.Set) argocd.Footprint {
	generators := set.Object.Get("spec", "generators")
	// The apps of a pull request follow its branch, and those of a provider other repositories.
	follows := func(kind string) bool { return len(set.Generators(kind)) > 0 }
	isOwn := func(source manifest.Field) bool {
		isElsewhere := (follows("pullRequest") && argocd.IsTemplate(source.Get("targetRevision").Text())) ||
			(follows("scmProvider") && argocd.IsTemplate(source.Get("repoURL").Text()))
		return !isElsewhere && g.inWorkingTree(ctx)(source)
	}
	ofApps := g.footprintOf(ctx, templateOf(set).Sources(), isOwn, argocd.GeneratedPaths(generators)...)
	return append(ofApps, argocd.OfGenerators(generators)...)
}

func templateOf(set argocd.Set) argoapi.Application {
	return argoapi.Application{Field: set.Object.Get("spec", "template")}
}

func (g *gate) touches(footprint argocd.Footprint) bool {
	return slices.ContainsFunc(g.changed, footprint.Has)
}

// excuse turns each failure that the change has no part in into coverage. The outcomes are in the order of [judged.describe].
func (g *gate) excuse(ctx context.Context, c *comparison, outcomes []report.Outcome, coverage *report.Environment) {
	all := slices.Concat(c.after.apps, c.after.roots)
	for i := range outcomes {
		outcome := &outcomes[i]
		switch {
		case len(outcome.Failures) == 0:
			continue
		case i < len(all) && g.isOldFailure(ctx, c, all[i]):
			g.suspectChildrenOf(ctx, all[i], outcome)
		case i >= len(all) && g.isOldFailureOfSet(ctx, c, outcome.Application):
		default:
			continue
		}
		reason := "it does not render, nor did it in the base: " + outcome.Failures[0].Message
		coverage.Gaps = append(coverage.Gaps, finding.Gap{Name: nameOf(outcome), Reason: reason, IsAccepted: true})
		// The change may yet break its Application, as by taking its project away.
		isNew := func(o report.Object) bool {
			return slices.ContainsFunc(o.Records, func(r finding.Record) bool { return r.Severity != finding.Info })
		}
		outcome.Failures, outcome.IsSkipped = nil, !slices.ContainsFunc(outcome.Objects, isNew)
	}
}

func nameOf(outcome *report.Outcome) string {
	if outcome.Application == "" {
		return outcome.Name()
	}
	return outcome.Application
}

func (g *gate) isOldFailure(ctx context.Context, c *comparison, a *app) bool {
	if g.touches(g.footprintOfApp(ctx, a)) {
		return false
	}
	if !a.IsRoot() {
		_, hasFailed := c.oldFailureOf(a.Name)
		old := c.oldApps[a.Name]
		return hasFailed && old != nil && isSameValue(old.Application.Get("spec"), a.Application.Get("spec"))
	}
	return slices.ContainsFunc(c.before.roots, func(old *app) bool {
		if len(old.failures) == 0 || len(old.Sources) == 0 || len(a.Sources) == 0 {
			return false
		}
		was, now := old.Sources[0].Source, a.Sources[0].Source
		isSameRoot := g.base.respell(was.Path) == now.Path && g.base.respell(was.ValueFile) == now.ValueFile
		return isSameRoot && !g.touches(g.then.OfRoot(ctx, was))
	})
}

func (g *gate) isOldFailureOfSet(ctx context.Context, c *comparison, name string) bool {
	_, hasFailed := c.oldFailureOf(name)
	return hasFailed && !slices.ContainsFunc(c.after.Sets, func(set argocd.Set) bool {
		return set.Name == name && (c.isRedefined(set) || g.touches(g.footprintOfSet(ctx, set)))
	})
}

func isSameValue(a, b manifest.Field) bool { return len(manifest.Differences(a.Value, b.Value)) == 0 }

// isRedefined reports whether the change adds the set, or gives it another spec.
func (c *comparison) isRedefined(set argocd.Set) bool {
	return !slices.ContainsFunc(c.before.Sets, func(old argocd.Set) bool {
		return old.Name == set.Name && isSameValue(old.Object.Get("spec"), set.Object.Get("spec"))
	})
}

// notePinned names the apps that are made from a changed file, but from another revision of it.
func (g *gate) notePinned(ctx context.Context, after *judged, coverage *report.Environment) {
	for _, a := range after.apps {
		revision := ""
		isPinned := func(source manifest.Field) bool {
			if !g.store.IsCheckout(source.Get("repoURL").Text()) || g.inWorkingTree(ctx)(source) {
				return false
			}
			revision = source.Get("targetRevision").Text()
			return true
		}
		if footprint := g.footprintOf(ctx, a.Application.Sources(), isPinned); g.touches(footprint) {
			reason := fmt.Sprintf("with the change, since it is read from %s, which the change does not go to", revision)
			coverage.Gaps = append(coverage.Gaps, finding.Gap{Name: a.Name, Reason: reason, IsAccepted: true})
			g.unclaimed = slices.DeleteFunc(g.unclaimed, footprint.Has)
		}
	}
}
