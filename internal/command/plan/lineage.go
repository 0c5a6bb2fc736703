package plan

import (
	"cmp"
	"slices"

	"github.com/preadmit/preadmit/internal/app"
	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/report"
)

func lineageOf(a *argocd.App) report.Lineage {
	var lineage report.Lineage
	if a.Definition == nil {
		for _, s := range a.Sources {
			lineage.Via = append(lineage.Via, &s.App)
		}
		return lineage
	}
	to := a.Application.Destination()
	lineage.Destination = cmp.Or(to.Name, fetch.Redact(to.Server))
	for ; a.Definition != nil && len(lineage.Via) <= argocd.MaxDepth; a = a.Owner {
		s := a.Owner.SourceOf(a.Object)
		if a.Owner.Definition == nil {
			lineage.Via = append(lineage.Via, &s.App)
		} else {
			lineage.Via = append(lineage.Via, &app.App{Path: s.Respell(s.Path)})
		}
	}
	slices.Reverse(lineage.Via)
	return lineage
}
