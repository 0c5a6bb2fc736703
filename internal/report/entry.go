package report

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
)

// entry is a record, or a failure in the shape of one.
type entry struct {
	finding.Record
	outcome *Outcome
	// isCure marks an info record that only shows the edit for an error at its field.
	isCure bool
}

// failureRule stands for a rule in the formats that need one for a failure.
const failureRule = "unreadable"

func (a *Outcome) failures() []entry {
	var findings []entry
	for _, failure := range a.Failures {
		record := finding.Record{Rule: failureRule, Severity: finding.Error, Position: failure.Position, Message: failure.Message}
		findings = append(findings, entry{Record: record, outcome: a})
	}
	return findings
}

func (r Report) findings() iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for i := range r.Apps {
			for _, e := range r.Apps[i].entries() {
				if !yield(e) {
					return
				}
			}
		}
	}
}

func (a *Outcome) entries() []entry {
	all := a.failures()
	for _, o := range a.Objects {
		hasError := map[string]bool{}
		for _, record := range o.Records {
			hasError[record.Field] = hasError[record.Field] || record.Severity == finding.Error
		}
		for _, record := range o.Records {
			isCure := record.Severity == finding.Info && record.IsChange() && hasError[record.Field]
			all = append(all, entry{record, a, isCure})
		}
	}
	return all
}

// merged is a finding with the other apps that have it at the same place, as the overlays of one base do.
type merged struct {
	entry
	others []string
	// elsewhere has the other places with the same cause.
	elsewhere []string
}

// merge joins findings that differ only in their app, and in what an overlay makes of a name or namespace.
func merge(findings iter.Seq[entry]) (all []*merged) {
	type key struct {
		position                   finding.Position
		rule, kind, field, message string
		severity                   finding.Severity
	}
	type ofApp struct {
		key
		outcome *Outcome
	}
	// The nth such finding of one app joins the nth of another.
	counts, groups := map[ofApp]int{}, map[key][]*merged{}
	for f := range findings {
		k := key{f.Position, f.Rule, f.Object.Kind, f.Field, f.Message, f.Severity}
		nth := counts[ofApp{k, f.outcome}]
		counts[ofApp{k, f.outcome}]++
		if nth < len(groups[k]) {
			groups[k][nth].others = append(groups[k][nth].others, f.outcome.Name())
			continue
		}
		groups[k] = append(groups[k], &merged{entry: f})
		all = append(all, groups[k][nth])
	}
	return all
}

// gravest returns at most MaxPrinted findings of these severities, in their order, and the number of the rest.
func (r Report) gravest(severities ...finding.Severity) (shown []*merged, more int) {
	rank := func(f entry) int {
		if f.Rule == failureRule {
			return 0
		}
		return 1 + slices.Index(severities, f.Severity)
	}
	shown = merge(func(yield func(entry) bool) {
		for f := range r.findings() {
			isHidden := f.isCure || f.Has(finding.IsCoverage) || (f.Severity == finding.Info && r.HidesInfo)
			if slices.Contains(severities, f.Severity) && !isHidden && !yield(f) {
				return
			}
		}
	})
	shown = byCause(shown)
	slices.SortStableFunc(shown, func(a, b *merged) int { return rank(a.entry) - rank(b.entry) })
	most := min(len(shown), MaxPrinted)
	if first := slices.IndexFunc(shown, func(f *merged) bool { return f.Severity == finding.Info }); first >= 0 {
		most = min(most, first+mostListed)
	}
	return shown[:most], len(shown) - most
}

// mostRepeats is how often one cause is said in full.
const mostRepeats = 3

// byCause says once what many places have in the same words. An error is left at each, since each must be mended.
func byCause(all []*merged) (kept []*merged) {
	type cause struct {
		rule, message string
		severity      finding.Severity
	}
	causeOf := func(f *merged) cause { return cause{f.Rule, f.Message, f.Severity} }
	counts, first := map[cause]int{}, map[cause]*merged{}
	for _, f := range all {
		counts[causeOf(f)]++
	}
	for _, f := range all {
		c := causeOf(f)
		switch {
		case counts[c] <= mostRepeats || (f.Severity == finding.Error && f.Rule != failureRule):
			kept = append(kept, f)
		case first[c] == nil:
			first[c] = f
			kept = append(kept, f)
		default:
			first[c].elsewhere = append(first[c].elsewhere, f.place())
		}
	}
	return kept
}

// alsoIn returns "also in a, b and 3 more", or "".
func (m *merged) alsoIn() string {
	var parts []string
	if len(m.others) > 0 {
		parts = append(parts, "also in "+Few(m.others, mostNamed))
	}
	if len(m.elsewhere) > 0 {
		lines := slices.Compact(slices.Clone(m.elsewhere))
		parts = append(parts, fmt.Sprintf("the same at %s: %s", Count(len(m.elsewhere), "more place"), Few(lines, mostNamed)))
	}
	return Plain(shorten(strings.Join(parts, "; ")))
}

// Few lists up to most names. Of more, it lists the first and counts the rest.
func Few(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}

// cause returns "object: field: message".
func (f entry) cause() string {
	var parts []string
	for _, part := range []string{f.Object.String(), f.Field} {
		if part != "" {
			parts = append(parts, Plain(shorten(part)))
		}
	}
	return Plain(strings.Join(append(parts, oneLine(shorten(f.Message))), ": ") + f.origin())
}

// origin names the template or the app, where the position alone does not tell it.
func (f entry) origin() string {
	switch template := f.Position.Template; {
	case f.outcome.Application != "" && template != "" && !isFileOf(template, f.Position.File):
		return " (in " + f.outcome.Name() + ", from " + shorten(template) + ")"
	case f.outcome.Application != "":
		return " (in " + f.outcome.Name() + ")"
	case template != "" && !isFileOf(template, f.Position.File):
		return " (from " + shorten(template) + ")"
	case f.outcome.Kind == "kustomization" && f.Rule != failureRule, f.outcome.ValueFile != "":
		return " (in " + f.outcome.Name() + ")"
	}
	return ""
}

// isFileOf reports whether file is the template, whose path starts with the chart's name instead of its folder.
func isFileOf(template, file string) bool {
	_, below, _ := strings.Cut(template, "/")
	return strings.HasSuffix(strings.ReplaceAll(file, `\`, "/"), below)
}

func (f entry) place() string {
	position := f.Position
	if cmp.Or(position.File, finding.Stdin) == finding.Stdin {
		position.File = "stdin"
	}
	return Plain(position.String())
}
