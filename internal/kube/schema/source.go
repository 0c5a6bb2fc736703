// Package schema describes the structure of a kind, and finds that description in an ordered list of sources.
//
// Start at [Resolve], which asks each [Source] in turn. The list itself is in package state.
// A [Catalog] is no such source, since it must never lead to an edit: only the judging of an object consults it.
// A [Shape] is the structure of a value, in one form for built-in and custom kinds. The package has no global state.
package schema

import (
	"cmp"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
)

// Trust is the set of things that a schema may be used for.
type Trust uint8

const (
	// MayRefuse allows an error for an object that does not fit the schema.
	MayRefuse Trust = 1 << iota
	// MayEdit allows changing an object by what the schema says, such as writing a default.
	MayEdit
	// FullTrust is for the schema that the cluster itself uses.
	FullTrust = MayRefuse | MayEdit
)

// Finder looks up the schema of a kind. It returns the zero Schema if it has none, and leaves Origin and Trust to [Resolve].
type Finder interface {
	Find(kind kschema.GroupVersionKind) (Schema, error)
}

// Source is one place to look for schemas.
type Source struct {
	// Origin names the place.
	Origin string
	Trust  Trust
	Finder Finder
	// MayBeBroken makes an error of the Finder one of [Schema.Faults], after which the search goes on.
	MayBeBroken bool
}

// FromOutline is the origin of the schemas that preadmit has by itself for some custom kinds.
const FromOutline = "outline"

// Schema is what the sources say about one version of a kind.
type Schema struct {
	// Origin is that of the first source that described the kind, or "".
	Origin string
	Trust  Trust

	// Faults say which files that may describe the kind cannot be used.
	Faults []error

	// IsBuiltin and CRD are the complete forms. If one of them is set, no field below it is.
	IsBuiltin bool
	CRD       *CRD

	// JSON can only validate, and so can Outline, which has the types and required fields that all releases agree on.
	JSON    *structural.Structural
	Outline *Shape
	// Defaults has nothing but defaults. A kind may have it beside one of those two.
	Defaults *Shape
	// NotServedBy is a CRD of the kind that does not serve this version.
	NotServedBy *CRD
}

// Resolve asks the sources in order. The first complete schema ends the search, and is used alone.
// Until then, a source is asked only if it is trusted with something that the earlier ones were not.
func Resolve(sources []Source, kind kschema.GroupVersionKind) (Schema, error) {
	var partial Schema
	for _, source := range sources {
		added := source.Trust &^ partial.Trust
		// A CRD that lacks the version refuses the object already.
		if added == 0 || (added == MayRefuse && partial.NotServedBy != nil) {
			continue
		}
		found, err := source.Finder.Find(kind)
		if err != nil && !source.MayBeBroken {
			return Schema{}, err
		} else if err != nil {
			partial.Faults = append(partial.Faults, err)
		}
		switch {
		case found.IsBuiltin || found.CRD != nil:
			found.Origin, found.Trust, found.Faults = source.Origin, source.Trust, partial.Faults
			return found, nil
		case found.JSON != nil || found.Outline != nil || found.Defaults != nil:
			partial.Origin = cmp.Or(partial.Origin, source.Origin)
			partial.Trust |= added
			partial.JSON = cmp.Or(partial.JSON, found.JSON)
			partial.Outline = cmp.Or(partial.Outline, found.Outline)
			partial.Defaults = cmp.Or(partial.Defaults, found.Defaults)
		}
		partial.NotServedBy = cmp.Or(partial.NotServedBy, found.NotServedBy)
	}
	return partial, nil
}

// CRDFinder is a [Finder] over a function that returns the CRDs of a kind, the preferred one first.
type CRDFinder func(kschema.GroupKind) ([]*CRD, error)

// Find returns the first CRD that serves the version, even beside an error.
func (list CRDFinder) Find(kind kschema.GroupVersionKind) (Schema, error) {
	crds, err := list(kind.GroupKind())
	if len(crds) == 0 {
		return Schema{}, err
	}
	if crd := Serving(crds, kind.Version); crd != nil {
		return Schema{CRD: crd}, err
	}
	return Schema{NotServedBy: crds[0]}, err
}

// Outlines is a [Finder] over the kinds that preadmit describes by itself. Each is built when it is first needed.
type Outlines map[kschema.GroupVersionKind]func() *Shape

// Find never fails.
func (all Outlines) Find(kind kschema.GroupVersionKind) (Schema, error) {
	if outline := all[kind]; outline != nil {
		return Schema{Outline: outline()}, nil
	}
	return Schema{}, nil
}

// API is one version of a kind that a cluster serves. An empty Kind.Kind stands for any kind of that group and version.
type API struct {
	Kind kschema.GroupVersionKind
	// Resource is the kind's name in a URL.
	Resource string
}
