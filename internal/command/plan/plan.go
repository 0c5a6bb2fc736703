// Package plan judges what Argo CD would deploy from a repository, each cluster as a whole.
//
// For each environment, deploy/argocd finds and renders the apps. judge.go edits them and runs the rules, and describe.go
// turns that into outcomes. With a base, all this is done for the base first, and compare.go adds what the change does.
// gate.go and unjudged.go then decide, from the changed files, which of the apps that were not judged fail the run.
package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
	"github.com/preadmit/preadmit/internal/report"
)

// Planner holds the options of one run.
type Planner struct {
	argocd.Options
	Pipeline *pipeline.Pipeline
	// Base, if set, is the revision that the working tree is a change from.
	Base string
	// Out, if set, is the folder that gets each app's objects.
	Out string
	// Environments and Apps select what is reported and written. Apps are globs.
	Environments, Apps []string
	// OwnFiles are the config, the baseline and the folder of a catalog.
	OwnFiles []string

	committed committed
}

// Run plans the roots at the paths, or with none those that are configured or found.
func (p *Planner) Run(ctx context.Context, given []string) (report.Report, error) {
	result := report.Report{Plan: &report.Plan{Base: p.Base}, Secrets: &redact.Secrets{}}
	p.Prepare()
	isWanted, err := p.wantedApps()
	if err = errors.Join(err, p.checkSettings()); err != nil {
		return result, err
	}
	ownFiles := fromTop(p.Store.Root(), p.OwnFiles)
	p.excludeOut()
	remove, err := p.readAsCommitted(ctx, given)
	if err != nil {
		return result, err
	}
	defer remove()
	changes, err := p.runEnvironments(ctx, given, isWanted, &result)
	if err != nil {
		return result, err
	}
	if changes != nil {
		changes.conclude(isWanted, &result)
		result.Plan.Notices = changes.notices(result.Apps, ownFiles, len(given)+len(p.Environments) == 0)
	}
	result.Respell(p.committed.respell)
	switch {
	case len(result.Apps) > 0 || slices.ContainsFunc(result.Plan.Environments, func(e report.Environment) bool { return len(e.Gaps) > 0 }):
		return result.Masked(), nil
	case len(p.Apps) > 0:
		return result, fmt.Errorf("--app: no Application matches %s", strings.Join(p.Apps, " or "))
	}
	return result, argocd.NothingFound(ctx, p.Store.Root())
}

// Prepare fills in the options with which apps are rendered to be judged.
func (p *Planner) Prepare() {
	p.Clusters, p.Plugin = p.Pipeline.Clusters, p.asPlugin
	p.Common.Options.HelmSetup.OnlyJudges = true
}

// wantedApps returns the test for Apps. Reports name an app after its environment, so a glob may have both.
func (p *Planner) wantedApps() (func(environment, name string) bool, error) {
	matches, err := argocd.Globs("--app", p.Apps)
	isQualified := strings.Contains(strings.Join(p.Apps, ""), "/")
	return func(environment, name string) bool {
		return len(p.Apps) == 0 || matches(name) || (isQualified && matches(environment+"/"+name))
	}, err
}

// runEnvironments returns nil without a base.
func (p *Planner) runEnvironments(
	ctx context.Context, given []string, isWanted func(environment, name string) bool, into *report.Report,
) (changes *gate, err error) {
	base, err := p.openBase(ctx, given)
	if err != nil {
		return nil, err
	}
	if base != nil {
		into.Plan.IsBaseAhead = base.options.Store.IsAhead(ctx)
		if changes, err = newGate(ctx, p, base); err != nil {
			return nil, err
		}
	}
	p.NoRoots = base.deployed()
	environments, skipped, err := p.search(ctx, nil, given)
	if err != nil {
		return nil, err
	}
	into.Skipped = skipped
	if environments, err = p.choose(base.pair(environments)); err != nil {
		return nil, err
	}
	for _, env := range environments {
		if err := p.runEnvironment(ctx, env, changes, func(name string) bool { return isWanted(env.Name, name) }, into); err != nil {
			return nil, err
		}
	}
	return changes, nil
}

// asPlugin is [argocd.Options.Plugin]. An app's errors are reported when it is judged.
func (p *Planner) asPlugin(ctx context.Context, rendered deploy.App) []*manifest.Stream {
	if result, _ := p.Pipeline.EditReadable(ctx, rendered); result != nil {
		return result.Streams
	}
	return nil
}

// checkSettings reports a wrong setting once, and not for every app.
func (p *Planner) checkSettings() error {
	err := p.Pipeline.CheckSettings(p.Common.Settings())
	for _, env := range p.Common.Settings().Repository.Environments {
		for _, cluster := range append(slices.Clip(env.Clusters), config.Cluster{}) {
			if err == nil && p.wants(env.Name) {
				err = p.Pipeline.CheckSettings(p.Common.Defaults.Merge(env.Settings).Merge(cluster.Settings).Merge(p.Common.Overrides))
			}
		}
	}
	return err
}

// follow renders and judges one environment of one revision.
func (p *Planner) follow(ctx context.Context, options argocd.Options, env argocd.Environment, base *judged) (*judged, error) {
	found, err := argocd.Follow(ctx, options, env)
	if err != nil {
		return nil, err
	}
	render.StopWorkers()
	settings := options.Common.Defaults.Merge(env.Settings).Merge(options.Common.Overrides)
	rendered := revision{
		Deployment: found, name: env.Name, isGuessed: env.IsGuessed, settings: settings,
		top: options.Store.Root(), isCopy: options.Store.Root() != p.committed.top, isBase: options.Store != p.Store, base: base,
	}
	return judge(ctx, p.Pipeline, rendered, false)
}

func (p *Planner) runEnvironment(
	ctx context.Context, env argocd.Environment, changes *gate, isWanted func(string) bool, into *report.Report,
) (err error) {
	var before *judged
	if changes != nil {
		if before, err = p.follow(ctx, changes.base.options, changes.base.environment(env), nil); err != nil {
			return fmt.Errorf("in the base revision: %w", err)
		}
		before.addSecretsTo(into.Secrets)
	}
	after, err := p.follow(ctx, p.Options, env, before)
	if err != nil {
		return err
	}
	after.addSecretsTo(into.Secrets)
	outcomes, coverage := after.describe(ctx)
	if p.Out != "" {
		if err := p.write(ctx, env, after.revision, isWanted); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
	}
	if changes != nil {
		c := newComparison(ctx, after)
		if err := c.addChanges(ctx, outcomes, &coverage); err != nil {
			return err
		}
		removed, err := c.removedApps(ctx, changes.base.respell)
		if err != nil {
			return err
		}
		changes.add(ctx, c, outcomes, &coverage)
		outcomes = append(outcomes, removed...)
	}
	addWanted(into, outcomes, coverage, isWanted)
	return nil
}

// addWanted adds one environment to the report, with only the apps that were asked for.
func addWanted(into *report.Report, outcomes []report.Outcome, coverage report.Environment, isWanted func(string) bool) {
	hidden := 0
	for _, outcome := range outcomes {
		switch {
		case outcome.IsSkipped, outcome.Application == "" && outcome.IsQuiet():
		case outcome.Application == "" || isWanted(outcome.Application):
			into.Apps = append(into.Apps, outcome)
		case len(outcome.Failures) > 0:
			hidden++
		}
	}
	coverage.Gaps = slices.DeleteFunc(coverage.Gaps, func(gap finding.Gap) bool { return !isWanted(gap.Name) })
	if hidden > 0 {
		coverage.Gaps = append(coverage.Gaps, finding.Gap{
			Name: report.Count(hidden, "app") + " outside --app", Reason: "not rendered, so what they install is not known", IsAccepted: true,
		})
	}
	into.Plan.Environments = append(into.Plan.Environments, coverage)
}
