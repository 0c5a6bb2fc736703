package argocd

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/internal/app"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/scan"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// root is a file, chart or kustomization that may be applied by hand.
type root struct {
	app.App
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
func Search(ctx context.Context, options Options, env config.Environment, searchAll bool) ([]Environment, []app.Skip, error) {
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
	var skipped []app.Skip
	if slices.ContainsFunc(roots, func(r *root) bool { return !r.isNamed }) || (env.Name == "" && len(roots) > 1) {
		var err error
		if roots, skipped, err = uncovered(ctx, options, env, roots); err != nil {
			return nil, nil, err
		}
	}
	if env.Name == "" {
		return split(env, roots, options.Store.Root()), skipped, nil
	}
	return []Environment{{Environment: env, Inputs: inputsOf(roots)}}, skipped, nil
}

func inputsOf(roots []*root) (inputs []app.App) {
	for _, r := range roots {
		if !slices.ContainsFunc(inputs, func(other app.App) bool { return other.Name() == r.Name() }) {
			inputs = append(inputs, r.App)
		}
	}
	return inputs
}

func newRoot(a app.App, isNamed bool) *root {
	if a.Kind == render.File {
		a.Files = []string{a.Path}
	}
	real, _ := paths.Real(a.Path) // It has just been read.
	return &root{App: a, real: real, isNamed: isNamed}
}

func candidatesAt(ctx context.Context, options Options, path string, searchAll bool) ([]*root, error) {
	kind, err := render.Detect(path)
	if err != nil {
		return nil, err
	}
	if path = filepath.Clean(path); filepath.IsAbs(path) {
		path = paths.RelativeIfBelow(path)
	}
	if kind != render.Directory && !searchAll {
		return []*root{newRoot(app.App{Path: path, Kind: kind}, true)}, nil
	}
	settings := options.Common.Settings()
	found, err := scan.Find(ctx, []string{path}, scan.Options{MaxSize: settings.SizeLimit(), Top: options.Store.Root()})
	if err != nil {
		return nil, err
	}
	excluded, err := render.DirectoryOptions{MoreExcludes: settings.Repository.Exclude}.Excluder()
	if err != nil {
		return nil, err
	}
	var roots []*root
	for _, a := range found.Apps {
		each := []app.App{a}
		if a.Files != nil {
			each = nil
			for _, file := range a.Files {
				each = append(each, app.App{Path: file, Kind: render.File})
			}
		}
		for _, one := range each {
			if r := newRoot(one, false); !isExcluded(r.real, filepath.Join(options.Store.Root(), options.Home), excluded) && (mayHoldApps(one) || mayHoldSetup(one)) {
				roots = append(roots, r)
			}
		}
	}
	return roots, nil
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

// uncovered follows each candidate through the checkout, and drops those that another one deploys.
// Charts come last, since most need the values that an Application gives them.
func uncovered(ctx context.Context, options Options, env config.Environment, candidates []*root) (roots []*root, skipped []app.Skip, err error) {
	rank := func(r *root) int {
		if r.Kind == render.Chart {
			return 1 << 20
		}
		return strings.Count(r.real, string(filepath.Separator))
	}
	slices.SortStableFunc(candidates, func(a, b *root) int { return cmp.Compare(rank(a), rank(b)) })
	options.Progress = nil
	shared, covered := &memos{}, map[string]bool{}
	for _, r := range candidates {
		if covered[r.real] && !r.isNamed {
			continue
		}
		probe := &walk{Options: options, env: Environment{Environment: env, Inputs: []app.App{r.App}}, isProbe: true, memos: shared}
		if r.leadsTo, err = probe.run(ctx); err != nil {
			return nil, nil, err
		}
		for _, path := range usedBy(r.leadsTo.Apps) {
			covered[path] = covered[path] || path != r.real
		}
	}
	for _, r := range candidates {
		switch {
		case r.isNamed:
		case covered[r.real]:
			continue
		case r.leadsTo.Inputs[0].Failures != nil && !mayHoldApps(r.App):
			skipped = append(skipped, app.Skip{Path: r.Path, Reason: "it may set up Argo CD, but does not render"})
			continue
		case r.leadsTo.Inputs[0].Failures != nil && r.Kind == render.File && strings.Contains(filepath.ToSlash(r.Path), "templates/") && partsMention(r.App, "{{"):
			skipped = append(skipped, app.Skip{Path: r.Path, Reason: "it is a template of no chart"})
			continue
		case r.Kind == render.Chart && r.leadsTo.Inputs[0].Failures == nil && len(r.leadsTo.Apps)+len(r.leadsTo.Sets) == 0:
			skipped = append(skipped, app.Skip{Path: r.Name(), Reason: "no app deploys this chart, and with its own values it gives no Application"})
			continue
		}
		roots = append(roots, r)
	}
	return roots, skipped, nil
}

// usedBy returns the real paths of the files and folders that apps are rendered from.
func usedBy(apps []*App) (used []string) {
	for _, a := range apps {
		for _, s := range a.Sources {
			for _, path := range append(slices.Clip(s.files), s.Path) {
				real, _ := paths.Real(path)
				used = append(used, real)
			}
			for _, part := range s.Parts {
				used = append(used, part.Real)
			}
		}
	}
	return used
}

var applicationKind = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`kind"?:\s*["']?Application(Set)?\b|name:\s*["']?argocd-apps\b`)
})

// mayHoldApps goes by the text of the app's files, without rendering it.
func mayHoldApps(a app.App) bool {
	return anyText(a, func(text []byte) bool {
		return bytes.Contains(text, []byte("argo")) && applicationKind().Match(text)
	})
}

// mayHoldSetup is about projects, clusters and argocd-cm. A chart that no app deploys is not taken to set them up.
func mayHoldSetup(a app.App) bool {
	return a.Kind != render.Chart && partsMention(a, "kind: AppProject", argoapi.SecretTypeLabel, "name: argocd-cm\n", "name: argocd-cm\r")
}

func partsMention(a app.App, words ...string) bool {
	return anyText(a, func(text []byte) bool {
		return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
	})
}

func anyText(a app.App, test func([]byte) bool) bool {
	passes := func(path string) bool {
		if !paths.IsFile(path) {
			return false
		}
		file, _ := manifest.ReadFile(path, manifest.DefaultMaxSize) // A file that cannot be read leads nowhere.
		return test(file.UTF8())
	}
	if a.Kind != render.Chart {
		return passes(a.Path) || slices.ContainsFunc(a.Parts, func(p app.Part) bool { return passes(p.Real) })
	}
	found := passes(filepath.Join(a.Path, paths.ChartFile))
	_ = filepath.WalkDir(filepath.Join(a.Path, "templates"), func(path string, _ fs.DirEntry, err error) error {
		if found = found || passes(path); found {
			return fs.SkipAll
		}
		return err
	})
	return found
}
