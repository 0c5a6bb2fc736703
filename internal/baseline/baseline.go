// Package baseline keeps the findings that a team has accepted, so that only new ones fail a run.
package baseline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// Command is check or plan. Each has entries of its own, since they name objects differently.
type Command string

// The commands that read a baseline.
const (
	Check Command = "check"
	Plan  Command = "plan"
)

// object is a record's object, in any version of its kind.
type object struct{ kind, namespace, name string }

// key is what an entry accepts.
type key struct {
	object
	rule, field string
}

type entry struct {
	// severity is the gravest that is accepted.
	severity manifest.Severity
	position manifest.Position
}

// Baseline is the content of a baseline file.
type Baseline map[Command]map[key]entry

func objectOf(ref manifest.Ref) object { return object{ref.Kind, ref.Namespace, ref.LastingName()} }

// keyOf leaves out list positions, which shift with any item that is added before.
func keyOf(r manifest.Record) key {
	var field strings.Builder
	for piece := range strings.SplitAfterSeq(r.Field, "[") {
		if rest := strings.TrimLeft(piece, "0123456789"); strings.HasPrefix(rest, "]") {
			piece = rest
		}
		field.WriteString(piece)
	}
	return key{objectOf(r.Object), r.Rule, field.String()}
}

func (k key) String() string {
	return strings.TrimSpace(fmt.Sprint(k.rule, " ", manifest.Ref{Kind: k.kind, Namespace: k.namespace, Name: k.name}, " ", k.field))
}

func weight(severity manifest.Severity) int {
	return slices.Index([]manifest.Severity{manifest.Info, manifest.Warning, manifest.Error}, severity)
}

// found returns the gravest severity of each finding that passes the test, known or not, and the objects that were met.
func found(r *report.Report, test func(manifest.Record) bool) (findings map[key]entry, met map[object]bool) {
	findings, met = map[key]entry{}, map[object]bool{}
	for _, outcome := range r.Apps {
		for _, o := range outcome.Objects {
			records := slices.Clip(o.Records)
			for _, known := range o.Known {
				records = append(records, known.Record)
			}
			for _, record := range records {
				if k := keyOf(record); test(record) && weight(record.Severity) > weight(findings[k].severity) {
					findings[k] = entry{severity: record.Severity}
				}
			}
			met[objectOf(o.Ref)] = true
		}
	}
	return findings, met
}

// stale returns the entries that nothing gives. Unless the run was of the whole repository, another app may yet give any.
func (b Baseline) stale(command Command, r *report.Report, isWhole bool) []key {
	findings, met := found(r, func(manifest.Record) bool { return true })
	isWhole = isWhole && r.Summary().Failures == 0
	return slices.DeleteFunc(sorted(b[command]), func(k key) bool {
		_, isGiven := findings[k]
		return isGiven || (!isWhole && !met[k.object])
	})
}

// Apply sets the accepted findings of a report apart, and lists the stale entries in it.
func (b Baseline) Apply(command Command, r *report.Report, isWhole bool) {
	for _, k := range b.stale(command, r, isWhole) {
		r.Stale = append(r.Stale, report.Stale{Position: b[command][k].position, Entry: k.String()})
	}
	for i := range r.Apps {
		r.Apps[i].SetApart(report.InBaseline, func(record manifest.Record) bool {
			accepted, isListed := b[command][keyOf(record)]
			return isListed && weight(record.Severity) <= weight(accepted.severity)
		})
	}
}

// Accept adds the report's errors and warnings, and whatever else fails. Only a whole run removes stale entries.
func (b Baseline) Accept(command Command, r *report.Report, isWhole bool, fails func(manifest.Record) bool) (entries int) {
	findings, _ := found(r, func(record manifest.Record) bool { return record.Severity != manifest.Info || fails(record) })
	if !isWhole || r.Summary().Failures > 0 {
		for k, kept := range b[command] {
			if weight(kept.severity) > weight(findings[k].severity) {
				findings[k] = kept
			}
		}
	}
	b[command] = findings
	return len(findings)
}

func sorted(entries map[key]entry) []key {
	return slices.SortedFunc(maps.Keys(entries), func(a, b key) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name), cmp.Compare(a.rule, b.rule), cmp.Compare(a.field, b.field))
	})
}
