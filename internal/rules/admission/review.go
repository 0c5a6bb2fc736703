package admission

import (
	"slices"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/admission"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/request"
)

// findingsOf takes the object through the chain once, for all the rules.
func findingsOf(pass *rule.Pass) []admission.Finding {
	chain := request.Chain(pass)
	if chain == nil {
		return nil
	}
	return inventory.Memo(pass.Objects, pass.Object, func() []admission.Finding {
		unserved := pass.Kind().Unserved
		if !chain.MayApply(request.Outline(pass.Scope, pass.Object, pass.Kind())) || (unserved != nil && !unserved.Doubtful) {
			return nil
		}
		sent := request.Admission(pass)
		// What validation refuses never gets as far as most steps.
		switch {
		case request.IsUpdate(pass) && (request.Update(pass).IsRefused() || request.Update(pass).Stored == nil):
			return nil
		case request.IsUpdate(pass):
			sent.Object, sent.Old = request.Update(pass).Stored, request.Update(pass).Old
			sent.OldIsWritten = !pass.Old().Object.Get("metadata", "uid").IsSet()
		case slices.ContainsFunc(pass.Verdict().Refusals, isRefusedByEveryApply):
			return nil
		default:
			sent.Object = pass.Object.Value()
		}
		return chain.Admit(pass.Context, sent)
	})
}

func isRefusedByEveryApply(refusal apiserver.Refusal) bool {
	return !refusal.Doubtful && refusal.Unless&apiserver.ClientSide == 0
}

// at is enough of a field to report on, and spares reading the object.
func at(path manifest.Path) manifest.Field { return manifest.Field{Path: path} }
