package helm

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/lib/paths"
)

// Traits are what a chart's text says that it may render, and what its render may depend on.
type Traits struct {
	// MayHoldApps is about Argo CD's own objects, and MayHoldCRDs about CustomResourceDefinitions.
	MayHoldApps, MayHoldCRDs bool

	// asksFor has the APIs in calls such as .Capabilities.APIVersions.Has "batch/v1".
	asksFor []string
	// asksByVariable says that such a call has a variable. Its API group must then be one of dottedWords, or have no dot.
	asksByVariable bool
	dottedWords    map[string]bool
	// asksForAny says that the chart uses the list of APIs in some other manner, so that all of them matter.
	asksForAny bool
}

// UnknownTraits are those of a chart that was not read.
func UnknownTraits() Traits { return Traits{MayHoldApps: true, MayHoldCRDs: true, asksForAny: true} }

// Inspect returns the traits of the chart, with its dependencies and values.
func (c Chart) Inspect(ctx context.Context) (Traits, error) {
	parts, isComplete, err := c.scan(ctx)
	if !isComplete {
		return UnknownTraits(), err
	}
	traits := traitsOf(parts)
	traits.note([]byte(strings.Join(slices.Concat(c.Options.Set, c.Options.SetString, []string{c.Options.Values}), "\n")))
	files, err := c.findValueFiles(ctx)
	for _, file := range files {
		values, _ := paths.ReadRegular(file, c.MaxSize) // Rendering reports it.
		traits.note(values.Data)
	}
	return traits, err
}

func traitsOf(parts []*scannedChart) Traits {
	all := Traits{dottedWords: map[string]bool{}}
	for _, part := range parts {
		t := part.traits
		all.MayHoldApps = all.MayHoldApps || t.MayHoldApps
		all.MayHoldCRDs = all.MayHoldCRDs || t.MayHoldCRDs
		all.asksFor = append(all.asksFor, t.asksFor...)
		all.asksByVariable = all.asksByVariable || t.asksByVariable
		all.asksForAny = all.asksForAny || t.asksForAny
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

// note reads a template or values.
func (t *Traits) note(text []byte) {
	t.noteKinds(text)
	t.noteDottedWords(text)
	uses := bytes.Split(bytes.ReplaceAll(text, []byte(helmVersionTest), nil), []byte(".Capabilities"))
	for _, after := range uses[1:] {
		t.noteCapability(string(after[:min(len(after), 300)]))
	}
}

// helmVersionTest is how Bitnami's library chart tells Helm's version. It prints the APIs, but looks only at what follows them.
const helmVersionTest = `regexMatch "{(v[0-9])*[^}]*}}$" (.Capabilities | toString`

// noteCapability reads the text that follows ".Capabilities".
func (t *Traits) noteCapability(text string) {
	argument, isQuestion := strings.CutPrefix(text, ".APIVersions.Has ")
	literal, isLiteral := strings.CutPrefix(argument, `"`)
	api, _, isClosed := strings.Cut(literal, `"`)
	switch {
	case strings.HasPrefix(text, ".KubeVersion"), strings.HasPrefix(text, ".HelmVersion"):
	case isQuestion && isLiteral && isClosed:
		t.asksFor = append(t.asksFor, api)
	case isQuestion && strings.IndexAny(argument, ".$") == 0:
		t.asksByVariable = true
	default:
		t.asksForAny = true
	}
}

// noteDottedWords collects the words that could be API groups.
func (t *Traits) noteDottedWords(text []byte) {
	if t.dottedWords == nil {
		t.dottedWords = map[string]bool{}
	}
	isSeparator := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '.' && r != '-' }
	for word := range bytes.FieldsFuncSeq(text, isSeparator) {
		// The lookup saves allocating a string for a word that is there already.
		if dot := bytes.IndexByte(word, '.'); dot > 0 && dot < len(word)-1 && !t.dottedWords[string(word)] {
			t.dottedWords[string(word)] = true
		}
	}
}

func (t *Traits) noteKinds(text []byte) {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	t.MayHoldApps = t.MayHoldApps || has("argoproj.io/v1alpha1") || has("argoproj.io/secret-type")
	t.MayHoldCRDs = t.MayHoldCRDs || has("CustomResourceDefinition")
}
