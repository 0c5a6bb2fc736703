package kustomize

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/pkg/util"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// slipFinder collects, while a build reads its files, what they state in vain.
type slipFinder struct {
	found []deploy.Slip
	// kustomizations has the top one first, and no component, whose patches are meant for whatever happens to be there.
	kustomizations []statedKustomization
	valueFiles     map[string]bool
	// mayHideObjects says that an object may have been deleted or renamed after a patch matched it.
	mayHideObjects bool
}

type statedKustomization struct {
	types.Kustomization
	source manifest.Source
}

// hidingWords are those of the ways to delete or rename an object.
var hidingWords = []string{"$patch", "allowNameChange", "allowKindChange", "/metadata/name", "/apiVersion", "/kind", "local-config"}

// isOwn is false for a render that is not judged, and for a file that was downloaded, which the user cannot mend.
func (b *build) isOwn(path string) bool {
	_, isMounted := b.mounted(path)
	return b.Helm.OnlyJudges && !isMounted && b.rootOf(path) == b.Root
}

func (b *build) noteFile(path string, source manifest.Source) {
	if !b.Helm.OnlyJudges {
		return
	}
	s := &b.slips
	s.mayHideObjects = s.mayHideObjects || slices.ContainsFunc(hidingWords, func(word string) bool {
		return bytes.Contains(source.Data, []byte(word))
	})
	if s.valueFiles[path] && b.isOwn(path) {
		delete(s.valueFiles, path)
		s.found = append(s.found, deploy.ReplacedKeysIn(source)...)
	}
}

func (s *slipFinder) addKustomization(dir string, source manifest.Source, k types.Kustomization) {
	s.found = append(s.found, deploy.ReplacedKeysIn(source)...)
	if line := laterDocument(source.Data); line > 0 {
		s.found = append(s.found, deploy.Slip{Kind: deploy.LaterDocument, Position: finding.Position{File: source.Name, Line: line}})
	}
	s.mayHideObjects = s.mayHideObjects || len(k.Replacements)+len(k.Transformers) > 0
	if k.Kind != types.ComponentKind {
		// The build goes on to edit its own copy.
		k.Patches, k.Images = slices.Clone(k.Patches), slices.Clone(k.Images)
		s.kustomizations = append(s.kustomizations, statedKustomization{k, source})
	}
	for _, chart := range k.HelmCharts {
		for _, file := range append([]string{chart.ValuesFile}, chart.AdditionalValuesFiles...) {
			if resolved, err := paths.Real(paths.From(dir, file)); err == nil && file != "" {
				s.valueFiles[resolved] = true
			}
		}
	}
}

// laterDocument returns the line of the first map after the file's first document, or 0.
func laterDocument(text []byte) int {
	if !bytes.Contains(text, []byte("\n---")) {
		return 0
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for isFirst := true; ; isFirst = false {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return 0
		}
		if !isFirst && len(document.Content) > 0 && len(document.Content[0].Content) > 0 {
			return document.Content[0].Line
		}
	}
}

// SlipsOf returns what a kustomization with no bases states in vain, given the objects that it builds to.
func SlipsOf(source manifest.Source, built []byte) ([]deploy.Slip, error) {
	var k types.Kustomization
	if err := k.Unmarshal(source.Data); err != nil {
		return nil, err
	}
	objects, err := provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes(built)
	s := slipFinder{valueFiles: map[string]bool{}}
	s.addKustomization(".", source, k)
	return s.all(objects, built), err
}

// all takes the build's objects, and their text.
func (s *slipFinder) all(objects []*resource.Resource, text []byte) []deploy.Slip {
	for i, k := range s.kustomizations {
		if !s.mayHideObjects {
			s.found = append(s.found, k.unmatchedPatches(objects)...)
		}
		// An overlay may replace the image that its base has set.
		if i == 0 {
			s.found = append(s.found, k.unmatchedImages(text)...)
		}
	}
	return s.found
}

func (k statedKustomization) slipAt(kind deploy.SlipKind, at manifest.Path, sought, near string) deploy.Slip {
	position := finding.Position{File: k.source.Name, Line: 1}
	if file, err := manifest.ReadMap(k.source); err == nil {
		position = file.Position(at)
	}
	return deploy.Slip{Kind: kind, Path: at, Position: position, Sought: sought, Near: near}
}

// unmatchedPatches reports only a target that nearly matches. One that has lost its object altogether does no harm.
func (k statedKustomization) unmatchedPatches(objects []*resource.Resource) (slips []deploy.Slip) {
	//nolint:staticcheck // Kustomizations still use the deprecated field.
	for _, list := range []struct {
		key     string
		patches []types.Patch
	}{{"patches", k.Patches}, {"patchesJson6902", k.PatchesJson6902}} {
		for i, patch := range list.patches {
			if patch.Target == nil {
				continue
			}
			if near := nearestMiss(patch.Target.ResId, objects); near != nil {
				at := manifest.Keys(list.key).Index(i).Key("target")
				slips = append(slips, k.slipAt(deploy.UnmatchedPatch, at, describeID(patch.Target.ResId), describeID(near.CurId())))
			}
		}
	}
	return slips
}

// nearestMiss returns nil if the target may match. A name matches within a longer one, since prefixes and hashes come later.
func nearestMiss(target resid.ResId, objects []*resource.Resource) (near *resource.Resource) {
	matcher := func(pattern, before, after string) func(string) bool {
		if pattern == regexp.QuoteMeta(pattern) {
			return func(text string) bool {
				return pattern == "" || text == pattern || (before == "" && strings.Contains(text, pattern))
			}
		}
		compiled, err := regexp.Compile(before + strings.Trim(pattern, "^$") + after)
		return func(text string) bool { return err != nil || compiled.MatchString(text) }
	}
	isGroup, isVersion := matcher(target.Group, "^(?:", ")$"), matcher(target.Version, "^(?:", ")$")
	isKind, isName := matcher(target.Kind, "^(?:", ")$"), matcher(target.Name, "", "")
	var ofOtherKind *resource.Resource
	for _, o := range objects {
		id := o.CurId()
		switch hasKind := isKind(id.Kind); {
		case hasKind && isName(id.Name) && isGroup(id.Group) && isVersion(id.Version):
			return nil
		case hasKind && (isName(id.Name) || inventory.IsTypo(target.Name, id.Name)):
			near = cmp.Or(near, o)
		case isName(id.Name) && inventory.IsTypo(target.Kind, id.Kind), id.Name == target.Name && areWorkloads(target.Kind, id.Kind):
			ofOtherKind = cmp.Or(ofOtherKind, o)
		}
	}
	return cmp.Or(near, ofOtherKind)
}

func areWorkloads(a, b string) bool {
	kinds := []string{"Deployment", "StatefulSet", "DaemonSet", "Rollout"}
	return a != b && slices.Contains(kinds, a) && slices.Contains(kinds, b)
}

func describeID(id resid.ResId) string {
	return strings.Join(strings.Fields(path.Join(id.Group, id.Version)+" "+id.Kind+" "+id.Name), " ")
}

// unmatchedImages reports an entry only if the build has an image of a similar name that no entry has set.
func (k statedKustomization) unmatchedImages(text []byte) (slips []deploy.Slip) {
	if len(k.Images) == 0 {
		return nil
	}
	resultOf := func(entry types.Image) string {
		name, _, _ := util.SplitImageName(cmp.Or(entry.NewName, entry.Name))
		return name
	}
	built := imageNamesIn(text)
	unset := slices.DeleteFunc(slices.Clone(built), func(name string) bool {
		return slices.ContainsFunc(k.Images, func(entry types.Image) bool { return resultOf(entry) == name })
	})
	for i, entry := range k.Images {
		sought, _, _ := util.SplitImageName(entry.Name)
		near := slices.IndexFunc(unset, func(name string) bool {
			return name != sought && (path.Base(name) == path.Base(sought) || inventory.IsTypo(name, sought))
		})
		if near >= 0 && !slices.Contains(built, resultOf(entry)) && !slices.Contains(built, sought) {
			slips = append(slips, k.slipAt(deploy.UnmatchedImage, manifest.Keys("images").Index(i).Key("name"), entry.Name, unset[near]))
		}
	}
	return slips
}

// imageNamesIn reads the block YAML that kustomize writes.
func imageNamesIn(text []byte) (names []string) {
	for line := range bytes.Lines(text) {
		if image, isImage := bytes.CutPrefix(bytes.TrimLeft(line, " -"), []byte("image: ")); isImage {
			name, _, _ := util.SplitImageName(strings.Trim(string(image), "\"'\r\n"))
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
