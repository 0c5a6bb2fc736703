package plan

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/lib/paths"
)

// baseRevision is the repository as it was. It is judged with today's config.
type baseRevision struct {
	options      argocd.Options
	environments []argocd.Environment
	// top is that of the working tree.
	top string
	// isMoved has the paths of the base that the working tree has elsewhere.
	isMoved map[string]bool
}

// openBase returns nil without a base.
func (p *Planner) openBase(ctx context.Context, given []string) (*baseRevision, error) {
	if p.Base == "" {
		return nil, nil
	}
	store, err := p.Store.At(ctx, p.Base)
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	base := &baseRevision{options: p.Options, top: p.Store.Root(), isMoved: map[string]bool{}}
	common := &base.options.Common
	base.options.Store = store
	common.Options.Helm.ValueFiles = base.counterparts(common.Options.Helm.ValueFiles)
	common.Defaults.Repository.Values = base.counterparts(common.Defaults.Repository.Values)
	base.environments, _, err = p.search(ctx, base, given)
	if err == nil && len(given) == 0 && !p.IgnoreOwnConfig && len(p.Common.Settings().Repository.Environments) > 0 {
		err = p.addConfiguredRoots(ctx, base)
	}
	return base, err
}

// addConfiguredRoots adds the roots that the base's own config has, and that the change removes or replaces.
func (p *Planner) addConfiguredRoots(ctx context.Context, base *baseRevision) error {
	// A config that was broken described nothing.
	old, _ := config.LoadIfPresent(filepath.Join(base.options.Store.Root(), p.Home, config.DefaultFile))
	for _, env := range old.Repository.Environments {
		roots := slices.DeleteFunc(slices.Clone(env.Roots), func(root string) bool { return !base.isGone(root) || base.isMoved[root] })
		if len(roots) == 0 {
			continue
		}
		found, _, err := argocd.Search(ctx, base.options, config.Environment{Name: env.Name, Roots: roots}, false)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(base.environments, func(known argocd.Environment) bool { return known.Name == env.Name })
		if i < 0 {
			i = len(base.environments)
			base.environments = append(base.environments, argocd.Environment{Environment: found[0].Environment})
		}
		if len(base.environments[i].RootSources) == 0 {
			base.environments[i].Settings.Repository.Values = env.Settings.Repository.Values
		}
		base.environments[i].RootSources = append(base.environments[i].RootSources, found[0].RootSources...)
	}
	return nil
}

// counterparts returns the base's copy of each path of the checkout, and leaves out those that are new.
func (b *baseRevision) counterparts(given []string) (found []string) {
	for _, path := range given {
		real, err := paths.Real(path)
		// A checkout within this one has no other revision.
		checkout, isInGit := paths.RepositoryOf(real)
		if err != nil || !exists(path) || !paths.Within(b.top, real) || (isInGit && !paths.Within(checkout, b.top) && !b.has(checkout)) {
			found = append(found, path)
			continue
		}
		below, _ := filepath.Rel(b.top, real)
		if old := filepath.Join(b.options.Store.Root(), below); exists(old) {
			found = append(found, old)
		} else if moved := b.movedTo(real); moved != "" {
			found = append(found, moved)
			b.isMoved[moved] = true
		}
	}
	return found
}

// has reports whether the base has a path of the working tree.
func (b *baseRevision) has(real string) bool {
	below, _ := filepath.Rel(b.top, real)
	return exists(filepath.Join(b.options.Store.Root(), below))
}

// deployed returns the paths of the working tree that an app or a root has in the base. One that the change leaves unused is no new root.
func (b *baseRevision) deployed() map[string]bool {
	if b == nil {
		return nil
	}
	found := map[string]bool{}
	for _, env := range b.environments {
		for path, isDeployed := range env.Deployed {
			if below, _ := filepath.Rel(b.options.Store.Root(), path); isDeployed {
				found[filepath.Join(b.top, below)] = true
			}
		}
	}
	return found
}

// pair adds an empty environment for each one that only the base has. If one revision's roots
// are split into environments and the other's are not, it matches them by the roots that they share.
func (b *baseRevision) pair(environments []argocd.Environment) []argocd.Environment {
	if b == nil {
		return environments
	}
	for i := range b.environments {
		old := &b.environments[i]
		same := slices.IndexFunc(environments, func(env argocd.Environment) bool { return env.Name == old.Name })
		if same < 0 && (old.Name == "" || (len(environments) == 1 && environments[0].Name == "")) {
			same = b.nearest(*old, environments)
		}
		if same < 0 {
			same = slices.IndexFunc(environments, func(env argocd.Environment) bool { return b.isRenamedTo(*old, env) })
		}
		if same >= 0 {
			old.Name = environments[same].Name
		} else if len(old.RootSources) > 0 {
			environments = append(environments, argocd.Environment{Environment: old.Environment})
		}
	}
	return environments
}

// nearest returns the index of the environment that has all of old's roots or only those, or -1.
func (b *baseRevision) nearest(old argocd.Environment, environments []argocd.Environment) int {
	return slices.IndexFunc(environments, func(env argocd.Environment) bool {
		shared := 0
		for _, root := range old.RootSources {
			if slices.ContainsFunc(env.RootSources, func(other input.Source) bool { return other.Path == b.respell(root.Path) }) {
				shared++
			}
		}
		return shared > 0 && shared == min(len(old.RootSources), len(env.RootSources))
	})
}

// environment returns the base's counterpart, which has no roots if it is new.
func (b *baseRevision) environment(env argocd.Environment) argocd.Environment {
	if i := slices.IndexFunc(b.environments, func(old argocd.Environment) bool { return old.Name == env.Name }); i >= 0 {
		return b.environments[i]
	}
	return argocd.Environment{Environment: env.Environment}
}

// respell returns the working tree's name for a file of the base.
func (b *baseRevision) respell(path string) string {
	real, err := paths.Real(path)
	if err != nil || path == "" || !paths.Within(b.options.Store.Root(), real) {
		return path
	}
	below, _ := filepath.Rel(b.options.Store.Root(), real)
	return paths.Display(filepath.Join(b.top, below))
}
