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

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/input/render/argosource"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// stated is a source as an Application states it, with its files.
type stated struct {
	argosource.Source
	field manifest.Field
	tree  fetch.Tree
	doubt string
}

// fetchAll returns the sources that render something, and the folder of each ref.
func (w *walk) fetchAll(ctx context.Context, a *App) (rendered []stated, dirs map[string]paths.Root, f *failure) {
	refs := map[string]stated{}
	dirs = map[string]paths.Root{}
	for _, field := range a.Application.Sources() {
		s, f := parseSource(field)
		if f != nil {
			return nil, nil, f
		}
		err := w.fetch(ctx, &s, w.learned.argoCD(a.Home.Server).Version)
		if err != nil && !errors.Is(err, errNotProbed) {
			return nil, nil, &failure{err: blameIfMissing(err), field: field.Path.Key("repoURL")}
		}
		if f := addRef(refs, s); f != nil {
			return nil, nil, f
		}
		if err == nil && !w.isProbe {
			w.trees.add(argoapi.RevisionOf(field), w.inspectTree(ctx, s))
		}
		if err == nil && s.Ref != "" {
			dirs[s.Ref] = paths.Root(s.tree.Dir)
		}
		if err == nil && s.Path+s.Chart != "" {
			rendered = append(rendered, s)
		}
	}
	return rendered, dirs, checkRefs(rendered, refs)
}

// inspectTree does the repo-server's checks. A chart's archive has no symlink.
func (w *walk) inspectTree(ctx context.Context, s stated) argoapi.Content {
	if s.Chart != "" {
		return argoapi.Content{}
	}
	return argoapi.Content{StrayLink: w.Store.StrayLink(ctx, s.tree), LayerType: s.tree.LayerType}
}

func parseSource(field manifest.Field) (stated, *failure) {
	s, at := stated{field: field}, field.Path
	text, _ := json.Marshal(field.Value) // It was read from YAML.
	err := kjson.UnmarshalCaseSensitivePreserveInts(text, &s.Source)
	if mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err); isMistyped {
		kind, _, _ := strings.Cut(mistyped.Value, " ")
		below := manifest.Keys(strings.Split(mistyped.Field, ".")...)
		return s, failureAt(slices.Concat(at, below), "%s: %s: a %s is the wrong type here", at, mistyped.Field, kind)
	}
	switch {
	case err != nil:
		return s, failureAt(at, "%s is not a source", at)
	case s.Path+s.Chart == "" && s.Ref != "" && !at.Under("spec", "sources"):
		return s, failureAt(at, "%s needs path or chart; a ref alone serves only among several sources", at)
	case s.RepoURL == "" || s.Path+s.Chart+s.Ref == "":
		return s, failureAt(at, "%s needs repoURL, and one of path, chart and ref", at)
	case s.Chart != "" && s.TargetRevision == "":
		return s, failureAt(at, "%s names a chart, and so needs targetRevision", at)
	case s.Helm != nil && !slices.Contains([]string{"", "v3", "v4"}, s.Helm.Version):
		return s, failureAt(at.Key("helm").Key("version"), "%s: Argo CD has no Helm %q", at, s.Helm.Version)
	}
	return s, nil
}

var errNotProbed = errors.New("it is not in the checkout")

func (w *walk) fetch(ctx context.Context, s *stated, version config.ArgoCDVersion) (err error) {
	switch {
	case s.Chart == "" && s.TagPrefix != "" && version.AtLeast(3, 5) && (!w.isProbe || w.Store.IsCheckout(s.RepoURL)):
		var revision string
		if revision, err = w.Store.PrefixedTag(ctx, s.RepoURL, s.TargetRevision, s.TagPrefix); err == nil {
			s.tree, err = w.tree(ctx, s.RepoURL, revision)
		}
	case s.Chart == "":
		s.tree, err = w.tree(ctx, s.RepoURL, s.TargetRevision)
	case w.isProbe:
		err = errNotProbed
	case strings.HasPrefix(s.RepoURL, "oci://"):
		err = w.fetchArtifact(ctx, s)
	default:
		s.tree.Revision = s.TargetRevision
		s.tree.Dir, err = w.Store.ChartDir(ctx, s.RepoURL, s.Chart, s.TargetRevision)
	}
	return err
}

// fetchArtifact takes an oci:// URL as the artifact's whole address, as Argo CD does. Where there is none, it renders what was meant.
func (w *walk) fetchArtifact(ctx context.Context, s *stated) error {
	tree, err := w.Store.Tree(ctx, s.RepoURL, s.TargetRevision)
	if err == nil {
		s.tree = tree
		s.Chart, s.Path = "", cmp.Or(s.Path, ".")
		return nil
	}
	dir, chartErr := w.Store.ChartDir(ctx, s.RepoURL, s.Chart, s.TargetRevision)
	if chartErr != nil {
		return err
	}
	s.tree = fetch.Tree{Dir: dir, Revision: s.TargetRevision}
	s.doubt = "Argo CD ignores chart beside an oci:// repoURL, and will not find this one; " +
		"leave out oci://, or end the URL with the chart's name"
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
