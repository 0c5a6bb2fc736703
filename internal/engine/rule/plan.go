package rule

import (
	"slices"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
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
	// Before, set when a change is judged, returns an object as the base revision applied it, if that has it.
	Before func(*manifest.Object) Applied
	// AlsoIn, in the phase Judge, returns the other apps that deploy an object to the same cluster.
	AlsoIn func(*manifest.Object) []string
	// Removal says, as a clause, how the objects of the role Removed go.
	Removal string
}

// Applied is an object of the base revision.
type Applied struct {
	// Object is nil for one that is new.
	Object *manifest.Object
	// WasRefused says that this revision of it was never stored, though an earlier one may have been.
	WasRefused bool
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

// Rejudge makes the object meet the CRD that another app installs, and takes back what the rules that read a schema have found.
// No edit is made afterwards, since the plugin, which sees one app, could not make it.
func (s *Subject) Rejudge() {
	s.kind, s.verdict, s.hasForeignSchema = nil, nil, true
	s.unmade = slices.DeleteFunc(s.unmade, func(u unmade) bool { return u.rule.ReadsSchema })
	for _, r := range s.Known {
		if r.ReadsSchema {
			s.Object.Retract(r.ID)
		}
	}
}

// IsExcluded reports whether Argo CD is set to leave the object's kind alone. That is known from the phase Judge on.
func (s *Subject) IsExcluded() bool {
	plan := s.Host.Plan
	return s.Host.Role() == Deployed && plan.ArgoCD != nil && plan.ArgoCD.Excludes(s.Object.Kind().GroupKind(), plan.Application.Destination())
}
