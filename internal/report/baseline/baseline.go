// Package baseline keeps the findings that a team has accepted, so that only new ones fail a run.
package baseline

import (
	"slices"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/report"
)

// Command is check or plan. Each has entries of its own, since they name objects differently.
type Command string

// The commands that read a baseline.
const (
	Check Command = "check"
	Plan  Command = "plan"
)

// Baseline is the content of a baseline file.
type Baseline map[Command][]entry

// Run says what a report is of.
type Run struct {
	Command Command
	// Top is the real path of the folder at which the paths of entries start. See [TopFor].
	Top string
	// IsComplete says that no app was left out: of the repository under plan, and of the working directory under check.
	IsComplete bool
}

// Apply sets the accepted findings of a report apart, and lists the stale entries in it.
// It returns how many of the entries that accepted something name no app.
func (b Baseline) Apply(run Run, r *report.Report) (broad int) {
	accounts := openAccounts(b[run.Command])
	places := run.placesOf(r)
	for i := range r.Apps {
		// What the base had uses its entries up, so that they accept no second one.
		for _, o := range r.Apps[i].Objects {
			for _, known := range o.Known {
				if a := accounts.charge(places[i], known.Record); a != nil {
					a.isInBase = true
				}
			}
		}
	}
	for i := range r.Apps {
		r.Apps[i].SetApart(report.InBaseline, func(record finding.Record) bool { return accounts.charge(places[i], record) != nil })
	}
	met := placesOfObjects(r, places)
	covers := run.coverage(r)
	for _, a := range accounts.all {
		isCovered := covers(a.entry)
		switch {
		case a.used == 0 && (isCovered || slices.ContainsFunc(met[a.object], a.mayBeIn)):
			r.Stale = append(r.Stale, report.Stale{Position: a.position, Entry: a.String()})
		case a.used > 0 && a.isBroad():
			broad++
		case a.used > 0 && a.used < a.count && isCovered:
			r.Stale = append(r.Stale, report.Stale{Position: a.position, Entry: a.describeUnused()})
		}
	}
	return broad
}

func placesOfObjects(r *report.Report, places []place) map[object][]place {
	met := map[object][]place{}
	for i, outcome := range r.Apps {
		for _, o := range outcome.Objects {
			met[objectOf(o.Ref)] = append(met[objectOf(o.Ref)], places[i])
		}
	}
	return met
}

// Accept adds the report's errors and warnings, and whatever else fails. It replaces only the entries that the run covers.
// It returns the number of findings that are now accepted.
func (b Baseline) Accept(run Run, r *report.Report, fails func(finding.Record) bool) (findings int) {
	entries := slices.DeleteFunc(b[run.Command], run.coverage(r))
	kept := openAccounts(entries)
	for i, where := range run.placesOf(r) {
		for _, o := range r.Apps[i].Objects {
			records := slices.Clip(o.Records)
			for _, known := range o.Known {
				records = append(records, known.Record)
			}
			for _, record := range records {
				if (record.Severity != finding.Info || fails(record)) && kept.charge(where, record) == nil {
					entries = append(entries, entryFor(where, record))
				}
			}
		}
	}
	b[run.Command] = tidy(entries)
	for _, e := range b[run.Command] {
		findings += e.count
	}
	return findings
}
