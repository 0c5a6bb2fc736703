package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	kjson "sigs.k8s.io/json"

	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/manifest"
)

// stated is a source as an Application states it, with its files.
type stated struct {
	render.Source
	field manifest.Field
	tree  fetch.Tree
	doubt string
}

func (w *walk) fetch(ctx context.Context, field manifest.Field) (s stated, failure *Failure) {
	s.field = field
	text, _ := json.Marshal(field.Value) // It was read from YAML.
	err := kjson.UnmarshalCaseSensitivePreserveInts(text, &s.Source)
	if mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err); isMistyped {
		kind, _, _ := strings.Cut(mistyped.Value, " ")
		return s, new(failureAt(slices.Concat(field.Path, manifest.Keys(strings.Split(mistyped.Field, ".")...)), "%s: %s: a %s is the wrong type here", field.Path, mistyped.Field, kind))
	}
	switch {
	case err != nil:
		return s, new(failureAt(field.Path, "%s is not a source", field.Path))
	case s.RepoURL == "" || s.Path+s.Chart+s.Ref == "":
		return s, new(failureAt(field.Path, "%s needs repoURL, and one of path, chart and ref", field.Path))
	case s.Chart != "" && s.TargetRevision == "":
		return s, new(failureAt(field.Path, "%s names a chart, and so needs targetRevision", field.Path))
	case s.Helm != nil && s.Helm.Version != "" && s.Helm.Version != "v3" && !strings.HasPrefix(s.Helm.Version, "v4"):
		return s, new(failureAt(field.Path.Key("helm").Key("version"), "%s: Argo CD has no Helm %q", field.Path, s.Helm.Version))
	case s.Chart == "":
		s.tree, err = w.tree(ctx, s.RepoURL, s.TargetRevision)
	case w.isProbe:
		err = errNotProbed
	case strings.HasPrefix(s.RepoURL, "oci://"):
		err = w.fetchArtifact(ctx, &s)
	default:
		s.tree.Revision = s.TargetRevision
		s.tree.Dir, err = w.Store.ChartDir(ctx, s.RepoURL, s.Chart, s.TargetRevision)
	}
	if err != nil {
		return s, &Failure{Err: blame(err, false), Field: field.Path.Key("repoURL")}
	}
	return s, nil
}

// fetchArtifact takes an oci:// URL as the artifact's whole address, as Argo CD does. Where there is none, it renders what was meant.
func (w *walk) fetchArtifact(ctx context.Context, s *stated) error {
	tree, err := w.Store.Tree(ctx, s.RepoURL, s.TargetRevision)
	if s.tree = tree; err == nil {
		s.Chart, s.Path = "", cmp.Or(s.Path, ".")
		return nil
	}
	dir, chartErr := w.Store.ChartDir(ctx, s.RepoURL, s.Chart, s.TargetRevision)
	if chartErr != nil {
		return err
	}
	s.tree = fetch.Tree{Dir: dir, Revision: s.TargetRevision}
	s.doubt = "Argo CD ignores chart beside an oci:// repoURL, and will not find this one; leave out oci://, or end the URL with the chart's name"
	return nil
}

func (w *walk) tree(ctx context.Context, repoURL, revision string) (fetch.Tree, error) {
	if w.isProbe && !w.Store.IsCheckout(repoURL) {
		return fetch.Tree{}, errNotProbed
	}
	tree, err := w.Store.Tree(ctx, repoURL, revision)
	if isOfEnvironment(err) && !w.Store.IsCheckout(repoURL) {
		err = fmt.Errorf("%w; --repo URL=DIR names a local checkout", err)
	}
	return tree, err
}
