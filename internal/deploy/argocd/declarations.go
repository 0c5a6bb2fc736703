package argocd

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"slices"
	"sync"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// declarations are the parts of a render that decide which other apps there are, and how they render.
type declarations struct {
	// streams are parsed, apart from most CRDs. They leave out the texts that cannot hold one of Argo CD's objects.
	streams []*manifest.Stream
	// apis are what the app's CRDs add to the cluster, some more than once.
	apis []string
	// hasUnreadable says that one of the texts that were tried does not parse.
	hasUnreadable bool
}

// mayDeclare is true of any text with such an object. An Application is found even with a typo in its kind or apiVersion.
func mayDeclare(text []byte) bool {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
	}
	hasKind, hasVersion := has("Application"), has(argoapi.APIVersion)
	return (hasKind && hasVersion) || ((hasKind || hasVersion) && has("destination", "generators")) ||
		has("AppProject", "argocd-cm", "repo-server", argoapi.SecretTypeLabel, schema.CRDKind.Kind) ||
		(has("ArgoCD") && operatorsKind().Match(text))
}

var operatorsKind = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`kind\W+ArgoCD`) })

// declarationsOf parses all of a root, since one that does not parse may be no root. plan reports what does not parse.
func (w *walk) declarationsOf(ctx context.Context, app deploy.App) (d declarations) {
	usesPlugin, isRoot := false, app.Role == deploy.Root
	for _, source := range app.Sources {
		if text, err := source.Text(); err == nil && !isRoot && !mayDeclare(text) {
			continue
		}
		stream, err := manifest.Open(source)
		if err == nil && !isRoot && !stream.HasDocument(d.needsParsing) {
			continue
		}
		if err == nil {
			err = d.add(ctx, stream, app)
		}
		d.hasUnreadable = d.hasUnreadable || err != nil
		usesPlugin = usesPlugin || (err == nil && !source.IsSentAsIs && slices.ContainsFunc(stream.Objects(), definesApps))
	}
	if usesPlugin && !w.isProbe {
		d.streams = w.Plugin(ctx, app)
	}
	return d
}

func definesApps(o *manifest.Object) bool {
	kind := o.Kind().GroupKind()
	return kind == argoapi.ApplicationKind || kind == argoapi.ApplicationSetKind
}

func (d *declarations) needsParsing(text []byte) bool { return !d.takesCRD(text) && mayDeclare(text) }

// takesCRD notes the APIs of a text that is plainly a CRD. Its schemas are often most of a render, and are not needed here.
func (d *declarations) takesCRD(text []byte) bool {
	apis, isCRD := schema.APIsIn(text)
	d.addAPIs(apis)
	return isCRD
}

func (d *declarations) addAPIs(kinds []kschema.GroupVersionKind) {
	for _, kind := range kinds {
		version := kind.Group + "/" + kind.Version
		d.apis = append(d.apis, version, version+"/"+kind.Kind)
	}
}

func (d *declarations) add(ctx context.Context, stream *manifest.Stream, app deploy.App) error {
	objects, err := stream.Candidates(func(text []byte) bool { return ctx.Err() == nil && (app.Role == deploy.Root || !d.takesCRD(text)) })
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return err
	}
	for _, o := range objects {
		o.Destination = app.Settings.Namespace
		if crd := schema.NewCRD(o); crd != nil {
			d.addAPIs(crd.APIs())
		}
		if !definesApps(o) {
			o.Finish()
		}
	}
	d.streams = append(d.streams, stream)
	return nil
}
