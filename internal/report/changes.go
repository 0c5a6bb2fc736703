package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/preadmit/preadmit/internal/finding"
)

// Fate is what a change does to a whole app, or "".
type Fate string

// The fates of an app.
const (
	AppAdded   Fate = "added"
	AppRemoved Fate = "removed"
	// AppNotCompared is an app that did not render in the base revision.
	AppNotCompared Fate = "notCompared"
)

// Action is what a change does to an object.
type Action string

// The actions, the gravest first.
const (
	Pruned    Action = "pruned"
	Recreated Action = "recreated"
	Changed   Action = "changed"
	Created   Action = "created"
	// Left is an object that the app no longer has, and that stays in the cluster.
	Left Action = "left"
)

var actions = []Action{Pruned, Recreated, Changed, Created, Left}

// rank orders diffs. Edits come first, since the summary has already named what is deleted.
func (a Action) rank() int {
	return slices.Index([]Action{Changed, Recreated, Pruned, Created, Left}, a)
}

// Change is the difference that a revision makes to one object.
type Change struct {
	finding.Ref
	Action Action
	// Note says why, as a clause, where the action alone does not.
	Note string
	// Drifts says that the object has left its app, and keeps that OutOfSync until someone deletes it.
	Drifts bool
	// Before and After are the normalized object, with a Secret's values masked.
	Before, After []byte
	// IsHook is set on a recreated hook, which everyone expects to run again.
	IsHook bool
	// Replaces is set on a created ConfigMap or Secret whose name differs from that of one that goes only in kustomize's hash.
	// It is the change of that one, with this one as its After.
	Replaces *Change
}

// shownChanges makes one change of an object with a new hash and the one that it replaces.
func (o *Outcome) shownChanges() (shown []Change) {
	isReplaced := map[finding.Ref]bool{}
	for _, change := range o.Changes {
		if change.Replaces != nil {
			isReplaced[change.Replaces.Ref] = true
		}
	}
	for _, change := range o.Changes {
		if old := change.Replaces; old != nil {
			change.Action, change.Before, change.After = Changed, old.Before, old.After
			change.Note = "it has a new hash; as for the old one, " + old.Note
		}
		if !isReplaced[change.Ref] {
			shown = append(shown, change)
		}
	}
	return shown
}

// diff returns the hunks of a unified diff.
func (c Change) diff() []string {
	_, hunks, _ := strings.Cut(udiff.Unified("before", "after", string(c.Before), string(c.After)), "+++ after\n")
	return slices.Collect(strings.Lines(hunks))
}

// shortDiff returns printable lines. A whole object gets a tenth of the room of a change.
func (b *block) shortDiff(most int) (lines []string) {
	for _, hunk := range b.hunks {
		lines = append(append(lines, hunk.Header()), hunk.Lines...)
	}
	if first := b.objects[0]; first.Before == nil || first.After == nil {
		most /= 10
	}
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("… %s more", Count(len(lines)-most, "line")))
	}
	skipToDifferences(lines)
	for i, line := range lines {
		lines[i] = plainWithTabs(shorten(line))
	}
	return lines
}

// skipToDifferences cuts out most of what a long line and its replacement start with, so that shortening keeps their difference.
func skipToDifferences(lines []string) {
	const kept = 100
	var removed []int
	for i, line := range lines {
		switch {
		case line[0] == '-':
			removed = append(removed, i)
		case line[0] == '+' && len(removed) > 0:
			old, same := lines[removed[0]], 1
			for same < min(len(old), len(line)) && old[same] == line[same] {
				same++
			}
			if same > 3*kept {
				for _, at := range []int{removed[0], i} {
					lines[at] = strings.ToValidUTF8(lines[at][:kept]+"…"+lines[at][same-kept:], "")
				}
			}
			removed = removed[1:]
		default:
			removed = nil
		}
	}
}

// tally returns "2 changed, 1 created".
func tally(changes []Change) string {
	var parts []string
	for _, action := range actions {
		if n := count(changes, func(c Change) bool { return c.Action == action }); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, action))
		}
	}
	return strings.Join(parts, ", ")
}

// changeSummary says in a few words what a revision does to the app.
func (o *Outcome) changeSummary() string {
	switch o.Fate {
	case AppNotCompared:
		return "not compared, since the base does not render"
	case "":
		return tally(o.shownChanges())
	}
	return strings.TrimSuffix("app "+string(o.Fate)+"; "+tally(o.shownChanges()), "; ")
}

func (r Report) changedApps() (changed []*Outcome) {
	for i, outcome := range r.Apps {
		if outcome.Fate != "" || len(outcome.Changes) > 0 {
			changed = append(changed, &r.Apps[i])
		}
	}
	return changed
}

// changeSummary returns "3 apps differ: 2 changed, 1 created".
func (r Report) changeSummary() string {
	apps := r.changedApps()
	var all []Change
	for _, outcome := range apps {
		all = append(all, outcome.shownChanges()...)
	}
	if len(apps) == 0 {
		return "no object changes"
	}
	return strings.TrimSuffix("changes in "+Count(len(apps), "app")+": "+tally(all), ": ")
}

// heading says whose section it is, after the names.
func (s *section) heading() string {
	if len(s.apps) == 1 {
		return s.apps[0].changeSummary()
	}
	return "the same in " + Count(len(s.apps), "app")
}

func shortPlain(text string) string { return Plain(shorten(text)) }

// mostNamed bounds the apps or places of one line.
const mostNamed = 5

func (t topic) write(text *strings.Builder, style Style) {
	if len(t.facts) == 0 {
		return
	}
	text.WriteString("\n" + style.paint(bold, strings.ToLower(t.title)+":") + "\n")
	for _, f := range t.facts[:min(len(t.facts), MaxPrinted)] {
		text.WriteString("  " + Plain(shorten(f.text)+" in "+listOf(f.apps, mostNamed, shorten)) + "\n")
	}
	if len(t.facts) > MaxPrinted {
		fmt.Fprintf(text, "  and %d more; --output html lists them all\n", len(t.facts)-MaxPrinted)
	}
}

func (s *section) write(text *strings.Builder, style Style) {
	const mostLines = 400
	text.WriteString("\n" + style.paint(bold, Plain(listOf(namesOf(s.apps), MaxPrinted, shorten)+": "+s.heading())) + "\n")
	for _, b := range s.blocks {
		text.WriteString("  " + style.paint(yellow, b.title(MaxPrinted)) + "\n")
		for _, line := range b.shortDiff(mostLines) {
			if tint, isTinted := map[byte]colour{'+': green, '-': red, '@': cyan}[line[0]]; isTinted {
				line = style.paint(tint, line)
			}
			text.WriteString("    " + line + "\n")
		}
	}
}

func (r Report) writeChanges(text *strings.Builder, style Style) {
	v := r.review()
	for _, t := range v.summary {
		t.write(text, style)
	}
	for _, s := range v.sections {
		s.write(text, style)
	}
	v.folded.write(text, style)
	if len(v.diffs) > 0 {
		text.WriteString("\n")
	}
	for _, f := range r.forecasts() {
		text.WriteString(style.paint(f.Outcome.colour(), Plain(shorten(f.app+" "+f.String()))) + "\n")
	}
}
