package deploy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Deployer knows how one tool sends an app's objects to a cluster.
type Deployer interface {
	// Schedule reads only an object's annotations, and so is cheap.
	Schedule(o *manifest.Object) Schedule
	// Apply takes the object that the cluster has as live, or nil.
	Apply(app *App, o, live *manifest.Object) Apply
	// StatedStrategy is the strategy as far as the object and the settings state it. Edits may depend on nothing else,
	// since a plugin sees nothing else. isLarge says that the object does not fit a client-side apply.
	StatedStrategy(app *App, o *manifest.Object, isLarge bool) Strategy
}

// Schedule says whether and when a sync applies an object.
type Schedule struct {
	// IsApplied is false for a test hook and the like.
	IsApplied bool
	IsHook    bool
	// IsListed says that the deployer counts it among what the app should have. It may do so without ever applying it.
	IsListed bool
	// Stays says that the object is in the cluster after a sync that succeeds.
	Stays bool
	// Step is the first in which it is applied.
	Step Step
	// IsPartial says that the manifest may be only some fields of a live object.
	// StatesPartial says that the object itself says so, and not only its app.
	IsPartial, StatesPartial bool
	// Terms is equal for two apps that send and compare a manifest in the same way.
	Terms string
}

// Apply says how one object is sent to the cluster.
type Apply struct {
	Schedule
	Strategy Strategy
	// FieldManager is the name under which it is applied.
	FieldManager string
	// Marks are the labels and annotations that the deployer adds to it, or may add.
	Marks []Mark
	Fate  Fate
	// IsExcluded says that the deployer is set to leave the object's kind alone.
	// MayBeExcluded says that it usually is, by a setting that is not known.
	IsExcluded, MayBeExcluded bool
	// Forces says that the deployer is told to delete the object if that gets it applied.
	Forces bool
	// Recreation is set if the deployer answers a refused update by deleting the object and creating it anew.
	Recreation *Recreation
	// SkipsIfInSync says that the object is sent only if the diff shows a difference.
	SkipsIfInSync bool
	// IsGated says that the deployer has preadmit render the object, so that an error in it stops the app, whatever a sync would do.
	IsGated bool
	// ToleratesMissingKind says that the sync starts even if the cluster does not serve the kind yet.
	ToleratesMissingKind bool

	Diff Diff
	// DiffStrategy is the strategy that the diff assumes, which is never Replace.
	DiffStrategy Strategy
	// Ignored are the fields that the diff leaves out. KeptLive are those for which a sync sends the live value.
	Ignored, KeptLive Fields
}

// Recreation says why a refused update ends in a new object.
type Recreation struct {
	// Cause is a clause.
	Cause string
	// Doubt, if set, says as a clause when the sync fails instead.
	Doubt string
}

// Rehearsal is how a sync goes for one object, apart from the server's refusals. The zero value says nothing.
type Rehearsal struct {
	// Obstacle is set if the deployer cannot compare or prepare the object, which stops the whole app.
	Obstacle *Obstacle
	// IsSkipped says that the object is not sent, since the diff shows no difference before the sync.
	IsSkipped bool
	// Drift has the fields that the diff shows after it.
	Drift []manifest.Path
}

// Obstacle is a field that the deployer's own code fails on. The message quotes no secret.
type Obstacle struct {
	Path            manifest.Path
	Message, WayOut string
}

// Fate is what a sync does with an object that the cluster has already.
type Fate uint8

const (
	// Updated objects are sent over the live one.
	Updated Fate = iota
	// Recreated objects are deleted and created on every sync, whatever has changed.
	Recreated
	// Skipped objects are not sent.
	Skipped
)

// Diff says how the deployer compares an object with the live one.
type Diff uint8

const (
	// ClientDiff works the comparison out locally, so a default that the server adds can show as drift.
	ClientDiff Diff = iota
	// MergeDiff does so too, by merging as a server-side apply would.
	MergeDiff
	// ServerDiff asks the server what the object would become.
	ServerDiff
	// NoDiff never compares it.
	NoDiff
)

// FailsOn reports whether the diff fails on a field that does not fit the schema.
func (a Apply) FailsOn(misfit manifest.Path) bool {
	return a.Diff == ServerDiff || (a.Diff == MergeDiff && !a.Ignored.MayCover(misfit))
}

// The phases of a sync.
const (
	PreSync  = "PreSync"
	Sync     = "Sync"
	PostSync = "PostSync"
	SyncFail = "SyncFail"
)

// Phases are in the order in which they run.
var Phases = []string{PreSync, Sync, PostSync, SyncFail}

// Step is one wave of one phase. A sync waits for a step's objects to be healthy before it begins the next.
type Step struct {
	Phase string
	Wave  int
}

// IsBefore reports whether s ends before other begins.
func (s Step) IsBefore(other Step) bool {
	byPhase := slices.Index(Phases, s.Phase) - slices.Index(Phases, other.Phase)
	return cmp.Or(byPhase, cmp.Compare(s.Wave, other.Wave)) < 0
}

func (s Step) String() string {
	switch {
	case s.Phase == Sync:
		return fmt.Sprintf("wave %d", s.Wave)
	case s.Wave == 0:
		return s.Phase
	}
	return fmt.Sprintf("%s wave %d", s.Phase, s.Wave)
}
