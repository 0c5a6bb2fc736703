package report

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
)

// writeUnchecked says each caveat once, and names what met no schema with the advice that fits.
func (r Report) writeUnchecked(text *strings.Builder, style Style) {
	for _, caveat := range r.notesOf(finding.Caveat) {
		text.WriteString(style.paint(yellow, "warning:") + " " + Plain(shorten(caveat)) + "\n")
	}
	for _, omission := range slices.Concat(r.notesOf(finding.Omission), r.notesOf(finding.NoCatalog)) {
		text.WriteString(Plain("note: "+shorten(omission)) + "\n")
	}
	advice := "--schemas adds CRDs"
	if slices.ContainsFunc(r.Apps, func(o Outcome) bool { return o.HasSchemas && slices.ContainsFunc(o.Objects, Object.lacksSchema) }) {
		advice = "the given schemas do not have them"
	}
	if kinds := r.kindsOf(Object.lacksSchema); kinds != "" {
		text.WriteString(style.paint(faint, Plain("not checked against a schema: "+kinds+"; "+advice)) + "\n")
	}
	if kinds := r.kindsOf(func(o Object) bool { return o.NotChecked() && !o.LacksSchema && !o.Encrypted }); kinds != "" {
		text.WriteString(style.paint(faint, Plain("not checked, since server/validation is off for them: "+kinds)) + "\n")
	}
}

func (o Object) lacksSchema() bool { return o.NotChecked() && o.LacksSchema }

// notesOf returns the different messages of one kind of note, sorted.
func (r Report) notesOf(kind finding.NoteKind) (messages []string) {
	for _, outcome := range r.Apps {
		for _, note := range outcome.Notes {
			if note.Kind == kind {
				messages = append(messages, note.Message)
			}
		}
	}
	slices.Sort(messages)
	return slices.Compact(messages)
}
