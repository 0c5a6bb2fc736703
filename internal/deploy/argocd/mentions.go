package argocd

import (
	"bytes"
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

// mayHoldApps goes by the text of the app's files, without rendering it.
func mayHoldApps(a input.Source) bool {
	return anyText(a, func(text []byte) bool {
		return bytes.Contains(text, []byte("argo")) && applicationKind().Match(text)
	})
}

// mayHoldSetup is about projects, clusters and argocd-cm. A chart that no app deploys is not taken to set them up.
func mayHoldSetup(a input.Source) bool {
	return a.Kind != render.Chart && partsMention(a, "kind: AppProject", argoapi.SecretTypeLabel, "name: argocd-cm\n", "name: argocd-cm\r")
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
