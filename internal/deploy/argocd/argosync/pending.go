package argosync

import (
	"github.com/preadmit/preadmit/internal/deploy/kubectl"
	"github.com/preadmit/preadmit/internal/manifest"
)

// IsApplied is replaced by pass.Schedule(o).IsApplied, which works for any object.
func IsApplied(o *manifest.Object) bool { return (&Deployer{}).Schedule(o).IsApplied }

// IsPartial is replaced by pass.Schedule(o).IsPartial. That also heeds the Application's own Validate=false, which is wanted.
func IsPartial(o *manifest.Object) bool { return (&Deployer{}).Schedule(o).IsPartial }

// Phases is replaced by pass.Schedule(o).IsHook.
func Phases(o *manifest.Object) (string, bool) { return firstPhase(o) }

// CanAnnotate is replaced by kubectl.CanAnnotate of the package deploy/kubectl.
var CanAnnotate = kubectl.CanAnnotate
