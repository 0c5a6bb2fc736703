package scan

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

type kustomization struct {
	dir         string
	isComponent bool
	// lacksResource says that one is missing or remote.
	lacksResource bool
	affixes       []string
	// parts opens with the kustomization file.
	parts []input.Part
	// unread is why that file could not be read, so that the other parts are unknown.
	unread error
}

func isKustomizationFile(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), name)
}

// readKustomization never fails, and errs towards too many inputs: any text that names a file
// counts as one, so that no field of today's or a later kustomize can hide a patch.
func readKustomization(dir, name string, limit int64) *kustomization {
	k := &kustomization{dir: dir}
	k.add(name, input.Other)
	source, err := manifest.ReadFile(paths.Display(filepath.Join(dir, name)), limit)
	if err != nil {
		k.unread = err
		return k
	}
	object, err := manifest.ReadMap(source)
	if err != nil {
		k.addMentions(string(source.Data))
		return k
	}
	k.isComponent = object.Get("kind").Text() == "Component"
	k.affixes = []string{object.Get("namePrefix").Text(), object.Get("nameSuffix").Text()}
	for _, field := range object.Get().Entries() {
		// kustomize reads its keys in any case.
		switch strings.ToLower(field.Key()) {
		case "resources", "bases", "components":
			for _, name := range field.Texts() {
				k.lacksResource = !k.add(name, input.Resource) || k.lacksResource
			}
		case "generators", "transformers", "validators":
			for _, name := range field.Texts() {
				if k.add(name, input.Plugin) {
					k.addMentionsIn(k.parts[len(k.parts)-1].Real, limit)
				} else {
					k.addMentions(name)
				}
			}
		case "helmcharts":
			k.add(cmp.Or(object.Get("helmGlobals", "chartHome").Text(), "charts"), input.ChartHome)
			k.addInputs(field.Value)
		default:
			k.addInputs(field.Value)
		}
	}
	return k
}

func (k *kustomization) add(name string, as input.Role) (exists bool) {
	path := name
	if !filepath.IsAbs(name) {
		path = filepath.Join(k.dir, name)
	}
	info, err := os.Stat(path)
	if err != nil || name == "" || (!info.Mode().IsRegular() && (!info.IsDir() || as == input.Other)) {
		return false
	}
	real, err := filepath.EvalSymlinks(path)
	if err == nil {
		k.parts = append(k.parts, input.Part{Path: path, Real: real, Role: as, IsDir: info.IsDir(), IsAbsolute: filepath.IsAbs(name)})
	}
	return err == nil
}

func (k *kustomization) addInputs(value any) {
	switch v := value.(type) {
	case string:
		// A generator's file may be given as KEY=PATH.
		if _, path, hasKey := strings.Cut(v, "="); !k.add(v, input.Other) && hasKey {
			k.add(path, input.Other)
		}
	case []any:
		for _, item := range v {
			k.addInputs(item)
		}
	case map[string]any:
		for _, entry := range (manifest.Field{Value: v}).Entries() {
			k.addInputs(entry.Value)
		}
	}
}

func (k *kustomization) addMentionsIn(path string, limit int64) {
	if source, err := manifest.ReadFile(path, limit); err == nil {
		k.addMentions(string(source.Data))
	}
}

func (k *kustomization) addMentions(text string) {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"',=[]{}`, r) }
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		if strings.Contains(word, ".") {
			k.add(word, input.Other)
		}
	}
}
