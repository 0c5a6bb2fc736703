package plan

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/lib/atomicfile"
	"github.com/preadmit/preadmit/internal/manifest"
)

// write saves each wanted app that renders and has no error once preadmit has edited it.
// The files may be applied, so it renders the environment again, with real draws in place of the stand-ins.
func (p *Planner) write(ctx context.Context, env argocd.Environment, r revision, isWanted func(string) bool) error {
	dir := filepath.Join(p.Out, env.Name)
	// The files hold Secrets.
	err := os.MkdirAll(dir, 0o700)
	if err != nil {
		return err
	}
	wasRendered := map[string]bool{}
	for _, a := range r.Apps {
		wasRendered[a.Name] = len(a.Failures(ctx)) == 0
	}
	options := p.Options
	options.Common.Options.HelmSetup.OnlyJudges = false
	if r.Deployment, err = argocd.Follow(ctx, options, env); err != nil {
		return err
	}
	// Nothing is kept of real draws, and the text of each edit is needed.
	unkept := *p.Pipeline
	unkept.Results = nil
	j, err := judge(ctx, &unkept, r, true)
	if err != nil {
		return err
	}
	outcomes, _ := j.describe(ctx)
	for i, a := range j.apps {
		// The report does not tell of this failure, and the folder must not lack an app in silence.
		if failures := a.Failures(ctx); len(failures) > 0 && wasRendered[a.Name] && isWanted(a.Name) {
			return fmt.Errorf("%s can be judged but not written, so name it in --skip-app: %s", a.Name, failures[0].Message)
		}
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
