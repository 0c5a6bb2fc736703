package plan

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/lib/paths"
)

// committed leads between the working tree and the copy of it that has only what Git would commit. They may be one folder.
type committed struct{ top, copied string }

// readAsCommitted makes the planner read that copy, which remove deletes.
// Roots and their values are applied by hand, so those that the user names may be ignored files.
func (p *Planner) readAsCommitted(ctx context.Context, given []string) (remove func(), err error) {
	common := &p.Common
	named := slices.Concat(given, common.Options.Helm.ValueFiles, common.Defaults.Repository.Values)
	for _, env := range common.Defaults.Repository.Environments {
		named = slices.Concat(named, env.Roots, env.Settings.Repository.Values)
	}
	view, remove, err := p.Store.AsCommitted(ctx, fromTop(p.Store.Root(), named))
	if err != nil {
		return nil, err
	}
	p.committed = committed{p.Store.Root(), view.Root()}
	p.Store = view
	common.Options.Helm.ValueFiles = p.committed.counterparts(common.Options.Helm.ValueFiles)
	common.Defaults.Repository.Values = p.committed.counterparts(common.Defaults.Repository.Values)
	return remove, nil
}

// counterparts keeps a path that the copy lacks, such as that of a value file from its chart.
func (c committed) counterparts(given []string) []string {
	found := slices.Clone(given)
	for i, path := range given {
		real, err := paths.Real(path)
		if err != nil || c.top == c.copied || !paths.Within(c.top, real) {
			continue
		}
		below, _ := filepath.Rel(c.top, real)
		if copied := filepath.Join(c.copied, below); exists(copied) || (filepath.Dir(path) != "." && exists(filepath.Dir(copied))) {
			found[i] = paths.Display(copied)
		}
	}
	return found
}

// respell takes the copy's folder out of a path or a message.
func (c committed) respell(text string) string {
	if c.top == c.copied {
		return text
	}
	const separator = string(filepath.Separator)
	top := paths.Display(c.top)
	// A relative spelling may end in the absolute one, so the longer goes first.
	spellings := []string{c.copied, paths.Display(c.copied)}
	slices.SortFunc(spellings, func(a, b string) int { return len(b) - len(a) })
	for _, spelling := range spellings {
		text = strings.ReplaceAll(text, spelling+separator, strings.TrimPrefix(top+separator, "."+separator))
		text = strings.ReplaceAll(text, spelling, top)
	}
	return text
}
