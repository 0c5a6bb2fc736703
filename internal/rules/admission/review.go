package admission

import (
	"slices"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/admission"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

// findingsOf takes the object through the chain once, for all the rules.
func findingsOf(pass *rule.Pass) []admission.Finding {
	chain := pass.Chain()
	if chain == nil {
		return nil
	}
	return inventory.Memo(pass.Objects, pass.Object, func() []admission.Finding {
		request := pass.Outline(pass.Object, pass.Kind())
		if unserved := pass.Kind().Unserved; !chain.MayGuard(request) || (unserved != nil && !unserved.Doubtful) {
			return nil
		}
		// What validation refuses never gets as far as most guards.
		switch {
		case pass.IsUpdate() && (pass.Update().IsRefused() || pass.Update().Stored == nil):
			return nil
		case pass.IsUpdate():
			request.Object, request.Old = pass.Update().Stored, pass.Update().Old
			request.OldIsWritten = !pass.Old().Object.Get("metadata", "uid").IsSet()
		case slices.ContainsFunc(pass.Verdict().Refusals, isRefusedEveryWay):
			return nil
		default:
			request.Object = pass.Object.Value()
		}
		request.Sender = pass.Sender()
		return chain.Review(request)
	})
}

func isRefusedEveryWay(refusal apiserver.Refusal) bool {
	return !refusal.Doubtful && refusal.Unless&apiserver.ClientSide == 0
}

// at is enough of a field to report on, and spares reading the object.
func at(path manifest.Path) manifest.Field { return manifest.Field{Path: path} }
