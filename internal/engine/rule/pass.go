package rule

import (
	"cmp"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Pass is one rule at work on one object. Every edit goes through it, so that every edit has a record.
type Pass struct {
	*Subject
	Rule *Rule
	// Objects has the kinds that the rule reads, in the phases Relate and Judge.
	Objects inventory.Inventory
}

// Get returns a field of the object; with no keys, its root.
func (p *Pass) Get(keys ...string) manifest.Field { return p.Object.Get(keys...) }

// Report records a finding at a field, which need not exist.
func (p *Pass) Report(at manifest.Field, f Finding) {
	f.wayOut = cmp.Or(f.wayOut, p.Rule.WayOut)
	if f, isSaid := p.forPlaceholders(at.Path, f); isSaid {
		p.record(at.Path, f, finding.Unchanged, nil, nil)
	}
}

// ReportAll records each violation at one severity, with what comes of it.
func (p *Pass) ReportAll(violations []Violation, severity func(string, ...any) Finding, consequence string) {
	for _, v := range violations {
		p.Report(v.At, severity("%s%s", v.Message, consequence))
	}
}

func (p *Pass) record(path manifest.Path, f Finding, change finding.Change, old, value any) {
	f.wayOut = cmp.Or(f.wayOut, p.Rule.WayOut)
	if f.severity == finding.Error {
		f = p.weigh(p.withCure(f, path), path)
		p.Object.IsRefused = p.Object.IsRefused || (f.isRefusal && f.severity == finding.Error)
	}
	p.Object.Report(path, finding.Record{
		Rule: p.Rule.ID, Severity: f.severity, Change: change, Old: old, New: value, Message: f.message, WayOut: f.wayOut,
	})
}

// weigh keeps an error from blocking an app that Argo CD might sync.
func (p *Pass) weigh(f Finding, path manifest.Path) Finding {
	switch phases, _ := argosync.Phases(p.Object); {
	case f.exception == ClientSideTakesIt && p.isPassedOn(f.exception):
	case len(phases) == 0:
		f.exception = neverApplied
	case p.IsExcluded():
		f.exception = excluded
	case !f.isOfMerged && p.MayBePartial() && !p.Object.At(path).Exists:
		f.exception = MayBePartial
	case f.exception == ClientSideTakesIt && p.Strategy() == deploy.ServerSide:
		f.exception = ""
	}
	switch {
	case f.exception == "":
	case p.isPassedOn(f.exception):
		f.severity, f.message = finding.Warning, f.message+" (passed on, since "+f.exception+")"
	default:
		f.wayOut += " Inside Argo CD this is only a warning, since " + f.exception + "."
	}
	return f
}

// isPassedOn is true outside Argo CD only for a circumstance that the app or the settings state.
func (p *Pass) isPassedOn(circumstance string) bool {
	switch circumstance {
	case ClientSideTakesIt:
		way := p.Strategy()
		return way != deploy.ServerSide && (way != deploy.UnknownStrategy || p.Host.InArgoCD)
	case MayBePartial, neverApplied, excluded:
		return p.Host.InArgoCD || p.Host.Plan != nil
	}
	return p.Host.InArgoCD
}
