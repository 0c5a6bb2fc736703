package plan

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/internal/app"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/discover/argocd"
	"github.com/preadmit/preadmit/internal/paths"
	"github.com/preadmit/preadmit/internal/source"
)

// baseRevision is the repository as it was. It is read with today's config.
type baseRevision struct {
	options      argocd.Options
	environments []argocd.Environment
	// top is that of the working tree.
	top string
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
	base := &baseRevision{options: p.Options, top: p.Store.Root()}
	common := &base.options.Common
	base.options.Store = store
	common.Options.Helm.ValueFiles = p.inBase(store, common.Options.Helm.ValueFiles)
	common.Defaults.Repository.Values = p.inBase(store, common.Defaults.Repository.Values)
	if base.environments, _, err = p.search(ctx, base.options, given); err != nil {
		return nil, err
	}
	return base, p.addGoneRoots(ctx, base, given)
}

// addGoneRoots finds the base's roots that today's paths or config cannot name, since the change renames or removes them.
func (p *Planner) addGoneRoots(ctx context.Context, base *baseRevision, given []string) error {
	var candidates []config.Environment
	if len(given) > len(p.inBase(base.options.Store, given)) {
		candidates = []config.Environment{{Name: "base"}}
	} else if len(given) == 0 && !p.IgnoreOwnConfig && len(p.Common.Settings().Repository.Environments) > 0 {
		// A config that was broken described nothing.
		old, _ := config.LoadIfPresent(filepath.Join(base.options.Store.Root(), p.Home, config.DefaultFile))
		candidates = old.Repository.Environments
	}
	isStillThere := func(path string) bool {
		_, err := os.Stat(base.respell(path))
		return err == nil
	}
	for _, old := range candidates {
		roots := slices.DeleteFunc(slices.Clone(old.Roots), func(root string) bool { return isStillThere(root) || (!paths.IsFile(root) && !paths.IsDir(root)) })
		if len(given) > 0 {
			roots = []string{base.options.Store.Root()}
		} else if len(roots) == 0 {
			continue
		}
		found, _, err := argocd.Search(ctx, base.options, config.Environment{Name: old.Name, Roots: roots}, len(given) > 0)
		if err != nil {
			return err
		}
		gone := found[0]
		if len(given) > 0 {
			gone.Inputs = slices.DeleteFunc(gone.Inputs, func(input app.App) bool { return isStillThere(input.Path) })
			gone.Name = base.environments[0].Name
		}
		gone.Settings.Repository.Values = old.Settings.Repository.Values
		if i := slices.IndexFunc(base.environments, func(env argocd.Environment) bool { return env.Name == gone.Name }); i >= 0 {
			base.environments[i].Inputs = append(base.environments[i].Inputs, gone.Inputs...)
		} else {
			base.environments = append(base.environments, gone)
		}
	}
	return nil
}

// inBase returns the base's copy of each path of the checkout, and leaves out those that are new.
func (p *Planner) inBase(base *source.Store, given []string) (moved []string) {
	for _, path := range given {
		real, err := paths.Real(path)
		if _, missing := os.Stat(path); err != nil || missing != nil || !paths.Within(p.Store.Root(), real) {
			moved = append(moved, path)
			continue
		}
		below, _ := filepath.Rel(p.Store.Root(), real)
		if _, err := os.Stat(filepath.Join(base.Root(), below)); err == nil {
			moved = append(moved, filepath.Join(base.Root(), below))
		}
	}
	return moved
}

// pair adds an empty environment for each one that only the base has. If one revision's roots
// are split into environments and the other's are not, it matches them by the roots that they share.
func (b *baseRevision) pair(environments []argocd.Environment) []argocd.Environment {
	if b == nil {
		return environments
	}
	b.followRename(environments)
	for i := range b.environments {
		old := &b.environments[i]
		same := slices.IndexFunc(environments, func(env argocd.Environment) bool { return env.Name == old.Name })
		if same < 0 && (old.Name == "" || (len(environments) == 1 && environments[0].Name == "")) {
			same = b.nearest(*old, environments)
		}
		if same >= 0 {
			old.Name = environments[same].Name
		} else if len(old.Inputs) > 0 {
			environments = append(environments, argocd.Environment{Environment: old.Environment})
		}
	}
	return environments
}

// followRename takes one environment that goes and one that comes to be the same.
func (b *baseRevision) followRename(environments []argocd.Environment) {
	b.environments = slices.DeleteFunc(b.environments, func(old argocd.Environment) bool { return len(old.Inputs) == 0 })
	onlyIn := func(these, others []argocd.Environment) (indexes []int) {
		for i, env := range these {
			if env.Name != "" && !slices.ContainsFunc(others, func(other argocd.Environment) bool { return other.Name == env.Name || other.Name == "" }) {
				indexes = append(indexes, i)
			}
		}
		return indexes
	}
	if gone, added := onlyIn(b.environments, environments), onlyIn(environments, b.environments); len(gone) == 1 && len(added) == 1 {
		// It keeps today's clusters and settings, as every other does.
		b.environments[gone[0]].Environment = environments[added[0]].Environment
	}
}

// nearest returns the index of the environment that has all of old's roots or only those, or -1.
func (b *baseRevision) nearest(old argocd.Environment, environments []argocd.Environment) int {
	return slices.IndexFunc(environments, func(env argocd.Environment) bool {
		shared := 0
		for _, input := range old.Inputs {
			if slices.ContainsFunc(env.Inputs, func(other app.App) bool { return other.Path == b.respell(input.Path) }) {
				shared++
			}
		}
		return shared > 0 && shared == min(len(old.Inputs), len(env.Inputs))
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
