package argosync

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/preadmit/preadmit/internal/manifest"
)

// The annotations that place an object in a sync.
const (
	WaveAnnotation       = "argocd.argoproj.io/sync-wave"
	HelmWeightAnnotation = "helm.sh/hook-weight"
)

var phaseOrder = []string{"PreSync", "Sync", "PostSync", "SyncFail"}

// Step is one wave of one phase. Argo CD waits for a step's objects to be healthy before it begins the next.
type Step struct {
	Phase string
	Wave  int
}

// FirstStep returns the step in which an object is first applied. isApplied is false if no sync applies it.
func FirstStep(o *manifest.Object) (step Step, isApplied bool) {
	phases, _ := Phases(o)
	for _, phase := range phaseOrder {
		if slices.Contains(phases, phase) {
			return Step{phase, Wave(o)}, true
		}
	}
	return Step{}, false
}

// IsApplied is false for a test hook and the like, which no sync applies.
func IsApplied(o *manifest.Object) bool {
	phases, _ := Phases(o)
	return len(phases) > 0
}

// Wave skips an annotation that is no integer, as Argo CD does.
// See https://github.com/argoproj/argo-cd/blob/v3.5.1/gitops-engine/pkg/sync/syncwaves/waves.go.
func Wave(o *manifest.Object) int {
	for _, key := range []string{WaveAnnotation, HelmWeightAnnotation} {
		if text := o.Annotation(key); text != "" {
			if wave, err := strconv.Atoi(text); err == nil {
				return wave
			}
		}
	}
	return 0
}

// IsBefore reports whether s ends before other begins.
func (s Step) IsBefore(other Step) bool {
	return cmp.Or(slices.Index(phaseOrder, s.Phase)-slices.Index(phaseOrder, other.Phase), cmp.Compare(s.Wave, other.Wave)) < 0
}

func (s Step) String() string {
	switch {
	case s.Phase == "Sync":
		return fmt.Sprintf("wave %d", s.Wave)
	case s.Wave == 0:
		return s.Phase
	}
	return fmt.Sprintf("%s wave %d", s.Phase, s.Wave)
}
