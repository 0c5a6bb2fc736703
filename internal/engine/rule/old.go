package rule

import (
	"cmp"
	"fmt"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Old is the object that a subject meets in the cluster.
type Old struct {
	// Object is nil when none is known. The caller must not change it.
	Object *manifest.Object
	// Doubt, if set, is the condition on which this is the live object, as a clause that starts with "if".
	Doubt string
	// IsAbsent says that the subject is new: a whole snapshot, or the base revision, does not have it.
	IsAbsent bool

	IsFromBase bool
}

// Old looks the object up in the base revision, and then in what the cluster holds.
func (s *Pass) Old() Old {
	hasBase := s.App.Before != nil
	if (!hasBase && len(s.Settings.Cluster) == 0) || !s.Object.IsNamed() {
		return Old{}
	}
	var before deploy.Applied
	if hasBase {
		before = s.App.Before(s.Object)
	}
	if before.Object != nil && !before.WasRefused {
		return Old{Object: before.Object, IsFromBase: true}
	}
	old := s.held()
	if old.Object == nil && !old.IsAbsent && before.Object != nil {
		return Old{Object: before.Object, IsFromBase: true, Doubt: "if it was live before the error that the base has"}
	}
	old.IsAbsent = old.Object == nil && (old.IsAbsent || hasBase)
	return old
}

func (s *Pass) held() Old {
	kind := s.Object.Kind().GroupKind()
	namesakes, err := s.Cluster.Held.Named(kind, s.Object.Name())
	if err != nil {
		s.Abort(err)
	}
	var guesses []*manifest.Object
	for _, held := range namesakes {
		switch own, other := s.Object.LiveNamespace(), cmp.Or(held.Namespace(), s.Settings.Namespace); {
		case own == other || s.Kind().ClusterScoped:
			return Old{Object: held}
		case own == "" || other == "":
			guesses = append(guesses, held)
		}
	}
	if len(guesses) == 1 {
		return Old{Object: guesses[0], Doubt: fmt.Sprintf("if this is the cluster's %s; set namespace to be sure", guesses[0].Ref())}
	}
	return Old{IsAbsent: len(guesses) == 0 && s.Cluster.Held.IsWhole(kind)}
}

// MayBePartial reports whether a live object may supply the fields that the object lacks.
// The base revision cannot rule that out, since the live object is someone else's.
func (s *Pass) MayBePartial() bool {
	return s.App.Deployer.Schedule(s.Object).IsPartial && (!s.Object.IsNamed() || !s.held().IsAbsent)
}
