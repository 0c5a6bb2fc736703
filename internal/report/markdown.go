package report

import (
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
)

// MaxComment is the most characters that GitHub takes in a comment. Bytes are counted, which are never fewer.
const MaxComment = 65_536

// comment is Markdown in which all that comes from a manifest stands in code, where no link, mention or tag works.
type comment struct {
	strings.Builder
}

// Markdown prints a pull request comment: the verdict, the risks, and then folded diffs for as long as there is room.
func Markdown(w io.Writer, r Report, fails bool) error {
	var head, tail comment
	head.verdict(r, fails)
	shown, more := r.gravest(finding.Error, finding.Warning)
	head.findings(shown, more, MaxComment/3)
	tail.known(r)
	tail.coverage(r)
	head.changes(r, MaxComment-tail.Len()-1000)
	_, err := io.WriteString(w, head.String()+tail.String())
	return err
}

func (c *comment) verdict(r Report, fails bool) {
	s, verdict := r.Summary(), "passed"
	if fails {
		verdict = "failed"
	}
	parts := []string{Count(s.Errors, "error"), Count(s.Warnings, "warning")}
	if s.Failures > 0 {
		parts = slices.Insert(parts, 0, Count(s.Failures, "input")+" not rendered")
	}
	fmt.Fprintf(c, "## preadmit %s: %s\n\n", verdict, strings.Join(parts, ", "))
	if r.Plan != nil && r.Plan.Base != "" {
		fmt.Fprintf(c, "Against %s, %s.\n\n", code(r.Plan.Base), r.changeSummary())
		c.forecasts(r.forecasts())
	}
	if r.Plan != nil && r.Plan.IsBaseAhead {
		c.WriteString("Note: " + baseIsAhead + ".\n\n")
	}
	if r.HasGaps() {
		c.WriteString("Some apps or ApplicationSets were not judged; see the coverage below.\n\n")
	}
}

func (c *comment) findings(shown []*merged, more, room int) {
	if len(shown) == 0 {
		return
	}
	c.WriteString("### Risks\n\n")
	advised := map[string]bool{}
	for i, f := range shown {
		if c.Len() > room {
			more += len(shown) - i
			break
		}
		c.entry(f)
		if f.WayOut != "" && !advised[f.WayOut] {
			advised[f.WayOut] = true
			fmt.Fprintf(c, "  - Way out: %s\n", code(f.WayOut))
		}
	}
	if more > 0 {
		fmt.Fprintf(c, "- and %d more\n", more)
	}
	c.WriteString("\n")
}

// forecasts has a line for each changed app, as far as a reader would follow.
func (c *comment) forecasts(all []*Forecast) {
	for _, f := range all[:min(len(all), mostListed)] {
		fmt.Fprintf(c, "- %s **%s**", code(f.app), f.Outcome.words())
		if f.Reason != "" {
			c.WriteString("\n  - " + code(f.Reason))
		}
		c.WriteString("\n")
	}
	if len(all) > mostListed {
		fmt.Fprintf(c, "- and %d more, none graver\n", len(all)-mostListed)
	}
	if len(all) > 0 {
		c.WriteString("\n")
	}
}

func (c *comment) entry(f *merged) {
	fmt.Fprintf(c, "- **%s** (%s) at %s\n  - %s\n", f.Severity, f.Rule, code(f.place()), code(f.cause()))
	if others := f.alsoIn(); others != "" {
		fmt.Fprintf(c, "  - %s\n", code(others))
	}
}

// changes names every app that it can, and spends the rest of the room on diffs, each app getting its share.
func (c *comment) changes(r Report, room int) {
	apps := r.changedApps()
	if len(apps) == 0 {
		return
	}
	gravest := func(o *Outcome) int {
		return slices.IndexFunc(append(slices.Clip(actions), ""), func(action Action) bool {
			return action == "" || slices.ContainsFunc(o.Changes, func(c Change) bool { return c.Action == action })
		})
	}
	slices.SortStableFunc(apps, func(a, b *Outcome) int { return gravest(a) - gravest(b) })
	c.WriteString("### Changes\n\n")
	for i, outcome := range apps {
		opening := "<details><summary>" + htmlCode(outcome.Name()) + ": " + outcome.changeSummary() + "</summary>\n\n"
		const closing = 200
		left := room - c.Len() - len(opening) - closing
		if left < 0 {
			fmt.Fprintf(c, "%s more did not fit.\n\n", Count(len(apps)-i, "app"))
			return
		}
		c.WriteString(opening + diffsOf(outcome, max(left/(len(apps)-i)-closing, 0)) + "</details>\n\n")
	}
}

func diffsOf(outcome *Outcome, room int) string {
	changes := slices.Clone(outcome.Changes)
	slices.SortStableFunc(changes, func(a, b Change) int { return slices.Index(actions, a.Action) - slices.Index(actions, b.Action) })
	var text strings.Builder
	for i, change := range changes {
		title := code(change.title()) + "\n\n"
		block := title
		for most := 320; most >= 10; most /= 2 {
			diff := strings.Join(change.shortDiff(most), "\n")
			if diff != "" && text.Len()+len(title)+len(diff)+2*len(fence(diff))+20 <= room {
				block += fence(diff) + "``diff\n" + diff + "\n" + fence(diff) + "``\n\n"
				break
			}
		}
		if text.Len()+len(block) > room {
			fmt.Fprintf(&text, "%s did not fit.\n\n", Count(len(changes)-i, "object"))
			break
		}
		text.WriteString(block)
	}
	return text.String()
}

func (c *comment) known(r Report) {
	known := r.inBase()
	if len(known) == 0 {
		return
	}
	fmt.Fprintf(c, "<details><summary>%s that the base has too</summary>\n\n", Count(len(known), "finding"))
	for i, f := range known {
		if c.Len() > MaxComment/16 {
			fmt.Fprintf(c, "- and %d more\n", len(known)-i)
			break
		}
		c.entry(f)
	}
	c.WriteString("\n</details>\n\n")
}

func (c *comment) coverage(r Report) {
	var footer strings.Builder
	r.writeFooter(&footer, false)
	text := footer.String()
	if len(text) > MaxComment/8 {
		text = strings.ToValidUTF8(text[:MaxComment/8], "") + "…\n"
	}
	fmt.Fprintf(c, "<details><summary>Coverage</summary>\n\n%s``text\n%s%[1]s``\n\n</details>\n", fence(text), text)
}

// fence returns one backtick more than the longest run of them in text.
func fence(text string) string {
	longest, run := 0, 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}

func code(text string) string {
	text = Plain(shorten(text))
	if ticks := fence(text); len(ticks) > 1 {
		return ticks + " " + text + " " + ticks
	}
	return "`" + text + "`"
}

func htmlCode(text string) string {
	return "<code>" + html.EscapeString(Plain(shorten(text))) + "</code>"
}
