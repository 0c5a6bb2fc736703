package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
)

// Known is a record that is not new.
type Known struct {
	finding.Record
	In KnownIn
}

// KnownIn says what had a record before.
type KnownIn string

// The places that can.
const (
	InBase     KnownIn = "base"
	InBaseline KnownIn = "baseline"
)

// Stale is an entry of a baseline that accepts nothing.
type Stale struct {
	Position finding.Position
	Entry    string
}

// SetApart makes the records that pass the test known ones.
func (o *Outcome) SetApart(in KnownIn, isKnown func(finding.Record) bool) {
	for i := range o.Objects {
		object := &o.Objects[i]
		object.Records = slices.DeleteFunc(object.Records, func(record finding.Record) bool {
			if !isKnown(record) {
				return false
			}
			object.Known = append(object.Known, Known{record, in})
			return true
		})
	}
}

// inBase returns the errors and then the warnings that the base revision had too.
func (r Report) inBase() []*merged {
	var known []entry
	for i := range r.Apps {
		for _, o := range r.Apps[i].Objects {
			for _, k := range o.Known {
				if k.In == InBase && k.Severity != finding.Info {
					known = append(known, entry{Record: k.Record, outcome: &r.Apps[i]})
				}
			}
		}
	}
	// "error" sorts before "warning".
	slices.SortStableFunc(known, func(a, b entry) int { return cmp.Compare(a.Severity, b.Severity) })
	return byCause(merge(slices.Values(known)))
}

// mostListed bounds each list of what needs no action.
const mostListed = 20

func (r Report) writeKnown(text *strings.Builder, style Style) {
	if known := r.inBase(); len(known) > 0 {
		text.WriteString(style.paint(bold, "the base has these too, so they do not fail the run:") + "\n")
		writeFew(text, style, known, func(f *merged) string {
			if len(f.elsewhere) > 0 {
				return "    " + f.line(false) + ", and at " + Count(len(f.elsewhere), "more place")
			}
			return "    " + f.line(false)
		})
	}
	writeFew(text, style, r.Stale, func(s Stale) string {
		return Plain(shorten(s.Position.String() + ": stale, since nothing gives it any more: " + s.Entry))
	})
	if len(r.Stale) > 0 {
		text.WriteString(style.paint(faint, "--write-baseline removes the stale entries") + "\n")
	}
}

func writeFew[T Stale | string | *merged](text *strings.Builder, style Style, items []T, line func(T) string) {
	for _, item := range items[:min(len(items), mostListed)] {
		text.WriteString(style.paint(faint, line(item)) + "\n")
	}
	if len(items) > mostListed {
		fmt.Fprintf(text, "    and %d more\n", len(items)-mostListed)
	}
}
