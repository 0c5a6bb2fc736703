package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
)

// Plan is what a report of plan has besides its apps.
type Plan struct {
	// Base is the revision that was compared with, or "".
	Base string
	// IsBaseAhead says that the base has commits that HEAD lacks.
	IsBaseAhead  bool
	Environments []Environment
	// Notices are what a reviewer should know of a change besides its findings.
	Notices []string
}

const baseIsAhead = "the base has commits that HEAD lacks, which show as undone; give --base the merge base, or merge first"

// notices returns the lines that stand beside the verdict.
func (r Report) notices() (lines []string) {
	if r.Plan == nil {
		return nil
	}
	if r.Plan.IsBaseAhead {
		lines = append(lines, baseIsAhead)
	}
	for _, notice := range r.Plan.Notices {
		lines = append(lines, Plain(shorten(notice)))
	}
	return lines
}

// Environment is one Argo CD. Its name is "" if it is the only one.
type Environment struct {
	Name  string
	Roots []string
	Gaps  []finding.Gap
}

func describeGap(g finding.Gap) string {
	name := g.Name
	if g.IsSet {
		name = "the ApplicationSet " + name + " at " + g.Position.String()
	}
	line := shorten(name) + ": " + oneLine(shorten(g.Reason))
	if !g.IsAccepted {
		line += " (this fails --fail-on warning)"
	}
	return Plain(line)
}

// HasGaps reports whether something was left out that fails a strict run.
func (r Report) HasGaps() bool {
	return slices.ContainsFunc(r.gaps(), func(g finding.Gap) bool { return !g.IsAccepted })
}

func (r Report) gaps() (all []finding.Gap) {
	if r.Plan != nil {
		for _, env := range r.Plan.Environments {
			all = append(all, env.Gaps...)
		}
	}
	return all
}

// Coverage counts what was judged in an environment, and what was not.
type Coverage struct {
	Apps     int `json:"apps"`
	Clusters int `json:"clusters"`
	Objects  int `json:"objects"`
	// NotChecked counts the objects that met no schema, and NotEvaluated those that a webhook or policy may yet refuse.
	NotChecked   int `json:"notChecked"`
	NotEvaluated int `json:"notEvaluated"`
	// NotRendered names the apps and sets that failed.
	NotRendered []string `json:"notRendered"`
}

func (o Object) isNotEvaluated() bool {
	return slices.ContainsFunc(o.Records, func(r finding.Record) bool { return r.Has(finding.NotEvaluated) }) ||
		slices.ContainsFunc(o.Known, func(k Known) bool { return k.Has(finding.NotEvaluated) })
}

func (r Report) coverageOf(env Environment) Coverage {
	c, clusters := Coverage{NotRendered: []string{}}, map[string]bool{}
	for _, outcome := range r.Apps {
		switch {
		case outcome.Environment != env.Name:
		case len(outcome.Failures) > 0:
			c.NotRendered = append(c.NotRendered, cmp.Or(outcome.Application, outcome.Path))
		case outcome.Application != "" && outcome.Fate != AppRemoved:
			c.Apps++
			clusters[outcome.Cluster] = true
			c.Objects += count(outcome.Objects, func(o Object) bool { return !o.IsAside })
			c.NotChecked += count(outcome.Objects, Object.NotChecked)
			c.NotEvaluated += count(outcome.Objects, Object.isNotEvaluated)
		}
	}
	c.Clusters = len(clusters)
	return c
}

func count[T Object | Change](items []T, test func(T) bool) (n int) {
	for _, item := range items {
		if test(item) {
			n++
		}
	}
	return n
}

// JudgedNothing reports whether a run that has no failure met no object either.
func (r Report) JudgedNothing() bool {
	s := r.Summary()
	// A change may leave alone all that cannot be judged.
	if r.Plan != nil && r.Plan.Base != "" && len(r.gaps()) > 0 {
		return false
	}
	if r.Plan != nil {
		return s.Failures == 0 && !slices.ContainsFunc(r.Apps, func(o Outcome) bool { return o.Application != "" })
	}
	return s.Failures+s.Objects == 0
}

func (c Coverage) String() string {
	line := fmt.Sprintf("judged %s with %s on %s", Count(c.Apps, "app"), Count(c.Objects, "object"), Count(c.Clusters, "cluster"))
	if c.NotChecked > 0 {
		line += fmt.Sprintf("; %d with no schema", c.NotChecked)
	}
	if c.NotEvaluated > 0 {
		line += fmt.Sprintf("; %d that a webhook or policy may yet refuse", c.NotEvaluated)
	}
	return line
}

// coverageLines returns a heading for the environment, and a line for each thing that was left out.
func (r Report) coverageLines(env Environment) (heading string, omissions []string) {
	c, roots := r.coverageOf(env), strings.Join(env.Roots, ", ")
	if len(env.Roots) > 3 {
		roots = fmt.Sprintf("%s and %d more", strings.Join(env.Roots[:2], ", "), len(env.Roots)-2)
	}
	if len(c.NotRendered) > 0 {
		omissions = append(omissions, Plain(shorten("not rendered, for the errors above: "+Few(c.NotRendered, mostNamed))))
	}
	for _, gap := range byReason(env.Gaps) {
		omissions = append(omissions, "not judged: "+describeGap(gap))
	}
	omissions = append(omissions, r.unknownsIn(env)...)
	return Plain(shorten(strings.TrimPrefix(env.Name+" from "+cmp.Or(roots, "no root"), " ")) + ": " + c.String()), omissions
}

// leftOut is the coverage in one sentence, or "" if it is complete.
func (r Report) leftOut() string {
	var parts []string
	if gaps := len(r.gaps()); gaps > 0 {
		parts = append(parts, Count(gaps, "app")+" not judged in full")
	}
	if unchecked := r.Summary().NotChecked; unchecked > 0 {
		parts = append(parts, Count(unchecked, "object")+" with no schema")
	}
	if len(r.notesOf(finding.NoCatalog)) > 0 {
		parts = append(parts, "the catalog of schemas was not available")
	}
	unanswered := 0
	for _, outcome := range r.Apps {
		unanswered += count(outcome.Objects, Object.isNotEvaluated)
	}
	if unanswered > 0 {
		parts = append(parts, Count(unanswered, "object")+" that a webhook or policy may yet refuse")
	}
	if parts == nil {
		return ""
	}
	return "Coverage: " + strings.Join(parts, ", ") + "; see below."
}

// byReason joins the gaps that have the same reason.
func byReason(gaps []finding.Gap) (joined []finding.Gap) {
	names := map[string][]string{}
	for _, gap := range gaps {
		if names[gap.Reason] == nil {
			joined = append(joined, gap)
		}
		names[gap.Reason] = append(names[gap.Reason], gap.Name)
	}
	for i, gap := range joined {
		if all := names[gap.Reason]; len(all) > 1 {
			joined[i] = finding.Gap{Name: Few(all, mostNamed), Reason: gap.Reason, IsAccepted: gap.IsAccepted}
		}
	}
	return joined
}

// unknownsIn returns what the rules could not check in an environment, each once.
func (r Report) unknownsIn(env Environment) (lines []string) {
	add := func(record finding.Record) {
		if record.Has(finding.IsCoverage) && !slices.Contains(lines, Plain(shorten(record.Message))) {
			lines = append(lines, Plain(shorten(record.Message)))
		}
	}
	for _, outcome := range r.Apps {
		for i := 0; i < len(outcome.Objects) && outcome.Environment == env.Name; i++ {
			for _, record := range outcome.Objects[i].Records {
				add(record)
			}
			for _, known := range outcome.Objects[i].Known {
				add(known.Record)
			}
		}
	}
	return lines
}

func (r Report) writeCoverage(text *strings.Builder, style Style) {
	if r.Plan == nil {
		writeFew(text, style, r.unknownsIn(Environment{}), func(line string) string { return line })
		return
	}
	for _, env := range r.Plan.Environments {
		heading, omissions := r.coverageLines(env)
		text.WriteString(heading + "\n")
		writeFew(text, style, omissions, func(line string) string { return "    " + line })
	}
}
