package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
)

// Text prints the findings, gravest first, then what was not checked, then the summary.
func Text(w io.Writer, r Report, style Style) error {
	var text strings.Builder
	r.writeFindings(&text, style, finding.Error, finding.Warning, finding.Info)
	r.writeChanges(&text, style)
	r.writeKnown(&text, style)
	r.writeFooter(&text, style)
	_, err := io.WriteString(w, text.String())
	return err
}

// Brief is [Text] without the changes that keep the meaning. It goes to standard error beside another view.
func Brief(w io.Writer, r Report, style Style) error {
	var text strings.Builder
	r.writeFindings(&text, style, finding.Error, finding.Warning)
	r.writeKnown(&text, style)
	r.writeFooter(&text, style)
	_, err := io.WriteString(w, text.String())
	return err
}

func (r Report) writeFindings(text *strings.Builder, style Style, severities ...finding.Severity) {
	shown, more := r.gravest(severities...)
	advised := map[string]bool{}
	for _, f := range shown {
		text.WriteString(f.line(style) + "\n")
		if others := f.alsoIn(); others != "" {
			text.WriteString("    " + others + "\n")
		}
		// A harmless change can come by the dozen, with the same advice.
		if f.WayOut != "" && (f.Severity != finding.Info || !advised[f.WayOut]) {
			text.WriteString("    " + style.paint(faint, f.advice()) + "\n")
			advised[f.WayOut] = true
		}
	}
	text.WriteString(moreFindings(more))
}

func (f entry) line(style Style) string {
	tint := map[finding.Severity]colour{finding.Error: red, finding.Warning: yellow, finding.Info: cyan}[f.Severity]
	line := style.paint(bold, f.place()+":") + " " + style.paint(tint, string(f.Severity)+":") + " " + f.cause()
	if f.Rule != failureRule {
		line += " " + style.paint(faint, "["+f.Rule+"]")
	}
	return line
}

func (f entry) advice() string { return Plain("way out: " + shorten(f.WayOut)) }

func moreFindings(count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("and %d more; --output json of check or plan lists them all\n", count)
}

func (r Report) writeFooter(text *strings.Builder, style Style) {
	r.writeNotes(text, style)
	r.writeSkips(text, style, "skipped")
	r.writeUnchecked(text, style)
	if kinds := r.kindsOf(func(o Object) bool { return o.Encrypted }); kinds != "" {
		text.WriteString(style.paint(faint, Plain("not checked, since they are encrypted with SOPS: "+kinds)) + "\n")
	}
	if kinds := r.kindsOf(Object.isNotEvaluated); kinds != "" {
		text.WriteString(style.paint(faint, Plain("a webhook or policy that was not evaluated may yet refuse: "+kinds)) + "\n")
	}
	if kinds := r.kindsOf(Object.isApplication); kinds != "" && r.Plan == nil {
		text.WriteString(Plain("not followed: "+kinds+"; preadmit plan judges what they deploy") + "\n")
	}
	r.writeCoverage(text, style)
	for _, notice := range r.notices() {
		text.WriteString("note: " + notice + "\n")
	}
	if r.Plan != nil && r.Plan.Base != "" {
		text.WriteString(Plain("against "+r.Plan.Base+", "+r.changeSummary()) + "\n")
	}
	text.WriteString(style.paint(bold, r.Summary().String()) + "\n")
}

func (o Object) isApplication() bool {
	return strings.HasPrefix(o.APIVersion, "argoproj.io/") && (o.Kind == "Application" || o.Kind == "ApplicationSet")
}

// writeNotes says each thing that a renderer has noted once, with the first of its files.
func (r Report) writeNotes(text *strings.Builder, style Style) {
	files := map[string][]string{}
	for _, outcome := range r.Apps {
		for _, note := range outcome.Notes {
			isShown := note.Kind == finding.Incomplete || (note.Kind == finding.Deprecated && !r.HidesInfo)
			if isShown && !slices.Contains(files[note.Message], note.File) {
				files[note.Message] = append(files[note.Message], note.File)
			}
		}
	}
	writeFew(text, style, slices.Sorted(maps.Keys(files)), func(message string) string {
		where := files[message][0]
		if others := len(files[message]) - 1; others > 0 {
			where += fmt.Sprintf(" and %d more", others)
		}
		return Plain("note: " + where + ": " + oneLine(shorten(message)))
	})
}

func (r Report) writeSkips(text *strings.Builder, style Style, verb string) {
	const most = 20
	for _, skip := range r.Skipped[:min(len(r.Skipped), most)] {
		text.WriteString(style.paint(faint, Plain(verb+" "+skip.Path+": "+oneLine(shorten(skip.Reason)))) + "\n")
	}
	if len(r.Skipped) > most {
		fmt.Fprintf(text, "%s %d more\n", verb, len(r.Skipped)-most)
	}
}

// kindsOf counts the objects that pass the test, by kind.
func (r Report) kindsOf(test func(Object) bool) string {
	const most = 10
	counts := map[string]int{}
	for _, outcome := range r.Apps {
		for _, o := range outcome.Objects {
			if test(o) {
				counts[o.Kind]++
			}
		}
	}
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		kinds = append(kinds, fmt.Sprintf("%.63s (%d)", kind, counts[kind]))
	}
	if len(kinds) > most {
		kinds = append(kinds[:most], fmt.Sprintf("and %d more", len(kinds)-most))
	}
	return strings.Join(kinds, ", ")
}

// Problems prints only the failures, the errors and the warnings.
func Problems(w io.Writer, r Report, style Style) error {
	var text strings.Builder
	r.writeFindings(&text, style, finding.Error, finding.Warning)
	_, err := io.WriteString(w, text.String())
	return err
}

// Findings is [Problems] with the info records that are no change, which a diff does not show.
func Findings(w io.Writer, r Report, style Style) error {
	var text strings.Builder
	r.writeFindings(&text, style, finding.Error, finding.Warning)
	for f := range r.findings() {
		if f.Severity == finding.Info && !f.IsChange() {
			text.WriteString(f.line(style) + "\n")
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// Fixed prints each changed file with its changes, then what was left alone, then a count.
// verb says what happened to the files.
func Fixed(w io.Writer, r Report, style Style, verb string) error {
	var text strings.Builder
	changes, files := 0, 0
	lastFile := ""
	for f := range r.findings() {
		if f.Change == finding.Unchanged {
			continue
		}
		if f.Position.File != lastFile {
			files++
			lastFile = f.Position.File
			text.WriteString(style.paint(bold, Plain(verb+" "+lastFile)) + "\n")
		}
		changes++
		if changes <= MaxPrinted {
			fmt.Fprintf(&text, "    line %d: %s %s\n", f.Position.Line, f.cause(), style.paint(faint, "["+f.Rule+"]"))
		}
	}
	if changes > MaxPrinted {
		fmt.Fprintf(&text, "and %s that are not listed\n", Count(changes-MaxPrinted, "change"))
	}
	r.writeSkips(&text, style, "left alone")
	total := "nothing to change"
	if files > 0 {
		total = fmt.Sprintf("%s %s with %s", verb, Count(files, "file"), Count(changes, "change"))
	}
	_, err := io.WriteString(w, text.String()+style.paint(bold, total)+"\n")
	return err
}
