package baseline

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
)

// object is a record's object, in any version of its kind.
type object struct{ kind, namespace, name string }

func objectOf(ref finding.Ref) object { return object{ref.Kind, ref.Namespace, ref.LastingName()} }

// spot is a rule at a field of an object.
type spot struct {
	object
	rule, field string
}

// listPosition shifts with any item that is added before.
var listPosition = regexp.MustCompile(`\[\d+\]`)

func spotOf(r finding.Record) spot {
	return spot{objectOf(r.Object), r.Rule, listPosition.ReplaceAllString(r.Field, "[]")}
}

// occurrence is what an entry accepts.
type occurrence struct {
	spot
	scope
	// severity is the gravest that is accepted.
	severity finding.Severity
	// item names the list items that hold the field.
	item string
	// fault and wording are digests, and accept any if they are "".
	fault, wording string
}

type entry struct {
	occurrence
	count    int
	position finding.Position
}

func entryFor(where place, r finding.Record) entry {
	return entry{count: 1, occurrence: occurrence{
		spot: spotOf(r), scope: where.scope, severity: r.Severity,
		item: withoutHashes(r.Subject.Item), fault: faultOf(r, r.Severity), wording: wordingOf(r),
	}}
}

// isBroad is true of the entries that the format had at first. They accept their spot in any app, any number of times.
func (f occurrence) isBroad() bool { return f.scope == scope{} && f.item+f.fault+f.wording == "" }

func (f occurrence) accepts(where place, r finding.Record) bool {
	switch {
	case weight(r.Severity) > weight(f.severity):
		return false
	case f.isBroad():
		return true
	case !f.holds(where, r.Position.File) || f.item != withoutHashes(r.Subject.Item):
		return false
	}
	return (f.fault == "" || f.fault == faultOf(r, f.severity)) && (f.wording == "" || f.wording == wordingOf(r))
}

// mayBeIn reports whether a run that met the object there would have met the finding.
func (f occurrence) mayBeIn(where place) bool { return f.isBroad() || f.holds(where, "") }

func (f occurrence) String() string {
	words := []string{f.rule, finding.Ref{Kind: f.kind, Namespace: f.namespace, Name: f.name}.String(), f.field}
	if f.item != "" {
		words = append(words, "of", f.item)
	}
	if f.app != "" {
		words = append(words, "in", path.Join(f.environment, f.app))
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

func weight(severity finding.Severity) int {
	return slices.Index([]finding.Severity{finding.Info, finding.Warning, finding.Error}, severity)
}

// tidy sorts entries, and adds up those for one finding.
func tidy(entries []entry) (merged []entry) {
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(
			cmp.Compare(a.environment, b.environment), cmp.Compare(a.app, b.app), cmp.Compare(a.namespace, b.namespace),
			cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name), slices.Compare(a.texts(), b.texts()),
		)
	})
	for _, e := range entries {
		if last := len(merged) - 1; last >= 0 && merged[last].occurrence == e.occurrence {
			merged[last].count += e.count
		} else {
			merged = append(merged, e)
		}
	}
	return merged
}
