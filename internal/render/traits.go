package render

import (
	"bytes"
	"context"
	"slices"
	"strings"
)

// Traits are what a chart's text says that it may render, and what its render may depend on.
type Traits struct {
	// MayHoldApps is about Argo CD's own objects, and MayHoldCRDs about CustomResourceDefinitions.
	MayHoldApps, MayHoldCRDs bool

	// asksFor has the APIs that it asks the cluster for by name, and asksForAny says that it builds such a name.
	asksFor    []string
	asksForAny bool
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
	traits.note([]byte(options.Helm.Values))
	files, err := findValueFiles(ctx, dir, options)
	for _, file := range files {
		values, _ := readRegular(file, options.MaxSize) // Rendering reports it.
		traits.note(values.Data)
	}
	return traits, err
}

func traitsOf(parts []*scannedChart) Traits {
	var all Traits
	for _, part := range parts {
		all.MayHoldApps, all.MayHoldCRDs = all.MayHoldApps || part.traits.MayHoldApps, all.MayHoldCRDs || part.traits.MayHoldCRDs
		all.asksFor, all.asksForAny = append(all.asksFor, part.traits.asksFor...), all.asksForAny || part.traits.asksForAny
	}
	return all
}

// AsksForAPIs reports whether the cluster's APIs can matter to the render.
func (t Traits) AsksForAPIs() bool { return t.asksForAny || len(t.asksFor) > 0 }

// Relevant returns those of the cluster's APIs that can matter to the render.
func (t Traits) Relevant(apiVersions []string) []string {
	return slices.DeleteFunc(slices.Clone(apiVersions), func(api string) bool { return !t.asksForAny && !slices.Contains(t.asksFor, api) })
}

func (t *Traits) note(text []byte) {
	t.MayHoldApps = t.MayHoldApps || bytes.Contains(text, []byte("argoproj.io/v1alpha1")) || bytes.Contains(text, []byte("argoproj.io/secret-type"))
	t.MayHoldCRDs = t.MayHoldCRDs || bytes.Contains(text, []byte("CustomResourceDefinition"))
	for rest, found := text, true; found; {
		if _, rest, found = bytes.Cut(rest, []byte(".Capabilities")); !found || bytes.HasPrefix(rest, []byte(".KubeVersion")) || bytes.HasPrefix(rest, []byte(".HelmVersion")) {
			continue
		}
		argument, isQuestion := strings.CutPrefix(string(rest[:min(len(rest), 300)]), `.APIVersions.Has "`)
		if api, _, isWhole := strings.Cut(argument, `"`); isQuestion && isWhole {
			t.asksFor = append(t.asksFor, api)
		} else {
			t.asksForAny = true
		}
	}
}
