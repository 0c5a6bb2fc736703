// Package deploy describes, as plain data, what is sent to a cluster and how.
//
// An [App] is rendered manifests with their settings. Its [Deployer] answers, for each object, with an [Apply].
// Rules read those answers and need not know who gave them. The deployers are in kubectl and argocd/argosync.
package deploy

import (
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// App is a set of objects that are applied together. It is what rendering gives and the engine takes.
type App struct {
	// Name is set by plan.
	Name     string
	Role     Role
	Sources  []manifest.Source
	Settings config.Config
	// Deployer is chosen from the settings and the manifests if it is nil.
	Deployer Deployer
	// GatesSync says that preadmit runs inside a sync, where an error blocks an app whose objects are mostly live already.
	GatesSync bool
	// SavesSources says that the output replaces the files that people edit, as under fix and kpt.
	SavesSources bool
	// Unstable has the fields that differ with each render.
	Unstable manifest.Unstable
	// UnreadValues and Slips are what an app of the role Values is about.
	UnreadValues []UnreadValue
	Slips        []Slip
	// Removal says, as a clause, how the objects of the role Removed are deleted.
	Removal string
}

// Role says what an app's objects are to plan.
type Role uint8

const (
	// Alone is any app outside plan. Nothing is known of it but its manifests and settings.
	Alone Role = iota
	// Root objects are applied by hand, as the first Application of a repository is.
	Root
	// Managed objects are the render of an Application.
	Managed
	// Definitions are all the Applications of one Argo CD, generated ones too, as it reads them.
	Definitions
	// Removed objects are those of the base revision that the change deletes.
	Removed
	// Values is one object that stands for the values that a chart is given, or for a file that a render reads.
	Values
	// Implied objects are applied by an Application's sync without being in its render, as the Namespace of CreateNamespace=true is.
	Implied
)

// UnreadValue is a key that a chart is given, and that none of its templates reads.
type UnreadValue struct {
	// Likely is the key that was probably meant, or nil.
	Key, Likely manifest.Path
	// Position has no file for inline values and parameters.
	Position finding.Position
}

// IsPlanned reports whether the app is judged by plan, which sees all that goes to its cluster.
func (a *App) IsPlanned() bool { return a.Role != Alone }

// IsAppliedByHand reports whether the user says how objects are applied, and nothing says that a controller does it.
func (a *App) IsAppliedByHand() bool {
	return a.ConfiguredStrategy() != UnknownStrategy && !a.GatesSync && !a.IsPlanned()
}
