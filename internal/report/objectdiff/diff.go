// Package objectdiff tells a reviewer how two revisions of one object differ.
//
// It reads only the masked text of a diff, so nothing that it returns can hold more than that diff does.
package objectdiff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Diff is the difference between two revisions. Each changed line is either in a hunk or in a fold.
type Diff struct {
	Hunks  []Hunk
	Folds  []Fold
	Images []Image
	// Restarts says that a workload replaces its running Pods, since their template changes.
	Restarts bool
	// RunsPods says that it was a workload with Pods.
	RunsPods bool
}

// Hunk is a run of changed lines with some around them.
type Hunk struct {
	// OldStart and NewStart are the numbers of the first line on each side.
	OldStart, NewStart int
	// Field is where the first change is. It is "" for an object that comes or goes.
	Field string
	// Lines start with "-", "+" or a space.
	Lines []string
	// Identity is equal for hunks that make the same change in the same field, whatever else stands around it.
	Identity string
}

// Of compares two revisions, either of which may be nil. renames has the new name for each generated object's old one.
func Of(before, after []byte, renames map[string]string) Diff {
	old, current := outline(before), outline(after)
	d := Diff{Images: imagesOf(old, current), RunsPods: runsPods(old), Restarts: restarts(old, current)}
	runs := compare(old, current)
	if d.Folds = fold(slices.Concat(runs...), renames); len(d.Folds) > 0 {
		runs = compare(old, current)
	}
	name := valueAt(current, "metadata.name")
	for _, run := range runs {
		d.Hunks = append(d.Hunks, hunkOf(run, name, before == nil || after == nil))
	}
	return d
}

// Header returns the line that opens the hunk in a unified diff.
func (h Hunk) Header() string {
	span := func(start int, lacks byte) string {
		count := 0
		for _, text := range h.Lines {
			if text[0] != lacks {
				count++
			}
		}
		if count == 0 {
			start--
		}
		return fmt.Sprintf("%d,%d", start, count)
	}
	return strings.TrimSpace(fmt.Sprintf("@@ -%s +%s @@ %s", span(h.OldStart, '+'), span(h.NewStart, '-'), h.Field))
}

// row is a line of a diff. The indexes count the lines before it on each side.
type row struct {
	*line
	sign               byte
	oldIndex, newIndex int
}

func join(lines []line) string {
	var text strings.Builder
	for _, l := range lines {
		text.WriteString(l.text + "\n")
	}
	return text.String()
}

// compare returns the rows of each hunk.
func compare(old, current []line) [][]row {
	before, after := join(old), join(current)
	var rows []row
	i, j, offset := 0, 0, 0
	keepUntil := func(end int) {
		for ; offset < end; i, j = i+1, j+1 {
			rows = append(rows, row{&current[j], ' ', i, j})
			offset += len(old[i].text) + 1
		}
	}
	for _, edit := range udiff.Lines(before, after) {
		keepUntil(edit.Start)
		for ; offset < edit.End; i++ {
			rows = append(rows, row{&old[i], '-', i, j})
			offset += len(old[i].text) + 1
		}
		for range strings.Count(edit.New, "\n") {
			rows = append(rows, row{&current[j], '+', i, j})
			j++
		}
	}
	keepUntil(len(before))
	return aroundChanges(rows)
}

func aroundChanges(rows []row) (runs [][]row) {
	start, end := 0, -1
	for i, r := range rows {
		if r.sign == ' ' {
			continue
		}
		if from := max(i-udiff.DefaultContextLines, 0); from > end {
			start, runs = from, append(runs, nil)
		}
		end = min(i+udiff.DefaultContextLines+1, len(rows))
		runs[len(runs)-1] = rows[start:end]
	}
	return runs
}

func hunkOf(rows []row, objectName string, isWhole bool) Hunk {
	h := Hunk{OldStart: rows[0].oldIndex + 1, NewStart: rows[0].newIndex + 1}
	for _, r := range rows {
		h.Lines = append(h.Lines, string(r.sign)+r.text)
		if h.Field == "" && r.sign != ' ' && !isWhole {
			h.Field = r.field()
		}
	}
	h.Identity = identityOf(rows, objectName, isWhole)
	return h
}

// identityOf has each changed line with its field. Where a field does not tell the place, the lines around it do.
func identityOf(rows []row, objectName string, isWhole bool) string {
	label := func(item *node) string {
		// Many charts name the main container after its workload.
		if item.parent.key == "containers" && item.name == objectName {
			return "\x00"
		}
		return item.name
	}
	isVague := map[*node]bool{}
	for _, r := range rows {
		if r.sign != ' ' {
			isVague[r.vagueScope()] = true
		}
	}
	var identity strings.Builder
	for _, r := range rows {
		switch scope := r.vagueScope(); {
		case isWhole && !r.isText && r.key == "namespace" && r.field() == "metadata.namespace":
			// The title of a diff names it.
		case r.sign != ' ' || (scope != nil && isVague[scope]):
			fmt.Fprintf(&identity, "%c%s\x00%s\n", r.sign, r.path(label), r.text)
		}
	}
	return identity.String()
}

// vagueScope returns the outermost list of unnamed items or the text that a line is in, or nil.
func (l *line) vagueScope() *node {
	for _, step := range l.steps() {
		if step.key == "" && step.name == "" {
			return step.parent
		}
	}
	if l.isText {
		return l.node
	}
	return nil
}
