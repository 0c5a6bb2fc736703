package rule

import (
	"cmp"
	"fmt"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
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

	isFromBase bool
}

// Old looks the object up in the base revision, and then in what the cluster holds.
func (s *Subject) Old() Old {
	plan := s.Host.Plan
	hasBase := plan != nil && plan.Before != nil
	if (!hasBase && len(s.Settings.Cluster) == 0) || !s.Object.IsNamed() {
		return Old{}
	}
	var before Applied
	if hasBase {
		before = plan.Before(s.Object)
	}
	if before.Object != nil && !before.WasRefused {
		return Old{Object: before.Object, isFromBase: true}
	}
	old := s.held()
	if old.Object == nil && !old.IsAbsent && before.Object != nil {
		return Old{Object: before.Object, isFromBase: true, Doubt: "if it was live before the error that the base has"}
	}
	old.IsAbsent = old.Object == nil && (old.IsAbsent || hasBase)
	return old
}

func (s *Subject) held() Old {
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

// Sync returns the object with all that decides how Argo CD applies it.
func (s *Subject) Sync() argosync.Sync {
	sync := argosync.Sync{Old: s.Old().Object, New: s.Object}
	if s.Host.Plan != nil {
		sync.AppOptions = s.Host.Plan.SyncOptions
	}
	return sync
}

// MayBePartial reports whether a live object may supply the fields that the object lacks.
// The base revision cannot rule that out, since the live object is someone else's.
func (s *Subject) MayBePartial() bool {
	return s.Sync().IsPartial() && (!s.Object.IsNamed() || !s.held().IsAbsent)
}

// Update returns what the server makes of the edited object over the old one, and so is for the phase Judge.
// It is nil for a create, which includes an object that is deleted first. See also [server.Verdict.NotAnUpdate].
func (p *Pass) Update() *apiserver.Verdict {
	if !p.isUpdateJudged {
		p.isUpdateJudged = true // Should a library panic, the later rules see a create.
		p.update = p.judgeUpdate()
	}
	return p.update
}

func (p *Pass) judgeUpdate() *apiserver.Verdict {
	old := p.Old()
	if old.Object == nil || old.Object.IsEncrypted() || !p.Kind().IsChecked() {
		return nil
	}
	sync := p.Sync()
	phases, _ := argosync.Phases(p.Object)
	isPlainObject := p.IsPlainApply() && argosync.IsHelmHookOnly(p.Object) && !sync.Forces()
	if (len(phases) == 0 || sync.Recreates()) && !isPlainObject {
		return nil
	}
	kept := p.KeptLive()
	v := p.Kind().Judge(apiserver.Request{
		Object: p.Object.Value(), Namespace: p.Settings.Namespace,
		Old: old.Object.Value(), Strategy: p.Strategy(), MayBeForeign: sync.IsPartial() && !old.isFromBase,
		KeepLive: kept.Restore, Mutate: p.mutator(),
	})
	for i, refusal := range v.Refusals {
		if refusal.Conflict != nil && kept.MayCover(refusal.Path) {
			v.Refusals[i].Doubtful, v.Refusals[i].Doubt = true, MayBeIgnored
		}
	}
	return &v
}

// IsUpdate reports whether the verdict of [Pass.Update] takes the place of that of a create.
func (p *Pass) IsUpdate() bool {
	v := p.Update()
	return v != nil && v.NotAnUpdate == nil && p.Old().Doubt == "" && !p.IsForcedAnew()
}

// IsUntouched reports whether the object is valid, and just as the base revision applied it. The change cannot then be blamed for its update.
func (s *Subject) IsUntouched() bool {
	if s.Host.Plan == nil || s.Host.Plan.Before == nil || !s.Object.IsNamed() {
		return false
	}
	before := s.Host.Plan.Before(s.Object).Object
	return before != nil && s.Object.IsCopyOf(before) && len(s.Verdict().Refusals) == 0
}

// IsForcedAnew reports whether Force=true makes Argo CD delete and create the object, since its update is refused.
// A server-side apply never does that.
func (p *Pass) IsForcedAnew() bool {
	v := p.Update()
	return v != nil && v.NotAnUpdate == nil && v.IsRefused() && p.Sync().Forces() && !p.Sync().IsNeverDeleted() && p.Strategy() != deploy.ServerSide
}

// OfRefusal returns the finding for one of an update's refusals.
func OfRefusal(refusal apiserver.Refusal, message string) Finding {
	if refusal.Only != deploy.UnknownStrategy {
		message += " (with " + refusal.Only.String() + ")"
	}
	if refusal.Doubt != "" {
		message += " (not certain, since " + refusal.Doubt + ")"
	}
	if refusal.Doubtful {
		return Warning("%s", message)
	}
	return Error("%s", message).OfMerged()
}
