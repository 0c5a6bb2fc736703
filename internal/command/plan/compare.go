package plan

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/internal/command/check"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// comparison is one environment before and after a change.
type comparison struct {
	before, after *judged
	// oldApps and newApps are by name.
	oldApps, newApps map[string]*argocd.App
	descendants      func() map[definer][]*argocd.App
}

// compare adds the changes to the outcomes of after, sets apart what before had too, and adds the apps that go.
func compare(ctx context.Context, before, after *judged, outcomes []report.Outcome, coverage *report.Environment, respell func(path string) string) ([]report.Outcome, error) {
	c := &comparison{before: before, after: after, oldApps: byName(before.Apps), newApps: byName(after.Apps)}
	c.descendants = sync.OnceValue(c.findDescendants)
	oldOutcomes, _ := before.describe(ctx)
	setApart(outcomes, oldOutcomes)
	for i, a := range after.Apps {
		old := c.oldApps[a.Name]
		if a.IsSkipped || len(a.Failures) > 0 {
			continue
		}
		if failure, hasFailed := c.failureInBase(a, oldOutcomes); hasFailed {
			// A change that mends the input is not to blame for it.
			reason := "as a change, since the base does not render: " + failure.Message
			outcomes[i].Fate, coverage.Gaps = report.AppNotCompared, append(coverage.Gaps, report.Gap{Name: a.Name, Reason: reason, IsAccepted: failure.OfInput})
			continue
		}
		changes, removals := c.changesOf(old, a)
		if outcomes[i].Changes = changes; old == nil {
			outcomes[i].Fate = report.AppAdded
		} else {
			setDrawnApart(&outcomes[i], a)
			removals = append(removals, c.removalsByOldOwner(old, a)...)
		}
		if err := c.warnOfLoss(ctx, &outcomes[i], removals, a.Settings, a.Position(ctx, nil)); err != nil {
			return nil, err
		}
	}
	for i, old := range before.Apps {
		if c.newApps[old.Name] != nil || c.oldApps[old.Name] != old || c.isHidden(old) {
			continue
		}
		outcome := report.Outcome{App: oldOutcomes[i].App, Application: old.Name, Environment: after.env.Name, Cluster: oldOutcomes[i].Cluster, Fate: report.AppRemoved}
		outcome.Lineage.Destination = oldOutcomes[i].Lineage.Destination
		changes, removals := c.changesOf(old, nil)
		if c.isDeleted(old) && old.Application.Cascades() {
			removals = slices.Insert(removals, 0, removal{old.Application.Map(), "the Application goes"})
		}
		at := old.Position(ctx, nil)
		outcome.Changes, outcome.Path, outcome.Notes, at.File = changes, respell(outcome.Path), nil, respell(at.File)
		if err := c.warnOfLoss(ctx, &outcome, removals, after.settings(), at); err != nil {
			return nil, err
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes, nil
}

func byName(apps []*argocd.App) map[string]*argocd.App {
	named := map[string]*argocd.App{}
	for _, a := range apps {
		named[a.Name] = a
	}
	return named
}

// isHidden reports whether an app may be missing only because what defines it was not rendered.
func (c *comparison) isHidden(old *argocd.App) bool {
	for a, depth := old, 0; a.Definition != nil && depth <= argocd.MaxDepth; a, depth = a.Owner, depth+1 {
		if a.IsGenerated() && slices.ContainsFunc(c.after.Sets, func(s argocd.Set) bool { return s.Name == a.Object.Name() && (s.Failure != nil || len(s.Gaps) > 0) }) {
			return true
		}
		if a.Owner.Definition == nil {
			return slices.ContainsFunc(c.after.Inputs, func(input *argocd.App) bool { return len(input.Failures) > 0 })
		}
		if owner := c.newApps[a.Owner.Name]; owner != nil {
			return len(owner.Failures) > 0 || owner.IsSkipped
		}
	}
	return false
}

// failureInBase returns why the base does not show what an app was: it failed there, or what might have defined it did.
func (c *comparison) failureInBase(a *argocd.App, old []report.Outcome) (report.Failure, bool) {
	failureOf := func(name string) (report.Failure, bool) {
		i := slices.IndexFunc(old, func(o report.Outcome) bool { return o.Application == name && len(o.Failures) > 0 })
		if i < 0 {
			return report.Failure{}, false
		}
		return old[i].Failures[0], true
	}
	for depth := 0; a.Definition != nil && depth <= argocd.MaxDepth; a, depth = a.Owner, depth+1 {
		if was := c.oldApps[a.Name]; was != nil && len(was.Failures) == 0 {
			return report.Failure{}, false
		} else if was != nil {
			return failureOf(a.Name)
		}
		if failure, hasFailed := failureOf(a.Object.Name()); hasFailed && a.IsGenerated() {
			return failure, true
		}
	}
	return failureOf("")
}

// setDrawnApart takes what follows from a random value of an unchanged object to be as old as the object.
func setDrawnApart(outcome *report.Outcome, a *argocd.App) {
	if len(a.Host.Unstable) == 0 {
		return
	}
	outcome.SetApart(report.InBase, func(r finding.Record) bool {
		isChanged := slices.ContainsFunc(outcome.Changes, func(c report.Change) bool { return c.Kind == r.Object.Kind && c.Name == r.Object.Name })
		return !isChanged && (strings.HasPrefix(r.Rule, "update/") || r.Rule == "argocd/unstable-render")
	})
}

// findingKey leaves out lines and list positions, which move when something else changes.
type findingKey struct {
	app, rule, kind, namespace, name, text string
	severity                               finding.Severity
}

var movable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[\d+\]|\S*/\S*:\d+|\S+\.(ya?ml|json):\d+`) })

func setApart(outcomes, old []report.Outcome) {
	keyOf := func(outcome *report.Outcome, r finding.Record) findingKey {
		return findingKey{outcome.Application, r.Rule, r.Object.Kind, r.Object.Namespace, r.Object.LastingName(), movable().ReplaceAllString(r.Field+" "+r.Message, ""), r.Severity}
	}
	had := map[findingKey]int{}
	for i := range old {
		for _, o := range old[i].Objects {
			for _, r := range o.Records {
				had[keyOf(&old[i], r)]++
			}
		}
	}
	for i := range outcomes {
		outcomes[i].SetApart(report.InBase, func(r finding.Record) bool {
			key := keyOf(&outcomes[i], r)
			had[key]--
			return had[key] >= 0
		})
	}
}

// removal is an object of the base that the change deletes, and how, as a clause.
type removal struct {
	value map[string]any
	how   string
}

func (c *comparison) warnOfLoss(ctx context.Context, outcome *report.Outcome, removals []removal, settings config.Config, at finding.Position) error {
	for _, r := range removals {
		source := manifest.Source{Data: manifest.YAML(r.value)}
		objects, err := c.after.judgeOnly(ctx, []manifest.Source{source}, settings, &rule.Plan{Role: rule.Removed, Removal: r.how}, "argocd/data-loss")
		if err != nil {
			return err
		}
		if len(objects) > 0 && len(objects[0].Records) > 0 {
			described := check.DescribeObject(objects[0], func(int) finding.Position { return at })
			described.IsAside = true
			outcome.Objects = append(outcome.Objects, described)
		}
	}
	return nil
}

// rendersTheSame spares the parsing of an app that the change does not touch.
func rendersTheSame(old, current *argocd.App) bool {
	return old != nil && current != nil && old.Cluster.Server == current.Cluster.Server && old.Settings.Namespace == current.Settings.Namespace &&
		slices.EqualFunc(old.Objects(), current.Objects(), (*manifest.Object).IsCopyOf)
}
