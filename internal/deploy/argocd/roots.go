package argocd

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/render/directory"
	"github.com/preadmit/preadmit/internal/input/scan"
	"github.com/preadmit/preadmit/internal/lib/paths"
)

// root is a file, chart or kustomization that may be applied by hand.
type root struct {
	input.Source
	real    string
	isNamed bool
	// variant is the NAME of the chart's values-NAME.yaml that it is rendered with, or "".
	variant string
	// leadsTo is what a probe found below it, or nil.
	leadsTo *Deployment
}

// Search returns the environment with the roots that its paths stand for. A file, chart or kustomization is a root.
// A plain folder stands for all those below it that hold Argo CD's objects, and that none of the others deploys.
// Unless the environment is configured, roots that seem to belong to different Argo CDs are split among several.
func Search(ctx context.Context, options Options, env config.Environment, searchAll bool) ([]Environment, []finding.Skip, error) {
	var roots []*root
	for _, path := range env.Roots {
		found, err := candidatesAt(ctx, options, path, searchAll)
		if err != nil {
			return nil, nil, err
		}
		roots = append(roots, found...)
	}
	if env.Name == "" && len(options.Common.Options.Helm.ValueFiles)+len(options.Common.Settings().Repository.Values) == 0 {
		roots = withVariants(roots)
	}
	roots = slices.DeleteFunc(roots, func(r *root) bool { return options.NoRoots[r.real] && !r.isNamed })
	isSearched := slices.ContainsFunc(roots, func(r *root) bool { return !r.isNamed })
	var skipped []finding.Skip
	covered := map[string]bool{}
	if isSearched || (env.Name == "" && len(roots) > 1) {
		var err error
		if roots, skipped, err = uncovered(ctx, options, env, roots, covered); err != nil {
			return nil, nil, err
		}
	}
	environments := []Environment{{Environment: env, RootSources: sourcesOf(roots)}}
	if env.Name == "" {
		environments = split(env, roots, options.Store.Root())
	}
	for _, r := range roots {
		for _, part := range r.Parts {
			covered[part.Real] = true
		}
	}
	for _, r := range roots {
		delete(covered, r.real)
	}
	for i := range environments {
		environments[i].Deployed, environments[i].IsGuessed = covered, isSearched && env.Name == ""
	}
	return environments, skipped, nil
}

func sourcesOf(roots []*root) (inputs []input.Source) {
	for _, r := range roots {
		if !slices.ContainsFunc(inputs, func(other input.Source) bool { return other.Name() == r.Name() }) {
			inputs = append(inputs, r.Source)
		}
	}
	return inputs
}

func newRoot(a input.Source, isNamed bool) *root {
	if a.Kind == render.File {
		a.Files = []string{a.Path}
	}
	real, _ := paths.Real(a.Path) // It has just been read.
	return &root{Source: a, real: real, isNamed: isNamed}
}

func candidatesAt(ctx context.Context, options Options, path string, searchAll bool) ([]*root, error) {
	kind, err := render.Detect(path)
	if err != nil {
		return nil, err
	}
	path = filepath.Clean(path)
	if filepath.IsAbs(path) {
		path = paths.RelativeIfBelow(path)
	}
	if kind != render.Directory && !searchAll {
		return []*root{newRoot(input.Source{Path: path, Kind: kind}, true)}, nil
	}
	settings := options.Common.Settings()
	found, err := scan.Find(ctx, []string{path}, scan.Options{MaxSize: settings.SizeLimit(), Top: options.Store.Root()})
	if err != nil {
		return nil, err
	}
	excluded, err := directory.Options{MoreExcludes: settings.Repository.Exclude}.Excluder()
	if err != nil {
		return nil, err
	}
	var roots []*root
	home := filepath.Join(options.Store.Root(), options.Home)
	for _, source := range withFilesApart(found.Sources) {
		r := newRoot(source, false)
		below, _ := filepath.Rel(path, source.Path)
		isFixture := slices.Contains(strings.Split(filepath.ToSlash(below), "/"), "testdata")
		if !isFixture && !isExcluded(r.real, home, excluded) && (mayHoldApps(source) || mayHoldSetup(source)) {
			roots = append(roots, r)
		}
	}
	return roots, nil
}

// withFilesApart makes a source of each plain file, since each may be applied by itself.
func withFilesApart(sources []input.Source) (apart []input.Source) {
	for _, source := range sources {
		if source.Files == nil {
			apart = append(apart, source)
		}
		for _, file := range source.Files {
			apart = append(apart, input.Source{Path: file, Kind: render.File})
		}
	}
	return apart
}

// withVariants takes a chart that was found, and that has several files named values-NAME.yaml, to be installed once with each.
func withVariants(roots []*root) (all []*root) {
	for _, r := range roots {
		var variants []*root
		if r.Kind == render.Chart && !r.isNamed {
			entries, _ := os.ReadDir(r.Path) // Rendering reports it.
			for _, entry := range entries {
				name, isValues := strings.CutPrefix(entry.Name(), "values-")
				if name, isYAML := strings.CutSuffix(name, ".yaml"); isValues && isYAML && filepath.IsLocal(name) {
					variant := new(*r)
					variant.variant, variant.ValueFile = name, filepath.Join(r.Path, entry.Name())
					variants = append(variants, variant)
				}
			}
		}
		if len(variants) < 2 {
			variants = []*root{r}
		}
		all = append(all, variants...)
	}
	return all
}

// isExcluded tries the path from home, and each folder on the way, so that a glob means the same in every revision.
func isExcluded(real, home string, excluded func(string) bool) bool {
	for path, _ := filepath.Rel(home, real); path != filepath.Dir(path) && filepath.Base(path) != ".."; path = filepath.Dir(path) {
		if excluded(filepath.ToSlash(path)) || excluded(filepath.ToSlash(path)+"/") {
			return true
		}
	}
	return false
}

// uncovered follows each candidate through the checkout, and drops those that another one deploys, which it notes in covered.
// Charts come last, since most need the values that an Application gives them.
func uncovered(
	ctx context.Context, options Options, env config.Environment, candidates []*root, covered map[string]bool,
) ([]*root, []finding.Skip, error) {
	rank := func(r *root) int {
		if r.Kind == render.Chart {
			return 1 << 20
		}
		return strings.Count(r.real, string(filepath.Separator))
	}
	slices.SortStableFunc(candidates, func(a, b *root) int { return cmp.Compare(rank(a), rank(b)) })
	options.Progress = nil
	shared := &memos{}
	for _, r := range candidates {
		if covered[r.real] && !r.isNamed {
			continue
		}
		probe := &walk{Options: options, env: Environment{Environment: env, RootSources: []input.Source{r.Source}}, isProbe: true, memos: shared}
		var err error
		if r.leadsTo, err = probe.run(ctx); err != nil {
			return nil, nil, err
		}
		for _, path := range usedBy(r.leadsTo.Apps) {
			covered[path] = covered[path] || path != r.real
		}
	}
	var roots []*root
	var skipped []finding.Skip
	for _, r := range candidates {
		if covered[r.real] && !r.isNamed {
			continue
		}
		if skip, isSkipped := r.skip(); isSkipped {
			skipped = append(skipped, skip)
		} else {
			roots = append(roots, r)
		}
	}
	return roots, skipped, nil
}

// skip says why a candidate that was found and probed is no root.
func (r *root) skip() (skip finding.Skip, isSkipped bool) {
	probed := r.leadsTo.Roots[0]
	isBroken := probed.failures != nil || probed.hasUnreadable
	switch {
	case r.isNamed:
	case isBroken && !mayHoldApps(r.Source):
		return finding.Skip{Path: r.Path, Reason: "it may set up Argo CD, but does not render"}, true
	case isBroken && r.Kind == render.File && strings.Contains(filepath.ToSlash(r.Path), "templates/") && partsMention(r.Source, "{{"):
		return finding.Skip{Path: r.Path, Reason: "it is a template of no chart"}, true
	case !isBroken && r.Kind == render.Chart && len(r.leadsTo.Apps)+len(r.leadsTo.Sets) == 0:
		return finding.Skip{Path: r.Name(), Reason: "no app deploys this chart, and with its own values it gives no Application"}, true
	}
	return skip, false
}

// usedBy returns the real paths of the files and folders that apps are rendered from.
func usedBy(apps []*App) (used []string) {
	for _, a := range apps {
		for path := range a.sourceOf {
			real, _ := paths.Real(path)
			used = append(used, real)
		}
		for _, s := range a.Sources {
			real, _ := paths.Real(s.Path)
			used = append(used, real)
			for _, part := range s.Parts {
				used = append(used, part.Real)
			}
		}
	}
	return used
}
