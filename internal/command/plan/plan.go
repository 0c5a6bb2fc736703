// Package plan judges what Argo CD would deploy from a repository, each cluster as a whole.
package plan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/preadmit/preadmit/internal/app"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/redact"
	"github.com/preadmit/preadmit/internal/report"
)

// Planner holds the options of one run.
type Planner struct {
	argocd.Options
	// Base, if set, is the revision that the working tree is a change from.
	Base string
	// Out, if set, is the folder that gets each app's objects.
	Out string
	// Environments and Apps select what is reported and written. Apps are globs.
	Environments, Apps []string
}

// Run plans the roots at the paths, or with none those that are configured or found.
func (p *Planner) Run(ctx context.Context, given []string) (report.Report, error) {
	result := report.Report{Plan: &report.Plan{Base: p.Base}, Secrets: &redact.Secrets{}}
	p.Common.IsCompared = p.Base != ""
	isWanted, err := argocd.Globs("--app", p.Apps)
	if len(p.Apps) == 0 {
		isWanted = func(string) bool { return true }
	}
	if err = errors.Join(err, p.checkSettings()); err != nil {
		return result, err
	}
	environments, skipped, err := p.search(ctx, nil, given)
	if err != nil {
		return result, err
	}
	base, err := p.openBase(ctx, given)
	if err != nil {
		return result, err
	}
	if environments, err = p.choose(base.pair(environments)); err != nil {
		return result, err
	}
	result.Skipped, result.Plan.IsBaseAhead = skipped, base != nil && base.options.Store.IsAhead(ctx)
	isQualified := strings.Contains(strings.Join(p.Apps, ""), "/")
	for _, env := range environments {
		// Reports name an app after its environment.
		isWantedHere := func(name string) bool {
			return isWanted(name) || (isQualified && isWanted(env.Name+"/"+name))
		}
		if err := p.runEnvironment(ctx, env, base, isWantedHere, &result); err != nil {
			return result, err
		}
	}
	if len(result.Apps) == 0 && !slices.ContainsFunc(result.Plan.Environments, func(e report.Environment) bool { return len(e.Gaps) > 0 }) {
		if len(p.Apps) > 0 {
			return result, fmt.Errorf("--app: no Application matches %s", strings.Join(p.Apps, " or "))
		}
		return result, errors.New("found no Application or ApplicationSet; name the roots, or use preadmit check for plain charts and manifests")
	}
	return result.Masked(), nil
}

// checkSettings reports a wrong setting once, and not for every app.
func (p *Planner) checkSettings() error {
	err := p.Pipeline.CheckSettings(p.Common.Settings())
	for _, env := range p.Common.Settings().Repository.Environments {
		for _, cluster := range append(slices.Clip(env.Clusters), config.Cluster{}) {
			if err == nil && (len(p.Environments) == 0 || slices.Contains(p.Environments, env.Name)) {
				err = p.Pipeline.CheckSettings(p.Common.Defaults.Merge(env.Settings).Merge(cluster.Settings).Merge(p.Common.Overrides))
			}
		}
	}
	return err
}

// search finds the environments of the base or, if that is nil, of the working tree.
func (p *Planner) search(ctx context.Context, base *baseRevision, given []string) (found []argocd.Environment, skipped []app.Skip, err error) {
	options := p.Options
	if base != nil {
		options = base.options
	}
	stated := slices.Clone(p.Common.Settings().Repository.Environments)
	if len(p.Environments) > 0 {
		stated = slices.DeleteFunc(stated, func(env config.Environment) bool { return !slices.Contains(p.Environments, env.Name) })
	}
	// Paths stand in for the roots of the one environment that is named, and otherwise know of none.
	if len(given) > 0 && len(stated) == 1 && len(p.Environments) == 1 {
		stated[0].Roots = given
	} else if len(given) > 0 || len(p.Common.Settings().Repository.Environments) == 0 {
		stated = []config.Environment{{Roots: given}}
	}
	if out, err := paths.Real(p.Out); p.Out != "" && err == nil {
		// What an earlier run wrote there holds Applications too.
		below, _ := filepath.Rel(filepath.Join(p.Store.Root(), p.Home), out)
		options.Common.Overrides.Repository.Exclude = append(slices.Clip(options.Common.Overrides.Repository.Exclude), glob.QuoteMeta(filepath.ToSlash(below)))
	}
	for _, env := range stated {
		searchesAll := len(env.Roots) == 0
		if searchesAll {
			env.Roots = []string{paths.Display(p.Store.Root())}
		}
		if base != nil {
			env.Roots, env.Settings.Repository.Values = base.counterparts(env.Roots), base.counterparts(env.Settings.Repository.Values)
		}
		more, moreSkipped, err := argocd.Search(ctx, options, env, searchesAll)
		if missing, isMissing := errors.AsType[*fs.PathError](err); isMissing {
			err = fmt.Errorf("%s: %w", missing.Path, missing.Err)
		}
		if err != nil {
			return nil, nil, err
		}
		found, skipped = append(found, more...), append(skipped, moreSkipped...)
	}
	return found, skipped, nil
}

func (p *Planner) choose(environments []argocd.Environment) ([]argocd.Environment, error) {
	var names []string
	for _, env := range p.Common.Settings().Repository.Environments {
		names = append(names, env.Name)
	}
	for _, env := range environments {
		names = append(names, env.Name)
	}
	for _, name := range p.Environments {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("--environment: there is none named %q%s", name, suggest.Hint(name, names))
		}
	}
	return slices.DeleteFunc(environments, func(env argocd.Environment) bool {
		return len(p.Environments) > 0 && !slices.Contains(p.Environments, env.Name)
	}), nil
}

func (p *Planner) runEnvironment(ctx context.Context, env argocd.Environment, base *baseRevision, isWanted func(string) bool, into *report.Report) error {
	var before *judged
	var err error
	if base != nil {
		if before, err = judge(ctx, base.options, base.environment(env)); err != nil {
			return fmt.Errorf("in the base revision: %w", err)
		}
		env.Before = before.applied
		before.addSecretsTo(into.Secrets)
	}
	after, err := judge(ctx, p.Options, env)
	if err != nil {
		return err
	}
	after.addSecretsTo(into.Secrets)
	outcomes, coverage := after.describe(ctx)
	if p.Out != "" {
		if err := after.write(ctx, filepath.Join(p.Out, env.Name), isWanted); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
	}
	if base != nil {
		if outcomes, err = compare(ctx, before, after, outcomes, &coverage, base.respell); err != nil {
			return err
		}
	}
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
	if coverage.Gaps = slices.DeleteFunc(coverage.Gaps, func(gap report.Gap) bool { return !isWanted(gap.Name) }); hidden > 0 {
		coverage.Gaps = append(coverage.Gaps, report.Gap{Name: report.Count(hidden, "app") + " outside --app", Reason: "not rendered, so what they install is not known", IsAccepted: true})
	}
	into.Plan.Environments = append(into.Plan.Environments, coverage)
	return nil
}

// Locate returns a folder of the checkout that the paths are in, and the folder whose config describes it:
// the working directory if that has one, and else the top of the checkout.
func Locate(given []string) (checkout, home string) {
	checkout, home = ".", "."
	for _, path := range append(slices.Clip(given[:min(len(given), 1)]), ".") {
		real, _ := paths.Real(path)
		if above := slices.Collect(paths.Upwards(real)); paths.IsRepository(above[len(above)-1]) {
			checkout = paths.Display(above[len(above)-1])
			break
		}
	}
	if !paths.IsFile(config.DefaultFile) {
		home = checkout
	}
	return checkout, home
}
