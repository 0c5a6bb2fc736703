package plan

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/atomicfile"
	"github.com/preadmit/preadmit/internal/discover/argocd"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// write saves each wanted app that rendered and has no error. outcomes are in the order of [judged.describe].
func (j *judged) write(ctx context.Context, dir string, outcomes []report.Outcome, isWanted func(string) bool) error {
	// The files hold Secrets.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	for i, a := range j.Apps {
		if a.IsSkipped || !isWanted(a.Name) || len(outcomes[i].Failures) > 0 || outcomes[i].IsRefused() {
			continue
		}
		text, err := deployed(ctx, a)
		if err == nil {
			// A cluster's name, unlike an Application's, may be any text.
			err = atomicfile.Write(filepath.Join(dir, strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(a.Name)+".yaml"), text)
		}
		if err != nil {
			return fmt.Errorf("--out: %w", err)
		}
	}
	return nil
}

// deployed returns the app's text as Argo CD's controller leaves it: each object in its namespace, and the last of any two.
func deployed(ctx context.Context, a *argocd.App) ([]byte, error) {
	if a.Result == nil {
		return nil, nil
	}
	// With a second stream, JSON becomes YAML.
	text, err := manifest.Join(append(slices.Clip(a.Result.Streams), &manifest.Stream{}))
	if err != nil {
		return nil, err
	}
	stream, err := manifest.Load(ctx, manifest.Source{Name: a.Name, Data: text.Bytes()})
	if err != nil {
		return nil, err
	}
	seen, flat, hasList := map[place]bool{}, manifest.Text{}, stream.HasList()
	for _, o := range slices.Backward(stream.Objects()) {
		o.Destination = a.Settings.Namespace
		at, field := placeOf(a, o), o.Get("metadata", "namespace")
		switch {
		case seen[at] && o.IsNamed():
			o.Drop()
			continue
		case o.IsEncrypted(), at.namespace == field.Text():
		case at.namespace == "":
			o.Remove(field.Path)
		case o.CanSet(field.Path):
			o.Set(field.Path, at.namespace)
		}
		if seen[at] = true; hasList {
			flat = append(flat, manifest.YAML(o.Value()), []byte("---\n"))
		}
	}
	if slices.Reverse(flat); len(flat) > 0 {
		return flat.Bytes(), nil
	}
	return stream.File()
}
