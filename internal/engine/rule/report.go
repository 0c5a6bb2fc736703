package rule

import (
	"cmp"
	"slices"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Report records a finding at a field, which need not exist.
func (p *Pass) Report(at manifest.Field, f Finding) {
	f.wayOut = cmp.Or(f.wayOut, p.Rule.WayOut)
	if f, isSaid := p.forPlaceholders(at.Path, f); isSaid {
		p.record(change{Edit: Edit{Finding: f}, path: at.Path})
	}
}

// fallback is a finding that waits for [Subject.Conclude].
type fallback struct {
	Finding
	rule *Rule
	at   manifest.Field
}

// ReportUnlessSaid is [Pass.Report] for a doubt that gives way to what any other rule finds at the field or inside it.
// It is for the phase Judge.
func (p *Pass) ReportUnlessSaid(at manifest.Field, f Finding) {
	p.subject.fallbacks = append(p.subject.fallbacks, fallback{f, p.Rule, at})
}

func (s *Subject) reportFallbacks(others inventory.Inventory) {
	for _, f := range s.fallbacks {
		isSaid := false
		for i, record := range s.Object.Records {
			path := s.Object.RecordPath(i)
			// An edit further inside need not be about the same fault.
			isAbout := path.StartsWith(f.at.Path) && (!record.IsChange() || len(path) == len(f.at.Path))
			isSaid = isSaid || (isAbout && record.Rule != f.rule.ID && record.Severity != finding.Info)
		}
		if !isSaid {
			s.passOf(f.rule, others).Report(f.at, f.Finding)
		}
	}
	s.fallbacks = nil
}

func (p *Pass) record(c change) {
	f := c.Finding
	f.wayOut = cmp.Or(f.wayOut, p.Rule.WayOut)
	switch {
	case f.isBeforeSync:
	case f.severity == finding.Error:
		f = p.soften(p.withCure(f, c.path), c.path)
	case f.facts&finding.FailsSync != 0 && !p.Schedule(p.Object).IsApplied:
		f.facts &^= finding.FailsSync
	}
	if f.severity == finding.Error && f.isRefusal {
		p.Object.IsRefused = true
	}
	facts := p.Rule.Facts | f.facts
	if c.Needs == NeedsAuthorsText {
		facts |= finding.QuotesValue
	}
	p.Object.Report(c.path, finding.Record{
		Rule: p.Rule.ID, Severity: f.severity, Change: c.kind, Old: c.old, New: c.new, Message: f.message, WayOut: f.wayOut, Facts: facts,
	})
}

// soften turns an error into a warning where the sync may succeed in spite of it.
func (p *Pass) soften(f Finding, path manifest.Path) Finding {
	apply := p.Apply()
	switch {
	case f.exception == ClientSideTakesIt && p.holds(f.exception, apply):
	case p.stopsPlugin(f, apply):
		return f.With(finding.FailsSync)
	case apply.IsExcluded:
		f.exception = excluded
	case !apply.IsApplied:
		f.exception = neverApplied
	case apply.MayBeExcluded:
		f.exception = mayBeExcluded
	case p.isOverridden():
		f.exception = overridden
	case f.facts&finding.FailsSync != 0 && p.Rule.Phase == Judge && p.IsSkipped():
		f.exception = skipped
	case !f.isOfMerged && p.MayBePartial() && !p.Object.At(path).Exists:
		f.exception = MayBePartial
	case f.exception == ClientSideTakesIt && apply.Strategy == deploy.ServerSide:
		f.exception = ""
	}
	switch {
	case f.exception == "":
	case p.holds(f.exception, apply):
		f.severity = finding.Warning
		f.message += " (passed on, since " + f.exception + ")"
		if slices.Contains([]string{ClientSideTakesIt, excluded, neverApplied, overridden, skipped}, f.exception) {
			f.facts &^= finding.FailsSync
		}
	default:
		f.wayOut += " Inside Argo CD this is only a warning, since " + f.exception + "."
	}
	return f
}

// stopsPlugin reports whether the plugin fails on an error too. It sees one app, and neither the Application nor the old object.
func (p *Pass) stopsPlugin(f Finding, apply deploy.Apply) bool {
	isOfObjectAlone := (f.exception == "" || f.exception == MayBePartial) && !f.isOfMerged && !p.subject.hasForeignSchema
	return apply.IsGated && isOfObjectAlone && !f.isUnseenByPlugin && (apply.IsApplied || apply.IsExcluded) && !apply.StatesPartial
}

// isOverridden reports whether Argo CD drops the object for a later one of the same name.
func (p *Pass) isOverridden() bool {
	if p.Rule.Phase != Judge || p.App.Role != deploy.Managed || !p.Object.IsNamed() {
		return false
	}
	copies := p.Objects.Copies(p.Object.Kind().GroupKind(), inventory.KeyOf(p.Object))
	return slices.ContainsFunc(copies[slices.Index(copies, p.Object)+1:], p.InSameApp)
}

// holds gives an app the benefit of the doubt inside a sync. Elsewhere the app or the settings must state the circumstance.
func (p *Pass) holds(circumstance string, apply deploy.Apply) bool {
	switch circumstance {
	case ClientSideTakesIt:
		return apply.Strategy != deploy.ServerSide && (apply.Strategy != deploy.UnknownStrategy || p.App.GatesSync)
	case MayBePartial, neverApplied, excluded, mayBeExcluded, overridden, skipped:
		return p.App.GatesSync || p.App.IsPlanned()
	}
	return p.App.GatesSync
}
