package rule

import (
	"cmp"
	"slices"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

// unmade is an edit that the cluster does not get.
type unmade struct {
	change
	rule *Rule
	// lacks is 0 for an edit that preadmit would make, if the object went through it with its schema.
	lacks Need
	// hasError says that a rule has reported the error that the edit would cure.
	hasError bool
}

// cures reports whether the edit would cure an error at a path. The server blames the later of two list items.
func (u *unmade) cures(path manifest.Path) bool {
	if u.Flaw.Effect != HasError || len(path) != len(u.path) {
		return false
	}
	if path.Last().IsIndex && u.path.Last().IsIndex {
		return slices.Equal(path[:len(path)-1], u.path[:len(path)-1])
	}
	return slices.Equal(path, u.path)
}

// AwaitsStrategy reports whether what is refused at a path depends on an apply strategy that is not known.
// The rule that would edit the field warns of it.
func (p *Pass) AwaitsStrategy(path manifest.Path) bool {
	curesOneStrategy := func(u unmade) bool { return u.Flaw.Strategy != deploy.UnknownStrategy && u.cures(path) }
	return slices.ContainsFunc(p.subject.unmade, curesOneStrategy) && p.Apply().Strategy == deploy.UnknownStrategy
}

// HasDrift reports whether a rule has said, or will say for an edit that was not made, that the object stays OutOfSync.
func (p *Pass) HasDrift() bool {
	return slices.ContainsFunc(p.Object.Records, func(r finding.Record) bool { return r.Has(finding.Drifts) }) ||
		slices.ContainsFunc(p.subject.unmade, func(u unmade) bool {
			said, isFlawed := p.flawOf(&u)
			return isFlawed && u.Flaw.Holds == nil && said.facts&finding.Drifts != 0
		})
}

// withCure gives an error the way out of the edit that would cure it.
func (p *Pass) withCure(f Finding, path manifest.Path) Finding {
	var curing *unmade
	for i := range p.subject.unmade {
		if u := &p.subject.unmade[i]; u.cures(path) {
			u.hasError = true
			curing = u
		}
	}
	if curing != nil {
		f.message += p.hint(curing)
		f.wayOut = p.wayOut(curing)
	}
	return f
}

// reportUnmade says what comes of the edits that were not made.
func (s *Subject) reportUnmade(others inventory.Inventory) {
	all := s.unmade
	s.unmade = nil
	for i := range all {
		if !s.Object.Dropped() {
			s.passOf(all[i].rule, others).reportUnmade(&all[i])
		}
	}
}

func (p *Pass) reportUnmade(u *unmade) {
	if u.Flaw.Holds != nil && !u.Flaw.Holds(p) {
		return
	}
	said, isFlawed := p.flawOf(u)
	if !isFlawed {
		said = Info("%s", u.message)
	}
	said.wayOut = "Nothing is needed."
	if isFlawed || u.hasError {
		said.wayOut = p.wayOut(u)
	}
	// An edit that preadmit would make stays a change, so that reports can show it.
	if u.lacks == 0 && p.Object.Route().IsSentAsIs {
		proposed := u.change
		proposed.Finding = said
		p.record(proposed)
	} else if isFlawed {
		p.Report(manifest.Field{Path: u.path}, said)
	}
}

// flawOf returns false for a flaw that has no effect under the object's apply strategy, or that an error has named.
func (p *Pass) flawOf(u *unmade) (f Finding, isFlawed bool) {
	flaw := u.Flaw
	if flaw.Cause == "" || u.hasError {
		return f, false
	}
	apply := p.Apply()
	strategy := apply.Strategy
	isDrift := flaw.Effect == Drifts || flaw.Effect == AlwaysDrifts
	if isDrift {
		strategy = apply.DiffStrategy
	}
	isCertain := flaw.Strategy == deploy.UnknownStrategy || flaw.Strategy == strategy
	switch {
	case !isCertain && strategy != deploy.UnknownStrategy, isDrift && !showsDrift(apply, u):
		return f, false
	// Such drift comes of what a client-side apply leaves out, which a replace does send.
	case isDrift && flaw.Strategy == deploy.ClientSide && apply.Strategy == deploy.Replace:
		return f, false
	// A root is applied by hand, with any flags that it needs.
	case flaw.Effect == Fails && p.App.Role == deploy.Root:
		return f, false
	}
	f = Warning("%s", flaw.Cause)
	if isDrift {
		f.message += ", so the app stays OutOfSync"
		f.facts |= finding.Drifts
	}
	if isDrift && flaw.Strategy != deploy.UnknownStrategy {
		f.message += " after " + flaw.Strategy.String()
	}
	f.message += p.hint(u)
	switch {
	case flaw.Effect == Fails && isCertain:
		f.severity = finding.Error
		f = f.AsRefusal()
	// Most apps are applied client-side, so a default that only a server-side apply misses is no cause for a warning.
	case isDrift && !isCertain && p.Object.Route().IsSentAsIs:
		f.severity = u.severity
	}
	return f, true
}

func showsDrift(apply deploy.Apply, u *unmade) bool {
	isCompared := apply.Diff != deploy.NoDiff && (apply.Diff != deploy.ServerDiff || u.Flaw.Effect == AlwaysDrifts)
	return isCompared && !apply.Ignored.MayCover(u.path)
}

// hint ends a message, since a log line has no way out.
func (p *Pass) hint(u *unmade) string {
	switch {
	case u.lacks == NeedsAuthorsText:
		return "; quote it in the source"
	case (u.lacks == NeedsClientSide || u.lacks == NeedsServerSide) && p.Apply().Strategy == deploy.UnknownStrategy:
		return "; set apply to client or server, since it is not known which this app uses"
	}
	return ""
}

// wayOut names what would make the edit, after the rule's advice for doing it by hand.
func (p *Pass) wayOut(u *unmade) string {
	return cmp.Or(u.wayOut, u.rule.WayOut) + " " + p.howToGet(u)
}

func (p *Pass) howToGet(u *unmade) string {
	const noGuess = "may have respelled the value, so preadmit does not guess."
	maker := "The preadmit plugin"
	if !p.Object.Route().IsSentAsIs {
		maker = "preadmit"
	} else if p.isAuthored() {
		maker = "preadmit fix, or the plugin,"
	}
	switch {
	case u.lacks == NeedsAuthorsText && p.Object.Template() != "":
		return "Mend " + p.Object.Template() + " or its values: the render " + noGuess
	case u.lacks == NeedsAuthorsText:
		return "preadmit fix does that in the file that this comes from. Here a tool " + noGuess
	case u.lacks == NeedsRequest:
		return "preadmit makes this edit only if enable names " + u.rule.ID + "."
	case u.lacks == NeedsClientSide:
		return maker + " makes this edit if apply is set to client."
	case u.lacks == NeedsServerSide:
		return maker + " makes this edit if apply is set to server, or the object has the sync option ServerSideApply=true."
	case p.subject.hasForeignSchema:
		return maker + " makes this edit if schemas has the CRD, which another app installs."
	}
	return maker + " makes this edit. If every app goes through preadmit already, set normalized."
}
