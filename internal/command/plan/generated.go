package plan

import (
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/report"
)

// pairGenerated links each created ConfigMap or Secret to the one that goes and differs in name only by kustomize's hash.
// The two are compared here, since after masking nothing tells which of a Secret's values differ.
func pairGenerated(changes []report.Change, olds, news map[place]owned) {
	created, gone := map[finding.Ref][]*report.Change{}, map[finding.Ref][]*report.Change{}
	for i, change := range changes {
		lasting := change.Ref
		lasting.Name = change.LastingName()
		switch {
		case lasting == change.Ref:
		case change.Action == report.Created:
			created[lasting] = append(created[lasting], &changes[i])
		case change.Action == report.Pruned || change.Action == report.Left:
			gone[lasting] = append(gone[lasting], &changes[i])
		}
	}
	if len(created) == 0 || len(gone) == 0 {
		return
	}
	oldByRef, newByRef := byRef(olds), byRef(news)
	for lasting, heirs := range created {
		// With several of one name, any pairing would be a guess.
		if len(heirs) != 1 || len(gone[lasting]) != 1 {
			continue
		}
		replaced := *gone[lasting][0]
		was, now := oldByRef[replaced.Ref], newByRef[heirs[0].Ref]
		before, after := comparableValues(was, now)
		replaced.Before, replaced.After = was.object.Showable(before, nil), now.object.Showable(after, before)
		heirs[0].Replaces = &replaced
	}
}

// byRef names the objects as their changes do.
func byRef(objects map[place]owned) map[finding.Ref]owned {
	named := map[finding.Ref]owned{}
	for at, o := range objects {
		ref := o.object.Ref()
		ref.Namespace = at.namespace
		named[ref] = o
	}
	return named
}
