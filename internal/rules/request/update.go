// Package request builds what the API server gets for an object, and gives the server's answer to an update.
// The groups server, update and admission share it, so that each object is judged once. It is for the phase Judge.
package request

import (
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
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
	update := rule.Once(pass, func() *judgedUpdate { return &judgedUpdate{} })
	if !update.isJudged {
		update.isJudged = true // Should a library panic, the later rules see a create.
		update.verdict = judgeUpdate(pass)
	}
	return update.verdict
}

func judgeUpdate(pass *rule.Pass) *apiserver.Verdict {
	apply := pass.Apply()
	if !pass.Kind().IsChecked() || apply.Fate != deploy.Updated {
		return nil
	}
	return UpdateBy(pass, apply)
}

// UpdateBy returns what the server makes of the object over the old one, which must exist, if it is sent in some other way.
func UpdateBy(pass *rule.Pass, apply deploy.Apply) *apiserver.Verdict {
	return updateWith(pass, apply, mutator(pass))
}

func updateWith(pass *rule.Pass, apply deploy.Apply, mutate apiserver.Mutator) *apiserver.Verdict {
	old := pass.Old()
	sent := apiserver.Request{
		Object: pass.Object.Value(), Namespace: pass.Settings.Namespace,
		Old: old.Object.Value(), Strategy: apply.Strategy, FieldManager: apply.FieldManager,
		MayBeForeign: apply.IsPartial && !old.IsFromBase, KeptLive: apply.KeptLive, Mutate: mutate,
	}
	if old.App != nil && old.App.Role == deploy.Managed {
		sent.OldStrategy = old.App.Deployer.Apply(old.App, old.Object, nil).Strategy
		isSentAlike := sent.Strategy == sent.OldStrategy && sent.Strategy != deploy.Replace && old.App.Name == pass.App.Name
		sent.IsRepeat = isSentAlike && isAsInBase(pass, pass.Object) && pass.Object.IsCopyOf(old.Object) && len(pass.Verdict().Refusals) == 0
	}
	v := pass.Kind().Judge(sent)
	for i, refusal := range v.Refusals {
		if refusal.Conflict != nil && apply.KeptLive.IsOpen {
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
	return v != nil && v.NotAnUpdate == nil && v.IsRefused() && pass.Apply().Recreation != nil && !pass.IsSkipped()
}

// IsUntouched reports whether the object is valid, and is sent just as the base revision sent it.
// The change cannot then be blamed for its update.
func IsUntouched(pass *rule.Pass) bool {
	if !isAsInBase(pass, pass.Object) || len(CreateRefusals(pass)) > 0 {
		return false
	}
	// An apply of the same manifest changes nothing. A replace undoes what the cluster filled in, whenever its app syncs.
	return pass.Apply().Strategy != deploy.Replace || !isAppChanged(pass) || pass.IsSkipped()
}

// isAsInBase is about an object of the pass's own app.
func isAsInBase(pass *rule.Pass, o *manifest.Object) bool {
	old := pass.Base.OwnCopy(pass.App.Name, o)
	if old.Object == nil || !o.IsNamed() || !o.IsCopyOf(old.Object) {
		return false
	}
	return old.App == nil || old.App.Deployer.Schedule(old.Object).Terms == pass.App.Deployer.Schedule(o).Terms
}

// isAppChanged reports whether the change gives the app a reason to sync.
func isAppChanged(pass *rule.Pass) bool {
	type changed struct{ app *rule.Scope }
	return inventory.Memo(pass.Objects, changed{pass.Scope}, func() bool {
		size := 0
		for _, o := range pass.OwnObjects {
			if !o.IsNamed() || !pass.Schedule(o).Stays {
				continue
			}
			if !isAsInBase(pass, o) && len(pass.App.Unstable[o.Ref()]) == 0 {
				return true
			}
			size++
		}
		return size > 0 && size < pass.Base.SizeOf(pass.App.Name)
	})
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
		return rule.Warning("%s", message).With(finding.FailsSync)
	}
	return rule.Error("%s", message).OfMerged().With(finding.FailsSync)
}
