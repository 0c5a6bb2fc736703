package plan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/gobwas/glob"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/lib/suggest"
)

// search finds the environments of the base or, if that is nil, of the working tree.
func (p *Planner) search(ctx context.Context, base *baseRevision, given []string) (found []argocd.Environment, _ []finding.Skip, _ error) {
	options := p.Options
	if base != nil {
		options = base.options
	}
	var skipped []finding.Skip
	for _, env := range p.statedEnvironments(given) {
		searchesAll := len(env.Roots) == 0
		env.Roots = p.committed.counterparts(env.Roots)
		env.Settings.Repository.Values = p.committed.counterparts(env.Settings.Repository.Values)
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

// excludeOut keeps the search from what an earlier run has written, which holds Applications too.
func (p *Planner) excludeOut() {
	if out, err := paths.Real(p.Out); p.Out != "" && err == nil {
		below, _ := filepath.Rel(filepath.Join(p.Store.Root(), p.Home), out)
		exclude := &p.Common.Overrides.Repository.Exclude
		*exclude = append(slices.Clip(*exclude), glob.QuoteMeta(filepath.ToSlash(below)))
	}
}

// statedEnvironments returns the configured ones that are asked for, or else one with no name whose roots are the paths.
func (p *Planner) statedEnvironments(given []string) []config.Environment {
	configured := p.Common.Settings().Repository.Environments
	stated := slices.DeleteFunc(slices.Clone(configured), func(env config.Environment) bool { return !p.wants(env.Name) })
	switch {
	case len(given) > 0 && len(stated) == 1 && len(p.Environments) == 1:
		stated[0].Roots = given
	case len(given) > 0 || len(configured) == 0:
		return []config.Environment{{Roots: given}}
	}
	return stated
}

func (p *Planner) wants(environment string) bool {
	return len(p.Environments) == 0 || slices.Contains(p.Environments, environment)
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
	return slices.DeleteFunc(environments, func(env argocd.Environment) bool { return !p.wants(env.Name) }), nil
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
