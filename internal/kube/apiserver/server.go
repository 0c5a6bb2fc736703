// Package apiserver predicts what a Kubernetes API server would store or refuse, by running the
// server's own defaulting and validation. It is the only importer of k8s.io/kubernetes, which
// promises no stable API.
package apiserver

import (
	"fmt"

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

// Assumptions are what is known of operators' kinds without their CRDs and webhooks.
type Assumptions struct {
	Defaults []schema.TableRow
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

// Predates reports whether the cluster is known to be of a release that lacks a field. The shape may be nil.
func (s *Server) Predates(field *schema.Shape) bool {
	return s.minor != 0 && field != nil && field.SinceMinor > s.minor
}

// candidates returns the oldest and newest release that the cluster may be.
func (s *Server) candidates() (oldest, newest uint) {
	if s.minor == 0 {
		return oldestMinor, newestMinor
	}
	return s.minor, s.minor
}

// emulated returns the releases nearest to the candidates that the libraries can emulate.
func (s *Server) emulated() (oldest, newest uint) {
	oldest, newest = s.candidates()
	return min(max(oldest, oldestMinor), newestMinor), min(max(newest, oldestMinor), newestMinor)
}

// IsBuiltin reports whether the API server itself defines the kind, so that no CRD can matter to it.
func IsBuiltin(kind kschema.GroupVersionKind) bool {
	scheme := schemeOf(kind.Group)
	return scheme != nil && kind.Version != runtime.APIVersionInternal && scheme.Recognizes(kind)
}

// Kind returns what the server makes of a kind, given its CRDs. The error is that of a CRD that cannot be used.
// Working out a kind is costly, so callers keep the result.
func (s *Server) Kind(kind kschema.GroupVersionKind, crds []*schema.CRD) (*Kind, error) {
	if IsBuiltin(kind) {
		return s.builtinKind(kind), nil
	}
	return s.customKind(kind, crds)
}
