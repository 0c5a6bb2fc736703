package argocd

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"sync"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// declarations are the parts of a render that decide which other apps there are, and how they render.
type declarations struct {
	// streams are parsed. They leave out the texts that cannot hold one of Argo CD's objects or a CRD.
	streams []*manifest.Stream
	// apis are what the app's CRDs add to the cluster.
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
	usesPlugin := false
	for _, source := range app.Sources {
		if text, err := source.Text(); err == nil && app.Role != deploy.Root && !mayDeclare(text) {
			continue
		}
		stream, err := manifest.Open(source)
		if err == nil && app.Role != deploy.Root && !stream.HasDocument(mayDeclare) {
			continue
		}
		if err == nil {
			err = d.add(ctx, stream, app.Settings.Namespace)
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

func (d *declarations) add(ctx context.Context, stream *manifest.Stream, namespace string) error {
	var lock sync.Mutex
	var apis []string
	err := manifest.Parse(ctx, []*manifest.Stream{stream}, func(o *manifest.Object) {
		o.Destination = namespace
		crd := schema.NewCRD(o)
		if !definesApps(o) {
			o.Finish()
		}
		if crd == nil {
			return
		}
		lock.Lock()
		defer lock.Unlock()
		for _, version := range crd.Served {
			apis = append(apis, crd.Kind.Group+"/"+version, crd.Kind.Group+"/"+version+"/"+crd.Kind.Kind)
		}
	})
	if err == nil {
		d.streams = append(d.streams, stream)
		d.apis = append(d.apis, apis...)
	}
	return err
}
