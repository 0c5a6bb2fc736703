package pipeline

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/admission"
)

// caveatRule stands for a rule in a record that is about no object.
const caveatRule = "settings"

// Caveats returns what the settings mean for every verdict of the job.
func (r *Result) Caveats() []string { return r.run.Cluster().Caveats() }

// Notes returns what the verdicts leave out through no fault of the settings. Unlike a caveat, a note fails nothing.
func (r *Result) Notes() []string { return append(r.retiredRules(), r.unsavedGuards()...) }

func (r *Result) retiredRules() (notes []string) {
	named := slices.Concat(r.settings.Only, r.settings.Disable, r.settings.Enable)
	for _, o := range r.Objects {
		named = append(named, config.SplitList(o.Annotation(rule.DisableAnnotation))...)
	}
	slices.Sort(named)
	for _, id := range slices.Compact(named) {
		if rule.IsRetired(id) {
			notes = append(notes, "the rule "+id+" is retired and does nothing; take it out of the settings or annotations that name it")
		}
	}
	return notes
}

func (r *Result) unsavedGuards() []string {
	var kinds []string
	for _, kind := range r.run.Cluster().Held.Unsaved(admission.GuardKinds) {
		kinds = append(kinds, kind.Kind)
	}
	if len(kinds) == 0 {
		return nil
	}
	return []string{"the snapshot did not save these guards, which may yet refuse an object: " + strings.Join(kinds, ", ")}
}

func (r *Result) caveatRecords() []finding.Record {
	var records []finding.Record
	for _, caveat := range r.Caveats() {
		records = append(records, finding.Record{Rule: caveatRule, Severity: finding.Warning, Message: caveat})
	}
	for _, note := range r.Notes() {
		records = append(records, finding.Record{Rule: caveatRule, Severity: finding.Info, Message: note})
	}
	return records
}
