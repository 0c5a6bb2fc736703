package pipeline

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/admission"
)

// noteRule stands for a rule in a record that is about no object.
const noteRule = "settings"

// Notes returns what the settings mean for every verdict, and then what the verdicts leave out.
func (r *Result) Notes() (notes []finding.Note) {
	if r.recalled != nil {
		return r.recalled.Notes
	}
	for _, caveat := range r.run.Cluster().Caveats() {
		notes = append(notes, finding.Note{Kind: finding.Caveat, Message: caveat})
	}
	for _, omission := range append(r.retiredRules(), r.unsavedKinds()...) {
		notes = append(notes, finding.Note{Kind: finding.Omission, Message: omission})
	}
	return append(notes, r.schemaNotes()...)
}

// schemaNotes names the schemas that the app's objects have had to do without.
func (r *Result) schemaNotes() (notes []finding.Note) {
	add := func(kind finding.NoteKind, message string) {
		if note := (finding.Note{Kind: kind, Message: message}); !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	cluster, isSeen := r.run.Cluster(), map[schema.GroupVersionKind]bool{}
	for _, o := range r.Objects {
		if !isSeen[o.Kind()] {
			isSeen[o.Kind()] = true
			for _, fault := range cluster.FaultsOf(o.Kind()) {
				add(finding.Caveat, fault)
			}
		}
		if !o.LacksSchema {
			continue
		}
		if err := cluster.Catalog.Err(); err != nil {
			add(finding.NoCatalog, "the catalog of schemas was not available: "+err.Error())
		} else if entry := cluster.Catalog.Find(o.Kind()); entry.File != "" {
			if _, err := entry.Load(); err != nil {
				add(finding.Omission, "a schema of the catalog cannot be used: "+err.Error())
			}
		}
	}
	return notes
}

func (r *Result) retiredRules() (notes []string) {
	settings := &r.App.Settings
	named := slices.Concat(settings.Only, settings.Disable, settings.Enable)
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

func (r *Result) unsavedKinds() []string {
	var kinds []string
	for _, kind := range r.run.Cluster().Snapshot.Unsaved(admission.Kinds) {
		kinds = append(kinds, kind.Kind)
	}
	if len(kinds) == 0 {
		return nil
	}
	return []string{"the snapshot did not save these kinds, which may yet refuse an object: " + strings.Join(kinds, ", ")}
}

func (r *Result) noteRecords() (records []finding.Record) {
	for _, note := range r.Notes() {
		severity := finding.Info
		if note.Kind == finding.Caveat {
			severity = finding.Warning
		}
		records = append(records, finding.Record{Rule: noteRule, Severity: severity, Message: note.Message})
	}
	return records
}
