package report

import (
	"slices"
	"strings"
)

// writeUnchecked says each caveat once, and names what met no schema with the advice that fits.
func (r Report) writeUnchecked(text *strings.Builder, style Style) {
	var caveats, omissions []string
	advice := "--schemas adds CRDs"
	for _, outcome := range r.Apps {
		caveats, omissions = append(caveats, outcome.Caveats...), append(omissions, outcome.Omissions...)
		if slices.ContainsFunc(outcome.Objects, Object.lacksSchema) && len(outcome.Settings().Schemas) > 0 {
			advice = "the given schemas do not have them"
		}
	}
	slices.Sort(caveats)
	for _, caveat := range slices.Compact(caveats) {
		text.WriteString(style.paint(yellow, "warning:") + " " + Plain(shorten(caveat)) + "\n")
	}
	slices.Sort(omissions)
	for _, omission := range slices.Compact(omissions) {
		text.WriteString(Plain("note: "+shorten(omission)) + "\n")
	}
	if kinds := r.kindsOf(Object.lacksSchema); kinds != "" {
		text.WriteString(style.paint(faint, Plain("not checked against a schema: "+kinds+"; "+advice)) + "\n")
	}
	if kinds := r.kindsOf(func(o Object) bool { return o.NotChecked() && !o.LacksSchema && !o.Encrypted }); kinds != "" {
		text.WriteString(style.paint(faint, Plain("not checked, since server/validation is off for them: "+kinds)) + "\n")
	}
}

func (o Object) lacksSchema() bool { return o.NotChecked() && o.LacksSchema }
