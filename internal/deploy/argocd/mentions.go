package argocd

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

var applicationKind = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`kind"?:\s*["']?Application(Set)?\b|name:\s*["']?argocd-apps\b`)
})

// mayHoldApps goes by the app's files, without rendering it. The pattern also finds the usual spelling in a template.
func mayHoldApps(a input.Source) bool {
	return anyText(a, func(text []byte) bool {
		if !bytes.Contains(text, []byte("argo")) {
			return false
		}
		return applicationKind().Match(text) || (bytes.Contains(text, []byte("Application")) && holds(text, definesApps))
	})
}

var setupWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`kind["']?\s*:\s*["']?AppProject\b|name["']?\s*:\s*["']?argocd-(cmd-params-)?cm(["'\s,}]|$)`)
})

// mayHoldSetup is about projects, clusters and Argo CD's ConfigMaps. A chart that no app deploys is not taken to set them up.
func mayHoldSetup(a input.Source) bool {
	isSetup := func(o *manifest.Object) bool {
		return o.Kind().GroupKind() == argoapi.ProjectKind || o.Name() == argoapi.SettingsName || o.Name() == argoapi.ParametersName
	}
	return a.Kind != render.Chart && anyText(a, func(text []byte) bool {
		if bytes.Contains(text, []byte(argoapi.SecretTypeLabel)) {
			return true
		}
		// The pattern also finds a kustomization's generator, and a file that does not parse.
		mentions := bytes.Contains(text, []byte("AppProject")) || bytes.Contains(text, []byte(argoapi.SettingsName))
		return mentions && (setupWords().Match(text) || holds(text, isSetup))
	})
}

// holds parses a text, so that any spelling of YAML or JSON counts.
func holds(text []byte, test func(*manifest.Object) bool) bool {
	stream, err := manifest.Load(context.Background(), manifest.Source{Data: text})
	return err == nil && slices.ContainsFunc(stream.Objects(), test)
}

func partsMention(a input.Source, words ...string) bool {
	return anyText(a, func(text []byte) bool {
		return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
	})
}

func anyText(a input.Source, test func([]byte) bool) bool {
	passes := func(path string) bool {
		if !paths.IsFile(path) {
			return false
		}
		file, _ := manifest.ReadFile(path, manifest.DefaultMaxSize) // A file that cannot be read leads nowhere.
		text, _ := file.Text()
		return test(text)
	}
	if a.Kind != render.Chart {
		return passes(a.Path) || slices.ContainsFunc(a.Parts, func(p input.Part) bool { return passes(p.Real) })
	}
	found := passes(filepath.Join(a.Path, paths.ChartFile))
	_ = filepath.WalkDir(filepath.Join(a.Path, "templates"), func(path string, _ fs.DirEntry, err error) error {
		found = found || passes(path)
		if found {
			return fs.SkipAll
		}
		return err
	})
	return found
}

// HiddenApps returns the Applications and ApplicationSets in the files of an app that does not render.
// mayHaveMore says that a chart may give others.
func (a *App) HiddenApps(ctx context.Context) (definitions []*manifest.Object, mayHaveMore bool) {
	isChartOfApps := func(source manifest.Field) bool { return source.Get("chart").Text() == "argocd-apps" }
	mayHaveMore = !a.IsRoot() && slices.ContainsFunc(a.Application.Sources(), isChartOfApps)
	for _, s := range a.Sources {
		if !mayHoldApps(s.Source) {
			continue
		}
		mayHaveMore = mayHaveMore || s.Kind == render.Chart || partsMention(s.Source, "helmCharts")
		anyText(s.Source, func(text []byte) bool {
			if stream, err := manifest.Load(ctx, manifest.Source{Data: text}); err == nil {
				definitions = append(definitions, stream.Objects()...)
			}
			return false
		})
	}
	return slices.DeleteFunc(definitions, func(o *manifest.Object) bool { return !definesApps(o) }), mayHaveMore
}

// UsesFlux reports whether a checkout has any of Flux's objects.
func UsesFlux(ctx context.Context, top string) bool {
	files, _ := fetch.ListFiles(ctx, top) // What cannot be listed has none.
	fluxAPI := regexp.MustCompile(`(?m)^apiVersion: *["']?(kustomize|helm)\.toolkit\.fluxcd\.io/`)
	return slices.ContainsFunc(files, func(name string) bool {
		return paths.HasManifestExtension(name) && anyText(input.Source{Path: filepath.Join(top, name)}, fluxAPI.Match)
	})
}

// NothingFound is the error for a checkout with no Application.
func NothingFound(ctx context.Context, top string) error {
	if UsesFlux(ctx, top) {
		return errors.New("found no Application: this is a Flux repository, and Flux is not followed; preadmit check judges its manifests")
	}
	return errors.New("found no Application or ApplicationSet; name the roots, or use preadmit check for plain charts and manifests")
}
