package kustomize

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/kustomize/api/pkg/util"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// override does in memory what Argo CD does to the top kustomization with "kustomize edit".
func (b *build) override(dir, name string, k *types.Kustomization) error {
	o := b.options
	k.NamePrefix = cmp.Or(o.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(o.NameSuffix, k.NameSuffix)
	k.Namespace = cmp.Or(o.Namespace, k.Namespace)
	return cmp.Or(o.setImages(k), o.setReplicas(k), o.addMetadata(k), o.addPatches(name, k), b.addComponents(dir, k))
}

func (o Options) setReplicas(k *types.Kustomization) error {
	if len(o.Replicas) == 0 {
		return nil
	}
	counts := map[string]types.Replica{}
	for _, replica := range slices.Backward(k.Replicas) {
		counts[replica.Name] = replica
	}
	for _, text := range o.Replicas {
		name, number, _ := strings.Cut(text, "=")
		count, err := strconv.ParseInt(number, 10, 64)
		if err != nil {
			return renderer.BadOption("the replica count %q is not NAME=NUMBER", text)
		}
		counts[name] = types.Replica{Name: name, Count: count}
	}
	k.Replicas = slices.SortedFunc(maps.Values(counts), func(a, b types.Replica) int { return cmp.Compare(a.Name, b.Name) })
	return nil
}

func (o Options) addPatches(name string, k *types.Kustomization) error {
	for i, text := range o.Patches {
		var patch types.Patch
		if err := yaml.UnmarshalStrict([]byte(text), &patch); err != nil {
			return renderer.BadOption("patch %d is not an entry with path or patch, and perhaps target: %s", i+1, redact.Parser(err))
		}
		if err := renderer.CheckExpansion(manifest.Source{Name: name, Data: []byte(patch.Patch)}, false); err != nil {
			return err
		}
		k.Patches = append(k.Patches, patch)
	}
	return nil
}

func (b *build) addComponents(dir string, k *types.Kustomization) error {
	for _, component := range b.options.Components {
		b.trail.Path(filepath.Join(dir, component))
		// Argo CD looks for the literal name in the repository, so a URL or a glob counts as missing.
		path, outsideErr := b.Root.Resolve(filepath.Join(dir, component))
		_, statErr := os.Stat(path)
		if b.options.IgnoreMissingComponents && (outsideErr != nil || statErr != nil) {
			continue
		}
		matches := []string{component}
		if strings.ContainsAny(component, "*?[") && !looksRemote(component) {
			if outsideErr != nil {
				return outsideErr
			}
			b.trail.Spoil()
			matches = globVisible(dir, component)
		}
		if len(matches) == 0 {
			return renderer.BadOption("no component matches %q", component)
		}
		for _, match := range matches {
			if !slices.Contains(k.Components, match) {
				k.Components = append(k.Components, match)
			}
		}
	}
	return nil
}

// globVisible returns the matches of a pattern from dir, without those whose name starts with a dot.
func globVisible(dir, pattern string) (matches []string) {
	start, pattern := doublestar.SplitPattern(pattern)
	names, _ := fs.Glob(os.DirFS(paths.From(dir, start)), pattern)
	for _, name := range names {
		if !strings.HasPrefix(filepath.Base(name), ".") {
			matches = append(matches, filepath.Join(start, name))
		}
	}
	return matches
}

func (o Options) setImages(k *types.Kustomization) error {
	if len(o.Images) == 0 {
		return nil
	}
	images := map[string]types.Image{}
	for _, image := range slices.Backward(k.Images) {
		images[image.Name] = image
	}
	original := maps.Clone(images)
	for _, text := range o.Images {
		image, err := parseImage(text)
		if err != nil {
			return err
		}
		old := original[image.Name]
		images[image.Name] = types.Image{
			Name:    image.Name,
			NewName: keepForStar(image.NewName, old.NewName),
			NewTag:  keepForStar(image.NewTag, old.NewTag),
			Digest:  keepForStar(image.Digest, old.Digest),
		}
	}
	k.Images = slices.SortedFunc(maps.Values(images), func(a, b types.Image) int { return cmp.Compare(a.Name, b.Name) })
	return nil
}

func keepForStar(value, old string) string {
	if value == "*" {
		return old
	}
	return value
}

func parseImage(text string) (types.Image, error) {
	old, replacement, renames := strings.Cut(text, "=")
	if !renames {
		old = ""
		replacement = text
	}
	name, tag, digest := util.SplitImageName(replacement)
	switch {
	case name == text || old+name == "":
		return types.Image{}, renderer.BadOption("the image %q changes nothing; write NAME:TAG, NAME@DIGEST or NAME=NEW_NAME[:TAG]", text)
	case old == "":
		return types.Image{Name: name, NewTag: tag, Digest: digest}, nil
	}
	return types.Image{Name: old, NewName: name, NewTag: tag, Digest: digest}, nil
}
