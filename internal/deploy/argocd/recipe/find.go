// Package recipe tells what one of a repository's own Argo CD plugins does, without running it.
//
// [Find] gathers the plugins' definitions, and [Definition.Recipe] reads the command of one that only runs kustomize, Helm
// or argocd-vault-plugin. A [Recipe] turns a source that names the plugin into one that preadmit can render.
package recipe

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

const kind = "ConfigManagementPlugin"

// Definition is a ConfigManagementPlugin.
type Definition struct {
	// name is the one that apps use, which ends in the version if there is one.
	name string
	// isDiscovered says that Argo CD may choose it for an app that names none.
	isDiscovered bool
	// init and generate are commands with their arguments.
	init, generate []string
}

// Serves reports whether it may be the plugin of an app that asks for this name, or with "" for none.
func (d Definition) Serves(name string) bool { return d.name == name || (name == "" && d.isDiscovered) }

// Find returns the definitions in a checkout's files. It renders nothing, since Argo CD's own app often needs the plugin that it installs.
func Find(ctx context.Context, top string) (found []Definition) {
	names, _ := fetch.ListFiles(ctx, top) // What cannot be listed defines nothing.
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !paths.HasManifestExtension(name) }) {
		if path, err := paths.Root(top).Resolve(filepath.Join(top, name)); err == nil {
			file, _ := paths.ReadRegular(path, manifest.DefaultMaxSize)
			found = append(found, inText(file.Data)...)
		}
	}
	return found
}

func inText(text []byte) (found []Definition) {
	mentionsPlugin := bytes.Contains(text, []byte(kind)) || bytes.Contains(text, []byte("cmp:"))
	if !mentionsPlugin || !bytes.Contains(text, []byte("generate")) {
		return nil
	}
	for document := range bytes.SplitSeq(text, []byte("\n---")) {
		if o, err := manifest.ReadMap(manifest.Source{Data: document}); err == nil {
			found = append(found, inValue(o.Get())...)
		}
	}
	return found
}

// inValue finds a plugin's own file, its text in a ConfigMap, and its entry in the values of the argo-cd chart.
func inValue(f manifest.Field) (found []Definition) {
	switch {
	case f.Get("kind").Text() == kind:
		return []Definition{define(f.Get("metadata", "name").Text(), f.Get("spec"))}
	case strings.Contains(f.Text(), kind):
		return inText([]byte(f.Text()))
	}
	for _, entry := range f.Get("cmp", "plugins").Entries() {
		found = append(found, define(entry.Key(), entry))
	}
	for _, child := range slices.Concat(f.Entries(), f.Items()) {
		found = append(found, inValue(child)...)
	}
	return found
}

func define(name string, spec manifest.Field) Definition {
	if version := spec.Get("version").Text(); version != "" {
		name += "-" + version
	}
	commandOf := func(step manifest.Field) []string {
		return slices.Concat(step.Get("command").Texts(), step.Get("args").Texts())
	}
	return Definition{
		name: name, isDiscovered: spec.Get("discover").Len() > 0, init: commandOf(spec.Get("init")), generate: commandOf(spec.Get("generate")),
	}
}
