package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/preadmit/preadmit/internal/finding"
)

// Preview is the text of an object before and after its changes.
type Preview struct {
	// After is nil for a dropped object.
	Before, After []byte
	// FirstLine is the line of the user's file at which Before starts, or 0 if it is not that file's text.
	FirstLine int
	// Places has one entry for each of the object's records.
	Places []Place
}

// Place is where in a [Preview] a record belongs.
type Place struct {
	// Line is within Before, or 0 if it is not known.
	Line int
	// Key is the last key on the way to the field.
	Key string
}

// diffLine is a line of a unified diff, with the changes that end at it.
type diffLine struct {
	sign byte
	text string
	// number is the line of Before that this one is, or follows.
	number int
	notes  []finding.Record
}

// Diff prints a unified diff for each changed object. A line that starts with # explains the change above it.
func Diff(w io.Writer, r Report, style Style) error {
	out := bufio.NewWriter(w)
	for i := range r.Apps {
		for _, o := range r.Apps[i].Objects {
			if o.Preview == nil {
				continue
			}
			text, err := diffOf(&r.Apps[i], o, style)
			if err != nil {
				return err
			}
			_, _ = out.WriteString(text) // Flush returns the error.
		}
	}
	return out.Flush()
}

func diffOf(outcome *Outcome, o Object, style Style) (string, error) {
	lines, err := compare(o.Preview)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	first := entry{Record: o.Records[0], outcome: outcome}
	first.Position.Line = 0
	about := "\t" + Plain(shorten(first.Object.String())+first.origin())
	newName := first.place()
	if o.Preview.After == nil {
		newName = "/dev/null"
	}
	text.WriteString(style.paint(bold, "--- "+first.place()+about) + "\n" + style.paint(bold, "+++ "+newName+about) + "\n")
	writeNotes := func(notes []finding.Record) {
		for _, note := range notes {
			cause := strings.TrimPrefix(shorten(note.Field)+": "+shorten(note.Message), ": ")
			text.WriteString(style.paint(yellow, "# "+oneLine(note.Rule+": "+cause)) + "\n")
		}
	}
	changed := indexChanges(lines)
	for i, record := range o.Records {
		if record.Change == finding.Unchanged {
			continue
		}
		if at := changed.endOf(record, o.Preview.Places[i]); at >= 0 {
			lines[at].notes = append(lines[at].notes, record)
		} else {
			writeNotes([]finding.Record{record})
		}
	}
	for _, line := range lines {
		switch line.sign {
		case '@':
			text.WriteString(style.paint(cyan, line.text))
		case '-':
			text.WriteString(style.paint(red, "-"+line.text))
		case '+':
			text.WriteString(style.paint(green, "+"+line.text))
		default:
			text.WriteString(" " + line.text)
		}
		text.WriteString("\n")
		writeNotes(line.notes)
	}
	return text.String(), nil
}

func compare(p *Preview) ([]diffLine, error) {
	before, after := withPlainLineEnds(p.Before), withPlainLineEnds(p.After)
	diff, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), udiff.DefaultContextLines)
	if err != nil {
		return nil, err
	}
	var lines []diffLine
	offset, growth := max(p.FirstLine-1, 0), 0
	for _, hunk := range diff.Hunks {
		header, oldCount, newCount := len(lines), 0, 0
		lines = append(lines, diffLine{sign: '@'})
		for _, line := range hunk.Lines {
			sign := map[udiff.OpKind]byte{udiff.Equal: ' ', udiff.Delete: '-', udiff.Insert: '+'}[line.Kind]
			if sign != '+' {
				oldCount++
			}
			if sign != '-' {
				newCount++
			}
			lines = append(lines, diffLine{sign: sign, text: plainWithTabs(line.Content), number: hunk.FromLine + oldCount - 1})
		}
		start := offset + hunk.FromLine
		lines[header].text = fmt.Sprintf("@@ -%s +%s @@", span(start, oldCount), span(start+growth, newCount))
		growth += newCount - oldCount
	}
	return lines, nil
}

func withPlainLineEnds(text []byte) string {
	if len(text) == 0 {
		return ""
	}
	return strings.TrimSuffix(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n") + "\n"
}

func plainWithTabs(line string) string {
	cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
	for i, cell := range cells {
		cells[i] = Plain(cell)
	}
	// A tab may stand inside a ::command::, which Plain has then seen only in parts.
	if joined := strings.Join(cells, " "); Plain(joined) != joined {
		return Plain(joined)
	}
	return strings.Join(cells, "\t")
}

// span spells a hunk's range. An empty one names the line before it.
func span(start, count int) string {
	if count == 0 {
		start--
	}
	return fmt.Sprintf("%d,%d", start, count)
}

// changes finds the changed lines of a diff without a scan for each record.
type changes struct {
	lines []diffLine
	// all has the indexes of the changed lines, and byKey those of the lines that name a key.
	all   []int
	byKey map[string][]int
	// runEnds gives the last line of the run that each changed line is in.
	runEnds []int
}

func indexChanges(lines []diffLine) changes {
	c := changes{lines: lines, byKey: map[string][]int{}, runEnds: make([]int, len(lines))}
	for i, line := range lines {
		if line.isChanged() {
			c.all = append(c.all, i)
			for _, key := range keysIn(line.text) {
				c.byKey[key] = append(c.byKey[key], i)
			}
		}
	}
	for _, i := range slices.Backward(c.all) {
		c.runEnds[i] = i
		if i+1 < len(lines) && lines[i+1].isChanged() {
			c.runEnds[i] = c.runEnds[i+1]
		}
	}
	return c
}

func (line diffLine) isChanged() bool { return line.sign == '+' || line.sign == '-' }

// keysIn returns the words that stand before a colon.
func keysIn(text string) []string {
	keys := strings.Split(text, ":")
	for i, before := range keys {
		before = strings.TrimRight(before, `"'`)
		keys[i] = before[strings.LastIndexAny(before, " \t{[,\"'")+1:]
	}
	return keys[:len(keys)-1]
}

// endOf returns the last line of the run of changed lines that a record is about, or -1.
// An added field has the position of its parent, so the first run after that which names its key is preferred.
func (c changes) endOf(record finding.Record, place Place) int {
	candidates := [][]int{c.byKey[place.Key], c.all}
	if place.Line > 0 && record.Change != finding.Added {
		candidates = candidates[1:]
	}
	for _, indexes := range candidates {
		first, _ := slices.BinarySearchFunc(indexes, place.Line, func(i, line int) int { return c.lines[i].number - line })
		if first < len(indexes) {
			return c.runEnds[indexes[first]]
		}
	}
	return -1
}
