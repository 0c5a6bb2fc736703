package server

import (
	"path"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

// catalogEntry returns the zero entry for a kind that another source describes.
// It is for the phase Judge, in which the CRDs of all apps are known and no edit can follow.
func catalogEntry(pass *rule.Pass) state.CatalogEntry {
	if kind := pass.Kind(); kind.HasVerdict() || kind.Unserved != nil {
		return state.CatalogEntry{}
	}
	return pass.Cluster.Catalog.Find(pass.Object.Kind())
}

// catalogVerdict is what the catalog's schema makes of an object. File is "" if there is none that can be used.
type catalogVerdict struct {
	File     string
	Refusals []apiserver.Refusal
}

func askCatalog(pass *rule.Pass) catalogVerdict {
	entry := catalogEntry(pass)
	if entry.File == "" {
		return catalogVerdict{}
	}
	return rule.RememberAnyKind(pass, "catalog "+entry.File+entry.Digest, func() catalogVerdict {
		kind, err := entry.Load()
		if err != nil {
			return catalogVerdict{} // The app's notes name it.
		}
		return catalogVerdict{entry.File, kind.Judge(pass.Object.Value())}
	})
}

func hasSchema(pass *rule.Pass) bool { return pass.Kind().HasVerdict() || askCatalog(pass).File != "" }

const giveTheCRD = " If the cluster's CRD differs from the catalog's, give it as schemas."

func reportByCatalog(pass *rule.Pass, verdict catalogVerdict) {
	origin := "the catalog's " + verdict.File
	for _, refusal := range verdict.Refusals {
		at := pass.Object.At(refusal.Path)
		switch {
		case refusal.IsOfUnknownField:
			pass.Report(at, ofSlip(pass, refusal).Citing(origin).WayOut("Correct the field's name.%s", giveTheCRD).UnseenByPlugin())
		case !refusal.Doubtful:
			said := rule.Error("%s", refusal.Message).Citing(origin).WayOut("Correct the value.%s", giveTheCRD)
			pass.Report(at, said.AsRefusal().UnseenByPlugin())
		// A live object may have what is missing, and a placeholder may turn out to be anything.
		case refusal.Unless&apiserver.Completed != 0 && pass.MayBePartial():
		case at.Exists && pass.AwaitsPlaceholders(refusal.Path):
		default:
			said := rule.Warning("%s", refusal.Message).Citing(origin).WayOut("Correct the value.%s", giveTheCRD)
			pass.ReportUnlessSaid(at, said.With(finding.FailsSync))
		}
	}
}

func ofSlip(pass *rule.Pass, refusal apiserver.Refusal) rule.Finding {
	if refusal.Doubtful || checks.ToleratesUnknown(pass) {
		return rule.Warning("unknown field%s", refusal.Hint).OfKey()
	}
	return ofUnknownField(pass, refusal.Path, refusal.Hint)
}

// reportNeighbour warns of a kind that the catalog has only under a similar name.
func reportNeighbour(pass *rule.Pass) {
	// A snapshot knows better, and so does the table of defaults.
	if len(pass.Cluster.Snapshot.APIs) > 0 || pass.Kind().Shape != nil {
		return
	}
	kind, file := pass.Object.Kind(), catalogEntry(pass).Neighbour
	if file == "" {
		return
	}
	field, meant := "kind", "that kind"
	if group := path.Dir(file); group != kind.Group {
		field, meant = "apiVersion", group+"/"+kind.Version
	}
	said := rule.Warning("the catalog has no %s in %s, but has %s; did you mean %s?", kind.Kind, kind.Group, file, meant).
		WayOut("Correct the name. If it is right, give the kind's CRD as schemas.")
	pass.Report(manifest.Field{Path: manifest.Keys(field)}, said.With(finding.FailsSync))
}
