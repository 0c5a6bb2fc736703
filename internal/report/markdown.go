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

// Markdown prints a pull request comment: the verdict, the summary, the risks, and then diffs for as long as there is room.
func Markdown(w io.Writer, r Report, fails bool) error {
	// A CI job adds a marker and a link.
	const spare = 1000
	var head, tail comment
	v := r.review()
	head.verdict(r, fails)
	for _, t := range v.summary {
		head.topic(t)
	}
	shown, more := r.gravest(finding.Error, finding.Warning)
	head.findings(shown, more, head.Len()+MaxComment/4)
	tail.folded(v.folded)
	tail.known(r)
	tail.coverage(r)
	if len(v.diffs) > 0 {
		head.WriteString("### Changes\n\n")
		head.sections(v.sections, MaxComment-tail.Len()-spare)
	}
	_, err := io.WriteString(w, head.String()+tail.String())
	return err
}

// headline returns "preadmit passed: 0 errors, 1 warning".
func (r Report) headline(fails bool) string {
	s, verdict := r.Summary(), "passed"
	if fails {
		verdict = "failed"
	}
	parts := []string{Count(s.Errors, "error"), Count(s.Warnings, "warning")}
	if s.Failures > 0 {
		parts = slices.Insert(parts, 0, Count(s.Failures, "input")+" not rendered")
	}
	return "preadmit " + verdict + ": " + strings.Join(parts, ", ")
}

// remarks are the sentences that follow the headline. quote sets off what is not preadmit's own text.
func (r Report) remarks(quote func(string) string) (sentences []string) {
	if r.Plan != nil && r.Plan.Base != "" {
		sentences = append(sentences, fmt.Sprintf("Against %s, %s.", quote(r.Plan.Base), r.changeSummary()))
	}
	for _, notice := range r.notices() {
		sentences = append(sentences, "Note: "+quote(notice))
	}
	if left := r.leftOut(); left != "" {
		sentences = append(sentences, left)
	}
	return sentences
}

func (c *comment) verdict(r Report, fails bool) {
	c.WriteString("## " + r.headline(fails) + "\n\n")
	for _, sentence := range r.remarks(code) {
		c.WriteString(sentence + "\n\n")
	}
	c.forecasts(r.forecastGroups())
}

// topic folds the end of a long list, so that the next topic stays in sight.
func (c *comment) topic(t topic) {
	const open = 10
	fmt.Fprintf(c, "### %s\n\n", t.title)
	if len(t.facts) <= open+2 {
		c.facts(t.facts, MaxComment/12)
		return
	}
	start := c.Len()
	c.facts(t.facts[:open], MaxComment/12)
	fmt.Fprintf(c, "<details><summary>%d more</summary>\n\n", len(t.facts)-open)
	c.facts(t.facts[open:], MaxComment/12-(c.Len()-start))
	c.WriteString("</details>\n\n")
}

// facts lists as many as there is room for, and counts the rest.
func (c *comment) facts(facts []*fact, room int) {
	room += c.Len()
	for i, f := range facts {
		line := "- " + code(f.text) + " in " + listOf(f.apps, mostNamed, code) + "\n"
		if c.Len()+len(line) > room {
			fmt.Fprintf(c, "- and %d more\n", len(facts)-i)
			break
		}
		c.WriteString(line)
	}
	c.WriteString("\n")
}

func (c *comment) folded(t topic) {
	if len(t.facts) > 0 {
		fmt.Fprintf(c, "<details><summary>%s: %s</summary>\n\n", t.title, Count(len(t.facts), "change"))
		c.facts(t.facts, MaxComment/12)
		c.WriteString("</details>\n\n")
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

// forecasts has a line for each way in which syncs end, as far as a reader would follow.
func (c *comment) forecasts(groups []forecastGroup) {
	const most = 6
	room := c.Len() + MaxComment/12
	for i, g := range groups {
		if i == most || c.Len() > room {
			left := 0
			for _, rest := range groups[i:] {
				left += len(rest.apps)
			}
			fmt.Fprintf(c, "- and %d more, none graver\n", left)
			break
		}
		fmt.Fprintf(c, "- %s **%s**\n", listOf(g.apps, mostNamed, code), g.outcome.words())
		if g.reason != "" {
			c.WriteString("  - " + code(g.reason) + "\n")
		}
	}
	if len(groups) > 0 {
		c.WriteString("\n")
	}
}

func (c *comment) entry(f *merged) {
	fmt.Fprintf(c, "- **%s** (%s) at %s\n  - %s\n", f.Severity, f.Rule, code(f.place()), code(f.cause()))
	if others := f.alsoIn(); others != "" {
		fmt.Fprintf(c, "  - %s\n", code(others))
	}
}

func (c *comment) known(r Report) {
	known := r.inBase()
	if len(known) == 0 {
		return
	}
	room := c.Len() + MaxComment/16
	fmt.Fprintf(c, "<details><summary>%s that the base has too</summary>\n\n", Count(len(known), "finding"))
	for i, f := range known {
		if c.Len() > room {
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

// code shortens again what escaping has made long.
func code(text string) string {
	text = shorten(shortPlain(text))
	if ticks := fence(text); len(ticks) > 1 {
		return ticks + " " + text + " " + ticks
	}
	return "`" + text + "`"
}

func htmlCode(text string) string {
	return "<code>" + html.EscapeString(shortPlain(text)) + "</code>"
}
