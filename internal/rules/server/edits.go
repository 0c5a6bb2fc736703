package server

import (
	"slices"

	"github.com/preadmit/preadmit/internal/argosync"
	"github.com/preadmit/preadmit/internal/manifest"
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
		case edit.Derived && pass.AwaitsPlaceholders(nil):
			// It may follow from a value that is not filled in yet.
		case edit.Cause == server.Defaulted && isLaterField(pass, edit.Path):
			// The cluster would refuse the field.
		case edit.Cause == server.Released:
			pass.Remove(at, releaseOf(at))
		case edit.Cause == server.Pruned && pass.Kind().Builtin && edit.Path.Under("spec", "dataSource"):
			pass.Remove(at, rule.Warning("removed a dataSource that the API server discards, since it is neither a claim nor a VolumeSnapshot; the volume starts empty").
				WayOut("Correct its kind and apiGroup, or name a volume populator's object in dataSourceRef."))
		case edit.Removes():
			pass.Remove(at, finding)
		case edit.Derived && pass.IsSaved():
			pass.Report(at, rule.Info("left out a default that follows from other fields, since a saved copy would go stale").
				WayOut("State the value that you mean, or run preadmit on the render too."))
		case edit.Derived:
			pass.Set(at, edit.Value, finding.WayOut("Nothing is needed. The value follows from other fields, so a copy in the source would go stale."))
		case edit.Cause == server.Defaulted && !pass.Kind().Builtin && isMergedByField(edit.Path):
			pass.Set(at, edit.Value, rule.Warning("wrote the default that the API server adds; a client-side apply now resets this field if another writer sets it").
				WayOut("Write it so in the source if that is meant. Otherwise exempt the object with %s: server/defaults.", rule.DisableAnnotation))
		default:
			pass.Set(at, edit.Value, finding)
		}
	}
}

// isMergedByField is true outside any list. There a client-side apply leaves a custom resource's unstated field to others, even in an atomic map.
func isMergedByField(path manifest.Path) bool {
	return !slices.ContainsFunc(path, func(step manifest.Step) bool { return step.IsIndex })
}
