package render

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
)

// Traits are what a chart's text says that it may render, and what its render may depend on.
type Traits struct {
	// MayHoldApps is about Argo CD's own objects, and MayHoldCRDs about CustomResourceDefinitions.
	MayHoldApps, MayHoldCRDs bool

	// asksFor has the APIs that it asks the cluster for by name. asksByVariable says that it asks for others too, which can
	// only be of the groups among its dottedWords. asksForAny says that it goes through all of them.
	asksFor                    []string
	asksByVariable, asksForAny bool
	dottedWords                map[string]bool
}

// UnknownTraits are those of a chart that was not read.
func UnknownTraits() Traits { return Traits{MayHoldApps: true, MayHoldCRDs: true, asksForAny: true} }

// Inspect returns the traits of the chart in dir, with its dependencies.
func Inspect(ctx context.Context, dir string, options Options) (Traits, error) {
	parts, whole, err := scanWithDependencies(ctx, dir, options)
	if err != nil || !whole {
		return UnknownTraits(), err
	}
	traits := traitsOf(parts)
	traits.note([]byte(strings.Join(slices.Concat(options.Helm.Set, options.Helm.SetString, []string{options.Helm.Values}), "\n")))
	files, err := findValueFiles(ctx, dir, options)
	for _, file := range files {
		values, _ := readRegular(file, options.MaxSize) // Rendering reports it.
		traits.note(values.Data)
	}
	return traits, err
}

func traitsOf(parts []*scannedChart) Traits {
	all := Traits{dottedWords: map[string]bool{}}
	for _, part := range parts {
		t := part.traits
		all.MayHoldApps, all.MayHoldCRDs = all.MayHoldApps || t.MayHoldApps, all.MayHoldCRDs || t.MayHoldCRDs
		all.asksFor, all.asksByVariable, all.asksForAny = append(all.asksFor, t.asksFor...), all.asksByVariable || t.asksByVariable, all.asksForAny || t.asksForAny
		maps.Copy(all.dottedWords, t.dottedWords)
	}
	return all
}

// AsksForAPIs reports whether the cluster's APIs can matter to the render.
func (t Traits) AsksForAPIs() bool { return t.asksForAny || t.asksByVariable || len(t.asksFor) > 0 }

// Relevant returns those of the cluster's APIs that can matter to the render.
func (t Traits) Relevant(apiVersions []string) []string {
	return slices.DeleteFunc(slices.Clone(apiVersions), func(api string) bool {
		group, _, _ := strings.Cut(api, "/")
		isMentioned := t.asksByVariable && (t.dottedWords[group] || !strings.Contains(group, "."))
		return !t.asksForAny && !isMentioned && !slices.Contains(t.asksFor, api)
	})
}

// helmVersionTest is how Bitnami's library chart tells Helm's age. It prints the APIs, and looks only at what follows them.
const helmVersionTest = `regexMatch "{(v[0-9])*[^}]*}}$" (.Capabilities | toString`

// note reads a template or values.
func (t *Traits) note(text []byte) {
	t.noteKinds(text)
	if t.dottedWords == nil {
		t.dottedWords = map[string]bool{}
	}
	for word := range bytes.FieldsFuncSeq(text, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '.' && r != '-' }) {
		if dot := bytes.IndexByte(word, '.'); dot > 0 && dot < len(word)-1 && !t.dottedWords[string(word)] {
			t.dottedWords[string(word)] = true
		}
	}
	for rest, found := bytes.ReplaceAll(text, []byte(helmVersionTest), nil), true; found; {
		if _, rest, found = bytes.Cut(rest, []byte(".Capabilities")); !found || bytes.HasPrefix(rest, []byte(".KubeVersion")) || bytes.HasPrefix(rest, []byte(".HelmVersion")) {
			continue
		}
		argument, isQuestion := strings.CutPrefix(string(rest[:min(len(rest), 300)]), ".APIVersions.Has ")
		literal, isLiteral := strings.CutPrefix(argument, `"`)
		switch api, _, isWhole := strings.Cut(literal, `"`); {
		case isQuestion && isLiteral && isWhole:
			t.asksFor = append(t.asksFor, api)
		case isQuestion && strings.IndexAny(argument, ".$") == 0:
			t.asksByVariable = true
		default:
			t.asksForAny = true
		}
	}
}

func (t *Traits) noteKinds(text []byte) {
	t.MayHoldApps = t.MayHoldApps || bytes.Contains(text, []byte("argoproj.io/v1alpha1")) || bytes.Contains(text, []byte("argoproj.io/secret-type"))
	t.MayHoldCRDs = t.MayHoldCRDs || bytes.Contains(text, []byte("CustomResourceDefinition"))
}
