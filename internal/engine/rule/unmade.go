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

// AwaitsStrategy reports whether what is refused at a path depends on a way of applying that is not known.
// The rule that would edit the field warns of it.
func (s *Subject) AwaitsStrategy(path manifest.Path) bool {
	return s.Strategy() == deploy.UnknownStrategy &&
		slices.ContainsFunc(s.unmade, func(u unmade) bool { return u.Flaw.Strategy != deploy.UnknownStrategy && u.cures(path) })
}

// withCure gives an error the way out of the edit that would cure it.
func (s *Subject) withCure(f Finding, path manifest.Path) Finding {
	var curing *unmade
	for i := range s.unmade {
		if u := &s.unmade[i]; u.cures(path) {
			u.hasError, curing = true, u
		}
	}
	if curing == nil {
		return f
	}
	f.message, f.wayOut = f.message+s.hint(curing), s.wayOut(curing)
	return f
}

// ReportUnmade says what comes of the edits that were not made. It follows the phase Judge.
func (s *Subject) ReportUnmade(others inventory.Inventory) {
	all := s.unmade
	s.unmade = nil
	for i := range all {
		u := &all[i]
		pass := &Pass{Subject: s, Rule: u.rule, Objects: others.Only(s.Object.Kind().GroupKind(), u.rule.Reads)}
		if s.Object.Dropped() || (u.Flaw.Holds != nil && !u.Flaw.Holds(pass)) {
			continue
		}
		finding, isFlawed := s.flawOf(u)
		isProposed := u.lacks == 0 && s.Object.Route().IsSentAsIs
		if !isFlawed {
			finding = Info("%s", u.message)
		}
		finding.wayOut = s.wayOut(u)
		switch {
		case isProposed && !isFlawed && !u.hasError:
			pass.record(u.path, finding.WayOut("Nothing is needed."), u.kind, u.old, u.new)
		case isProposed:
			pass.record(u.path, finding, u.kind, u.old, u.new)
		case isFlawed:
			pass.Report(manifest.Field{Path: u.path}, finding)
		}
	}
}

// flawOf returns false for a flaw that has no effect in the object's way of applying, or that an error has named.
func (s *Subject) flawOf(u *unmade) (f Finding, isFlawed bool) {
	flaw, way := u.Flaw, s.Strategy()
	isDrift := flaw.Effect == Drifts || flaw.Effect == AlwaysDrifts
	if isDrift {
		way = s.diffStrategy()
	}
	isCertain := flaw.Strategy == deploy.UnknownStrategy || flaw.Strategy == way
	switch {
	case flaw.Cause == "" || u.hasError:
		return f, false
	case !isCertain && way != deploy.UnknownStrategy:
		return f, false
	case isDrift && !s.showsDrift(u.path, flaw.Effect):
		return f, false
	}
	f = Warning("%s", flaw.Cause)
	if isDrift {
		f.message += ", so the app stays OutOfSync"
		if flaw.Strategy != deploy.UnknownStrategy {
			f.message += " after " + flaw.Strategy.String()
		}
	}
	f.message += s.hint(u)
	switch {
	// A root is applied by hand, with any flags that it needs.
	case flaw.Effect == Fails && s.Host.Role() == Installed:
		return f, false
	case flaw.Effect == Fails && isCertain:
		f.severity, f.isRefusal = finding.Error, true
	// Most apps are applied client-side, so a default that is missing only for the other way is no cause for a warning.
	case isDrift && !isCertain && s.Object.Route().IsSentAsIs:
		f.severity = u.severity
	}
	return f, true
}

// hint ends a message, since a log line has no way out.
func (s *Subject) hint(u *unmade) string {
	switch {
	case u.lacks == NeedsAuthorsText:
		return "; quote it in the source"
	case (u.lacks == NeedsClientSide || u.lacks == NeedsServerSide) && s.Strategy() == deploy.UnknownStrategy:
		return "; set apply to client or server, since it is not known which this app uses"
	}
	return ""
}

// wayOut names what would make the edit, after the rule's advice for doing it by hand.
func (s *Subject) wayOut(u *unmade) string {
	byHand := cmp.Or(u.wayOut, u.rule.WayOut) + " "
	maker := "The preadmit plugin"
	if s.Object.Route().IsSentAsIs && s.isAuthored() {
		maker = "preadmit fix, or the plugin,"
	} else if !s.Object.Route().IsSentAsIs {
		maker = "preadmit"
	}
	switch {
	case u.lacks == NeedsAuthorsText && s.Object.Template() != "":
		return byHand + "Mend " + s.Object.Template() + " or its values: the render may have respelled the value, so preadmit does not guess."
	case u.lacks == NeedsAuthorsText:
		return byHand + "preadmit fix does that in the file that this comes from. Here a tool may have respelled the value, so preadmit does not guess."
	case u.lacks == NeedsRequest:
		return byHand + "preadmit makes this edit only if enable names " + u.rule.ID + "."
	case u.lacks == NeedsClientSide:
		return byHand + maker + " makes this edit if apply is set to client."
	case u.lacks == NeedsServerSide:
		return byHand + maker + " makes this edit if apply is set to server, or the object has the sync option ServerSideApply=true."
	case s.hasForeignSchema:
		return byHand + maker + " makes this edit if schemas has the CRD, which another app installs."
	}
	return byHand + maker + " makes this edit. If every app goes through preadmit already, set normalized."
}
