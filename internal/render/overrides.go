package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/pkg/util"
	"sigs.k8s.io/kustomize/api/types"
)

// override does in memory what Argo CD does to the top kustomization with "kustomize edit set".
func (o KustomizeOptions) override(k *types.Kustomization) error {
	k.NamePrefix = cmp.Or(o.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(o.NameSuffix, k.NameSuffix)
	k.Namespace = cmp.Or(o.Namespace, k.Namespace)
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
		return types.Image{}, fmt.Errorf("the image %q changes nothing; write NAME:TAG, NAME@DIGEST or NAME=NEW_NAME[:TAG]", text)
	case old == "":
		return types.Image{Name: name, NewTag: tag, Digest: digest}, nil
	}
	return types.Image{Name: old, NewName: name, NewTag: tag, Digest: digest}, nil
}
