// Package apiserver predicts what a Kubernetes API server would store or refuse, by running the server's own
// defaulting and validation. Only it and package admission import k8s.io/kubernetes, which promises no stable API.
//
// Start at [Server.Kind] and [Kind.Judge]. builtin.go and custom.go judge a create, and update.go an update.
// For a kind with no CRD at hand there are metadata.go, jsonschema.go and catalog.go.
// stored.go compares an object with its stored form, which gives the edits.
//
// The package has global state. The Kubernetes libraries keep their feature gates and their CEL version for the
// whole process, so work for different Kubernetes versions takes turns: see [Emulate]. It also allows privileged
// containers for the whole process, and caches the shapes of built-in types.
package apiserver

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/preadmit/preadmit/internal/kube/schema"
)

// OldestVersion and NewestVersion bound the releases that the linked libraries can emulate.
const (
	OldestVersion = "1.34"
	NewestVersion = "1.37"

	oldestMinor, newestMinor uint = 34, 37
)

// Server is an API server of one version, or of any in the range. It is safe for concurrent use.
type Server struct {
	// minor is 0 when the version is not known.
	minor   uint
	assumed Assumptions
}

// Assumptions are what preadmit takes operators to do when their CRDs and webhooks are not at hand.
type Assumptions struct {
	Defaults []schema.TableRow
	Outlines schema.Outlines
	// Webhooks fill in what an operator's own mutating webhook sets before the CRD's rules read it.
	Webhooks map[kschema.GroupKind]func(object map[string]any)
}

// New takes "" for a version that is not known.
func New(kubeVersion string, assumed Assumptions) (*Server, error) {
	s := &Server{assumed: assumed}
	if kubeVersion != "" {
		parsed, err := version.ParseGeneric(kubeVersion)
		if err != nil {
			return nil, fmt.Errorf("kubeVersion: %w", err)
		}
		s.minor = max(parsed.Minor(), 1)
	}
	return s, nil
}

// IsNewer reports whether the cluster may know fields and kinds that the linked libraries do not.
func (s *Server) IsNewer() bool { return s.minor > newestMinor }

// IsOlder reports whether [OldestVersion] stands in for a release that the libraries cannot emulate.
func (s *Server) IsOlder() bool { return s.minor != 0 && s.minor < oldestMinor }

// Predates reports whether the cluster is known to be of a release that lacks a field. The shape may be nil.
func (s *Server) Predates(field *schema.Shape) bool {
	return s.minor != 0 && field != nil && field.SinceMinor > s.minor
}

// Releases returns the minor versions of the oldest and the newest release that the cluster may be.
func (s *Server) Releases() (oldest, newest uint) {
	if s.minor == 0 {
		return oldestMinor, newestMinor
	}
	return s.minor, s.minor
}

// emulated returns the releases nearest to [Server.Releases] that the libraries can emulate.
func (s *Server) emulated() (oldest, newest uint) {
	oldest, newest = s.Releases()
	return nearestEmulated(oldest), nearestEmulated(newest)
}

func nearestEmulated(minor uint) uint { return min(max(minor, oldestMinor), newestMinor) }

// IsBuiltin reports whether the API server itself defines the kind, so that no CRD can matter to it.
func IsBuiltin(kind kschema.GroupVersionKind) bool {
	scheme := schemeOf(kind.Group)
	return scheme != nil && kind.Version != runtime.APIVersionInternal && scheme.Recognizes(kind)
}

// Builtins is the [schema.Finder] for the kinds that the API server itself defines.
type Builtins struct{}

// Find never fails.
func (Builtins) Find(kind kschema.GroupVersionKind) (schema.Schema, error) {
	return schema.Schema{IsBuiltin: IsBuiltin(kind)}, nil
}

// Kind returns how the server treats a kind, given its schema.
// Working out a kind is costly, so callers keep the result.
func (s *Server) Kind(name kschema.GroupVersionKind, found schema.Schema) *Kind {
	kind := &Kind{Origin: found.Origin, Trust: found.Trust, Faults: found.Faults, Shape: found.Defaults, name: name}
	switch {
	case found.IsBuiltin:
		s.setUpBuiltin(kind, name)
	case found.CRD != nil:
		if err := s.setUpCustom(kind, name, found.CRD); err != nil && !found.CRD.InInput {
			kind.Faults = append(kind.Faults, fmt.Errorf("%s: %w", found.Origin, err))
		}
	case found.JSON != nil:
		kind.validate, kind.jsonSchema = jsonSchemaValidator(name, found.JSON), found.JSON
	case found.Outline != nil:
		kind.validate = outlineValidator(found.Outline)
	case found.NotServedBy != nil:
		kind.Unserved = notServedBy(found.NotServedBy, name, found.Defaults != nil)
	case schemeOf(name.Group) != nil || !strings.Contains(name.Group, "."): // A CRD's group needs a dot.
		kind.Unserved = s.whyUnserved(name)
	}
	return kind
}
