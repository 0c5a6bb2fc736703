package report

import (
	"io"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/report/objectdiff"
	"github.com/preadmit/preadmit/internal/report/page"
)

// HTML prints one file that needs no other. Unlike a comment, it has every finding and every line of every diff.
func HTML(w io.Writer, r Report, fails bool) error {
	v := r.review()
	var footer strings.Builder
	r.writeFooter(&footer, false)
	p := page.Page{Headline: r.headline(fails), Fails: fails, Remarks: r.remarks(Plain), Coverage: footer.String(), Version: r.Version}
	for _, g := range r.forecastGroups() {
		forecast := page.Fact{Text: g.outcome.words(), Class: string(g.outcome), Reason: shortPlain(g.reason), Apps: allPlain(g.apps)}
		p.Forecasts = append(p.Forecasts, forecast)
	}
	for _, t := range v.summary {
		p.Summary = append(p.Summary, t.forPage())
	}
	p.Folded = v.folded.forPage()
	shown, more := r.gravest(finding.Error, finding.Warning)
	for _, f := range shown {
		p.Findings = append(p.Findings, f.forPage(f.alsoIn()))
	}
	p.MoreFindings = more
	for _, s := range v.sections {
		shared := page.Section{Title: Plain(listOf(namesOf(s.apps), 3, shorten) + ": " + s.heading()), Apps: allPlain(namesOf(s.apps))}
		for _, b := range s.blocks {
			shared.Diffs = append(shared.Diffs, page.Diff{Title: b.title(MaxPrinted), Hunks: hunksForPage(b.hunks)})
		}
		p.Data.Sections = append(p.Data.Sections, shared)
	}
	for i := range r.Apps {
		p.Data.Apps = append(p.Data.Apps, r.appForPage(&r.Apps[i], v.diffs[&r.Apps[i]]))
	}
	return p.Write(w)
}

func (r Report) appForPage(o *Outcome, diffs []*diffed) page.App {
	app := page.App{Name: Plain(o.Name()), Environment: Plain(o.Environment), Source: Plain(o.Path), Change: o.changeSummary()}
	if f := r.forecastOf(o); f != nil {
		app.Forecast = &page.Fact{Text: f.Outcome.words(), Class: string(f.Outcome), Reason: shortPlain(f.Reason)}
	}
	for _, f := range o.entries() {
		if !f.isCure && !f.Has(finding.IsCoverage) && (f.Severity != finding.Info || !r.HidesInfo) {
			app.Findings = append(app.Findings, f.forPage(""))
		}
	}
	severities := []string{string(finding.Error), string(finding.Warning), string(finding.Info)}
	slices.SortStableFunc(app.Findings, func(a, b page.Finding) int {
		return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
	})
	for _, object := range o.Objects {
		if !object.IsAside {
			app.Objects = append(app.Objects, Plain(object.String()))
		}
		for _, k := range object.Known {
			if k.Severity != finding.Info {
				app.Known = append(app.Known, entry{Record: k.Record, outcome: o}.forPage("the "+string(k.In)+" has it too"))
			}
		}
	}
	for _, d := range diffs {
		diff := page.Diff{Title: (&block{objects: []*diffed{d}}).title(1), Hunks: hunksForPage(d.Hunks)}
		for _, fold := range d.Folds {
			diff.Folds = append(diff.Folds, Plain(fold.String()))
		}
		app.Diffs = append(app.Diffs, diff)
	}
	return app
}

func (t topic) forPage() page.Topic {
	shown := page.Topic{Title: t.title}
	for _, f := range t.facts {
		shown.Facts = append(shown.Facts, page.Fact{Text: Plain(f.text), Apps: allPlain(f.apps)})
	}
	return shown
}

func (f entry) forPage(besides string) page.Finding {
	return page.Finding{
		Severity: string(f.Severity), Rule: f.Rule, Place: f.place(), Cause: f.cause(), WayOut: Plain(f.WayOut), Besides: besides,
	}
}

func hunksForPage(hunks []objectdiff.Hunk) (shown []page.Hunk) {
	for _, hunk := range hunks {
		lines := make([]string, len(hunk.Lines))
		for i, line := range hunk.Lines {
			lines[i] = line[:1] + plainWithTabs(line[1:])
		}
		shown = append(shown, page.Hunk{Field: Plain(hunk.Field), OldStart: hunk.OldStart, NewStart: hunk.NewStart, Lines: lines})
	}
	return shown
}

func allPlain(texts []string) (plain []string) {
	for _, text := range texts {
		plain = append(plain, Plain(text))
	}
	return plain
}
