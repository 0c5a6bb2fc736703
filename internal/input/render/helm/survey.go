package helm

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/manifest"
)

// survey is what is kept of a chart's files for the length of a run.
type survey struct {
	digest     cache.Digest
	mayDeclare bool
}

// declaringWords are those that CRDs and Argo CD's own objects spell out.
var declaringWords = []string{"CustomResourceDefinition", "argoproj.io/v1alpha1", "argoproj.io/secret-type", "argocd-cm"}

func mentionsDeclaration(text []byte) bool {
	return slices.ContainsFunc(declaringWords, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

// MayDeclare guesses from the text of a chart and its values whether it renders CRDs or Argo CD's own objects.
func (c Chart) MayDeclare(ctx context.Context) bool {
	r, err := c.resolve(ctx)
	if err != nil {
		return false // Rendering reports it.
	}
	found, _ := c.survey(ctx, c.hasTooFewSubcharts())
	return found.mayDeclare || mentionsDeclaration(fmt.Append(nil, r.Values))
}

func (c Chart) survey(ctx context.Context, addsDependencies bool) (survey, error) {
	key := cache.DigestOf("survey", c.Dir, string(c.Root), fmt.Sprint(addsDependencies))
	return renderer.Once(c.Cache, key, func() (survey, error) {
		all, err := c.readFiles(ctx, addsDependencies)
		if err != nil {
			return survey{}, err
		}
		found := survey{digest: all.digest()}
		// Unpacking and searching cost several times what the digest does.
		found.mayDeclare, err = renderer.Cached(ctx, c.Env, found.digest.With("may declare"), func(*renderer.Trail) (bool, error) {
			return all.mayDeclare(), nil
		})
		return found, err
	})
}

func (all files) mayDeclare() (mayDeclare bool) {
	_ = all.each(func(name string, content io.Reader) error {
		if !mayDeclare && !strings.EqualFold(path.Ext(name), ".md") {
			file, _ := manifest.Read(name, content, maxUnpacked)
			mayDeclare = mentionsDeclaration(file.Data)
		}
		return nil
	})
	return mayDeclare
}
