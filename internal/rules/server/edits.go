package server

import (
	"github.com/preadmit/preadmit/internal/argosync"
	"github.com/preadmit/preadmit/internal/rule"
	"github.com/preadmit/preadmit/internal/server"
)

// makeEdits makes the predicted edits whose causes have a finding.
func makeEdits(pass *rule.Pass, findings map[server.Cause]rule.Finding) {
	for _, edit := range pass.Verdict().Edits {
		finding, wanted := findings[edit.Cause]
		if !wanted {
			continue
		}
		switch at := pass.Object.At(edit.Path); {
		case (edit.Derived || edit.Cause == server.Pruned) && pass.Kind().Builtin && argosync.IsPartial(pass.Object):
			// The outcome depends on fields that only the live object has.
		case edit.Cause == server.Released:
			pass.Remove(at, releaseOf(at))
		case edit.Removes():
			pass.Remove(at, finding)
		case edit.Derived && pass.IsSaved():
			pass.Report(at, rule.Info("left out a default that follows from other fields, since a saved copy would go stale").
				WayOut("State the value that you mean, or run preadmit on the render too."))
		case edit.Derived:
			pass.Set(at, edit.Value, finding.WayOut("Nothing is needed. The value follows from other fields, so a copy in the source would go stale."))
		default:
			pass.Set(at, edit.Value, finding)
		}
	}
}
