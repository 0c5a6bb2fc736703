package plan

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/lib/atomicfile"
	"github.com/preadmit/preadmit/internal/manifest"
)

// write saves each wanted app that renders and has no error once preadmit has edited it.
func (j *judged) write(ctx context.Context, dir string, isWanted func(string) bool) error {
	// The files hold Secrets.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	j, err := j.withEdits(ctx)
	if err != nil {
		return err
	}
	outcomes, _ := j.describe(ctx)
	for i, a := range j.apps {
		if a.IsSkipped || !isWanted(a.Name) || len(outcomes[i].Failures) > 0 || outcomes[i].IsRefused() {
			continue
		}
		text, err := deployed(ctx, a)
		if err == nil {
			// A cluster's name, unlike an Application's, may be any text.
			name := strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(a.Name)
			err = atomicfile.Write(filepath.Join(dir, name+".yaml"), text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// withEdits returns the environment as it would be if every app went through preadmit.
func (j *judged) withEdits(ctx context.Context) (*judged, error) {
	wouldChange := func(o *manifest.Object) bool {
		return o.Route().IsSentAsIs && slices.ContainsFunc(o.Records, finding.Record.IsChange)
	}
	if !slices.ContainsFunc(j.apps, func(a *app) bool { return slices.ContainsFunc(a.objects(), wouldChange) }) {
		return j, nil
	}
	return judge(ctx, j.pipeline, j.revision, true)
}

// deployed returns the app's text as Argo CD's controller leaves it: each object in its namespace, and the last of any two.
func deployed(ctx context.Context, a *app) ([]byte, error) {
	if a.result == nil {
		return nil, nil
	}
	// With a second stream, JSON becomes YAML.
	text, err := manifest.Join(append(slices.Clip(a.result.Streams), &manifest.Stream{}))
	if err != nil {
		return nil, err
	}
	stream, err := manifest.Load(ctx, manifest.Source{Name: a.Name, Data: text.Bytes()})
	if err != nil {
		return nil, err
	}
	seen := map[place]bool{}
	hasList := stream.HasList()
	var flat manifest.Text
	for _, o := range slices.Backward(stream.Objects()) {
		o.Destination = a.Rendered.Settings.Namespace
		at, field := a.placeOf(o), o.Get("metadata", "namespace")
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
		seen[at] = true
		if hasList {
			flat = append(flat, manifest.YAML(o.Value()), []byte("---\n"))
		}
	}
	if len(flat) > 0 {
		slices.Reverse(flat)
		return flat.Bytes(), nil
	}
	return stream.File()
}
