package render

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

	"github.com/preadmit/preadmit/internal/manifest"
)

// override does in memory what Argo CD does to the top kustomization with "kustomize edit".
func (o Options) override(dir, name string, k *types.Kustomization) error {
	edits := o.Kustomize
	k.NamePrefix = cmp.Or(edits.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(edits.NameSuffix, k.NameSuffix)
	k.Namespace = cmp.Or(edits.Namespace, k.Namespace)
	return cmp.Or(edits.setImages(k), edits.setReplicas(k), edits.addMetadata(k), edits.addPatches(name, k), edits.addComponents(dir, o.Root, k))
}

func (o KustomizeOptions) setReplicas(k *types.Kustomization) error {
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
			return badOption("the replica count %q is not NAME=NUMBER", text)
		}
		counts[name] = types.Replica{Name: name, Count: count}
	}
	k.Replicas = slices.SortedFunc(maps.Values(counts), func(a, b types.Replica) int { return cmp.Compare(a.Name, b.Name) })
	return nil
}

func (o KustomizeOptions) addPatches(name string, k *types.Kustomization) error {
	for i, text := range o.Patches {
		var patch types.Patch
		if err := yaml.UnmarshalStrict([]byte(text), &patch); err != nil {
			return badOption("patch %d is not an entry with path or patch, and perhaps target: %s", i+1, redactParser(err))
		}
		if err := checkExpansion(manifest.Source{Name: name, Data: []byte(patch.Patch)}, false); err != nil {
			return err
		}
		k.Patches = append(k.Patches, patch)
	}
	return nil
}

func (o KustomizeOptions) addComponents(dir string, root Root, k *types.Kustomization) error {
	for _, component := range o.Components {
		// Argo CD looks for the very name in the repository, so to it a URL or a glob is missing.
		path, outside := root.Resolve(filepath.Join(dir, component))
		if _, err := os.Stat(path); o.IgnoreMissingComponents && (outside != nil || err != nil) {
			continue
		}
		matches := []string{component}
		if strings.ContainsAny(component, "*?[") && !looksRemote(component) {
			if outside != nil {
				return outside
			}
			start, pattern := doublestar.SplitPattern(component)
			names, _ := fs.Glob(os.DirFS(from(dir, start)), pattern)
			matches = nil
			for _, name := range names {
				if !strings.HasPrefix(filepath.Base(name), ".") {
					matches = append(matches, filepath.Join(start, name))
				}
			}
		}
		if len(matches) == 0 {
			return badOption("no component matches %q", component)
		}
		for _, match := range matches {
			if !slices.Contains(k.Components, match) {
				k.Components = append(k.Components, match)
			}
		}
	}
	return nil
}

func (o KustomizeOptions) setImages(k *types.Kustomization) error {
	if len(o.Images) == 0 {
		return nil
	}
	images := map[string]types.Image{}
	for _, image := range k.Images {
		if _, seen := images[image.Name]; !seen {
			images[image.Name] = image
		}
	}
	stated := maps.Clone(images)
	for _, text := range o.Images {
		image, err := parseImage(text)
		if err != nil {
			return err
		}
		old := stated[image.Name]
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
		old, replacement = "", text
	}
	name, tag, digest := util.SplitImageName(replacement)
	switch {
	case name == text || old+name == "":
		return types.Image{}, badOption("the image %q changes nothing; write NAME:TAG, NAME@DIGEST or NAME=NEW_NAME[:TAG]", text)
	case old == "":
		return types.Image{Name: name, NewTag: tag, Digest: digest}, nil
	}
	return types.Image{Name: old, NewName: name, NewTag: tag, Digest: digest}, nil
}
