package rule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
)

// Finding is what a rule has to say. [Pass.Report] makes a record of it.
type Finding struct {
	severity  finding.Severity
	message   string
	wayOut    string
	exception string
	// isOfMerged says that the live object has been taken into account.
	isOfMerged           bool
	isOfKey, isOfContent bool
	isOfEntry            bool
	isRefusal            bool
	isBeforeSync         bool
	isUnseenByPlugin     bool
	facts                finding.Facts
}

// Info describes a change that leaves the meaning as it was.
func Info(format string, args ...any) Finding {
	return Finding{severity: finding.Info, message: fmt.Sprintf(format, args...)}
}

// NotKnown says what was not checked, for want of something that the input does not show.
func NotKnown(format string, args ...any) Finding {
	return Info(format, args...).With(finding.IsCoverage)
}

// Warning describes a change of meaning, or a doubt that depends on something outside the input.
func Warning(format string, args ...any) Finding {
	return Finding{severity: finding.Warning, message: fmt.Sprintf(format, args...)}
}

// Error describes an object that is certain to be refused or to do nothing.
func Error(format string, args ...any) Finding {
	return Finding{severity: finding.Error, message: fmt.Sprintf(format, args...)}
}

// WayOut replaces the rule's general advice.
func (f Finding) WayOut(format string, args ...any) Finding {
	f.wayOut = fmt.Sprintf(format, args...)
	return f
}

// Except names a circumstance, as a clause, in which Argo CD syncs the object in spite of the error.
// Inside Argo CD the error is then a warning, and elsewhere its way out gives the circumstance.
func (f Finding) Except(circumstance string) Finding {
	f.exception = circumstance
	return f
}

// AsWarning takes the certainty from an error.
func (f Finding) AsWarning() Finding {
	f.severity, f.exception = finding.Warning, ""
	return f
}

// AsRefusal marks an error for which the API server does not store the object.
func (f Finding) AsRefusal() Finding {
	f.isRefusal = true
	return f.With(finding.FailsSync)
}

// With adds to the facts of the rule.
func (f Finding) With(facts finding.Facts) Finding {
	f.facts |= facts
	return f
}

// BeforeSync marks a finding that stops the app before any object is sent, and so even if this one never is.
func (f Finding) BeforeSync() Finding {
	f.isBeforeSync = true
	return f.With(finding.FailsSync)
}

// OfMerged marks a finding about the object as merged with the old one, which being partial does not excuse.
func (f Finding) OfMerged() Finding {
	f.isOfMerged = true
	return f
}

// UnseenByPlugin marks a finding that rests on what only check and plan have, so that it does not stop the plugin's render.
func (f Finding) UnseenByPlugin() Finding {
	f.isUnseenByPlugin = true
	return f
}

// Citing ends the message with what the finding rests on.
func (f Finding) Citing(source string) Finding {
	f.message += " (by " + source + ")"
	return f
}

// OfKey marks a finding that holds whatever the field's value is, and so even for a placeholder.
func (f Finding) OfKey() Finding {
	f.isOfKey = true
	return f
}

// OfContent marks a finding that may follow from any value inside the field, and so from a placeholder there.
func (f Finding) OfContent() Finding {
	f.isOfContent = true
	return f
}

// OfEntry marks a finding that quotes the one text inside the field that is wrong, so that no other can be to blame.
func (f Finding) OfEntry() Finding {
	f.isOfEntry = true
	return f
}

// Circumstances in which a refusal may not happen, as for [Finding.Except].
const (
	ClientSideTakesIt = "a client-side apply takes it"
	MayBePartial      = "with Validate=false this may be a partial apply to a live object"
	MayBeIgnored      = "the Application's ignoreDifferences may keep the live value"
	neverApplied      = "no sync applies a hook of this type"
	excluded          = "Argo CD is set to leave this kind alone"
	mayBeExcluded     = "resource.exclusions in argocd-cm usually has this kind"
	overridden        = "a later copy of the object takes its place"
	skipped           = "Argo CD sees no difference, and ApplyOutOfSyncOnly=true makes it skip the object"
)

// InWords lists names for a message: "a, b and c".
func InWords(names []string) string {
	const most = 6
	if len(names) > most {
		names = append(slices.Clone(names[:most-1]), fmt.Sprintf("%d more", len(names)-most+1))
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}
