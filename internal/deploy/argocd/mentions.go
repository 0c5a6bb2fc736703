package argocd

import (
	"bytes"
	"context"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/input"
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
