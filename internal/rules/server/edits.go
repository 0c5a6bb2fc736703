package server

import (
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
)

// wording is what is said of one cause of edits: did if the edit is made, and flaw if not.
type wording struct {
	did  rule.Finding
	flaw string
}

// makeEdits makes the predicted edits whose causes have a wording.
func makeEdits(pass *rule.Pass, wordings map[apiserver.Cause]wording) {
	for _, predicted := range pass.Verdict().Edits {
		words, wanted := wordings[predicted.Cause]
		if !wanted || isUnsure(pass, predicted) {
			continue
		}
		at, edit := pass.Object.At(predicted.Path), describe(predicted, words)
		switch {
		case predicted.Cause == apiserver.Pruned && pass.Kind().Builtin && predicted.Path.Under("spec", "dataSource"):
			const cause = "the API server discards this dataSource, which is neither a claim nor a VolumeSnapshot; the volume starts empty"
			edit.Finding = rule.Warning("removed the field: " + cause).
				WayOut("Correct its kind and apiGroup, or name a volume populator's object in dataSourceRef.")
			edit.Flaw = rule.Flaw{Cause: cause}
			pass.Remove(at, edit)
		case predicted.Removes():
			pass.Remove(at, edit)
		case predicted.Derived && pass.IsSaved():
			pass.Report(at, rule.Info("left out a default that follows from other fields, since a saved copy would go stale").
				WayOut("State the value that you mean, or run preadmit on the render too."))
		case predicted.Derived:
			edit.Finding = edit.WayOut("The value follows from other fields, so a copy in the source would go stale.")
			pass.Set(at, predicted.Value, edit)
		default:
			pass.Set(at, predicted.Value, edit)
		}
	}
}

func isUnsure(pass *rule.Pass, e apiserver.Edit) bool {
	switch {
	case (e.Derived || e.Cause == apiserver.Pruned) && pass.Kind().Builtin && pass.Schedule(pass.Object).IsPartial:
		// The outcome depends on fields that only the live object has.
		return true
	case e.Derived && pass.AwaitsPlaceholders(nil):
		// It may follow from a value that is not filled in yet.
		return true
	}
	// The cluster would refuse the field.
	return e.Cause == apiserver.Defaulted && isLaterField(pass, e.Path)
}

func describe(predicted apiserver.Edit, words wording) rule.Edit {
	edit := rule.Edit{Finding: words.did}
	switch {
	case predicted.Cause == apiserver.Released:
		edit.Needs = rule.NeedsRequest
	case predicted.ServerSideOnly:
		edit.Needs = rule.NeedsServerSide
	}
	if !predicted.IsImplied {
		edit.Flaw = rule.Flaw{Cause: words.flaw, Effect: rule.Drifts}
	}
	// A client-side diff looks only at what is stated.
	if predicted.Cause == apiserver.Defaulted {
		edit.Flaw.Strategy = deploy.ServerSide
	}
	return edit
}
