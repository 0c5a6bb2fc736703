package report

import (
	"fmt"

	"github.com/preadmit/preadmit/internal/finding"
)

// Summary counts a report. An invalid object counts neither as changed nor as not checked.
type Summary struct {
	Apps       int `json:"apps"`
	Objects    int `json:"objects"`
	Invalid    int `json:"invalid"`
	Changed    int `json:"changed"`
	NotChecked int `json:"notChecked"`
	Errors     int `json:"errors"`
	Warnings   int `json:"warnings"`
	Failures   int `json:"failures"`
	// Known counts the errors and warnings that are set apart.
	Known int `json:"known,omitempty"`
}

// Summary counts the report.
func (r Report) Summary() Summary {
	s := Summary{Apps: len(r.Apps)}
	add := func(count *int, applies bool) {
		if applies {
			*count++
		}
	}
	for _, outcome := range r.Apps {
		s.Failures += len(outcome.Failures)
		for _, o := range outcome.Objects {
			add(&s.Objects, !o.IsAside)
			add(&s.Invalid, o.Invalid() && !o.IsAside)
			for _, known := range o.Known {
				add(&s.Known, known.Severity != finding.Info)
			}
			add(&s.Changed, o.Changed() && !o.Invalid())
			add(&s.NotChecked, o.NotChecked())
			for _, record := range o.Records {
				add(&s.Errors, record.Severity == finding.Error)
				add(&s.Warnings, record.Severity == finding.Warning)
			}
		}
	}
	return s
}

func (s Summary) String() string {
	line := fmt.Sprintf("%s in %s: %d invalid, %d changed, %d not checked; %s, %s",
		Count(s.Objects, "object"), Count(s.Apps, "app"),
		s.Invalid, s.Changed, s.NotChecked, Count(s.Errors, "error"), Count(s.Warnings, "warning"))
	if s.Known > 0 {
		line += fmt.Sprintf(", and %d known before", s.Known)
	}
	if s.Failures > 0 {
		line += "; " + Count(s.Failures, "input") + " could not be read or rendered"
	}
	return line
}

// Count returns "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
