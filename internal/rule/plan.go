package rule

import (
	"github.com/preadmit/preadmit/internal/argoapi"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Plan is what plan knows of an app besides its manifests.
type Plan struct {
	Role Role
	// ArgoCD is the installation that the Application belongs to. It is whole only from the phase Judge on.
	ArgoCD *argoapi.Installation
	// App is the Application's name, and SyncOptions are its own.
	App         string
	Application argoapi.Application
	SyncOptions []string
	// Before, set when a change is judged, returns an object as the base revision applied it, or nil if it is new.
	Before func(*manifest.Object) *manifest.Object
	// AlsoIn, in the phase Judge, returns the other apps that deploy an object to the same cluster.
	AlsoIn func(*manifest.Object) []string
	// Removal says, as a clause, how the objects of the role Removed go.
	Removal string
}

// Role says what the objects of a run are to plan.
type Role uint8

const (
	// Installed objects are applied by hand, as a root Application is.
	Installed Role = iota + 1
	// Deployed objects are the render of an Application.
	Deployed
	// Definitions are all the Applications of one Argo CD, generated ones too, as it reads them.
	Definitions
	// Removed objects are those of the base revision that the change deletes.
	Removed
)

// Role returns 0 outside plan.
func (h Host) Role() Role {
	if h.Plan == nil {
		return 0
	}
	return h.Plan.Role
}

// Rejudge makes the object meet the CRD that another app installs. No rule may edit it afterwards,
// since the plugin, which sees one app, could not.
func (s *Subject) Rejudge() {
	s.kind, s.verdict, s.IsReadOnly = nil, nil, true
}

// IsExcluded reports whether Argo CD is set to leave the object's kind alone. That is known from the phase Judge on.
func (s *Subject) IsExcluded() bool {
	plan := s.Host.Plan
	return s.Host.Role() == Deployed && plan.ArgoCD != nil && plan.ArgoCD.Excludes(s.Object.Kind().GroupKind(), plan.Application.Destination())
}
