// Package request builds what the API server gets for an object, and gives the server's answer to an update.
// The groups server, update and admission share it, so that each object is judged once. It is for the phase Judge.
package request

import (
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/inventory"
)

// judgedUpdate is filled in by the first rule that asks. An object's rules run one after the other.
type judgedUpdate struct {
	isJudged bool
	verdict  *apiserver.Verdict
}

// Update returns what the server makes of the edited object over the old one.
// It is nil for a create, which includes an object that is deleted first. See also [apiserver.Verdict.NotAnUpdate].
func Update(pass *rule.Pass) *apiserver.Verdict {
	if old := pass.Old().Object; old == nil || old.IsEncrypted() {
		return nil
	}
	update := inventory.Memo(pass.Objects, pass.Object, func() *judgedUpdate { return &judgedUpdate{} })
	if !update.isJudged {
		update.isJudged = true // Should a library panic, the later rules see a create.
		update.verdict = judgeUpdate(pass)
	}
	return update.verdict
}

func judgeUpdate(pass *rule.Pass) *apiserver.Verdict {
	old, apply := pass.Old(), pass.Apply()
	if !pass.Kind().IsChecked() || apply.Fate != deploy.Updated {
		return nil
	}
	v := pass.Kind().Judge(apiserver.Request{
		Object: pass.Object.Value(), Namespace: pass.Settings.Namespace,
		Old: old.Object.Value(), Strategy: apply.Strategy, FieldManager: apply.FieldManager,
		MayBeForeign: apply.IsPartial && !old.IsFromBase, KeepLive: apply.KeptLive.Restore, Mutate: mutator(pass),
	})
	for i, refusal := range v.Refusals {
		if refusal.Conflict != nil && apply.KeptLive.MayCover(refusal.Path) {
			v.Refusals[i].Certainty = apiserver.Doubted(rule.MayBeIgnored)
		}
	}
	return &v
}

// IsUpdate reports whether the verdict of [Update] takes the place of that of a create.
func IsUpdate(pass *rule.Pass) bool {
	v := Update(pass)
	return v != nil && v.NotAnUpdate == nil && !pass.Old().Doubtful && !IsForcedAnew(pass)
}

// IsForcedAnew reports whether the deployer deletes and creates the object, since its update is refused.
func IsForcedAnew(pass *rule.Pass) bool {
	v := Update(pass)
	return v != nil && v.NotAnUpdate == nil && v.IsRefused() && pass.Apply().RecreatesIfRefused
}

// IsUntouched reports whether the object is valid, and just as the base revision applied it.
// The change cannot then be blamed for its update.
func IsUntouched(pass *rule.Pass) bool {
	before := pass.Base.Previous(pass.Object)
	return before != nil && pass.Object.IsNamed() && pass.Object.IsCopyOf(before) && len(pass.Verdict().Refusals) == 0
}

// OfRefusal returns the finding for one of an update's refusals.
func OfRefusal(refusal apiserver.Refusal, message string) rule.Finding {
	if refusal.Only != deploy.UnknownStrategy {
		message += " (with " + refusal.Only.String() + ")"
	}
	if refusal.Doubt != "" {
		message += " (not certain, since " + refusal.Doubt + ")"
	}
	if refusal.Doubtful {
		return rule.Warning("%s", message)
	}
	return rule.Error("%s", message).OfMerged()
}
