package input

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// lineInTemplate follows a field by its keys and their indentation, since Helm keeps no map of lines.
// It stops where the template no longer spells the field out, and at any list item but the first,
// which a loop or a condition may have moved.
func lineInTemplate(lines []string, ref finding.Ref, field manifest.Path) int {
	start, end, kindLine := documentOf(lines, ref)
	if kindLine < 0 {
		return 1
	}
	found := kindLine
	for _, step := range field {
		if step.IsIndex && step.Index > 0 {
			break
		}
		at, until := child(lines[:end], start, step)
		if at < 0 {
			break
		}
		found, start, end = at, at+1, until
		if step.IsIndex {
			start = at
		}
	}
	return found + 1
}

// documentOf finds the one document that states the object's kind, or of several the one that states its name too.
func documentOf(lines []string, ref finding.Ref) (start, end, kindLine int) {
	type document struct{ start, end, kindLine int }
	var ofKind, ofName []document
	for start := 0; start < len(lines); {
		end := start
		for end < len(lines) && !strings.HasPrefix(lines[end], "---") {
			end++
		}
		if at := indexOfEntry(lines[start:end], "kind", ref.Kind); at >= 0 {
			ofKind = append(ofKind, document{start, end, start + at})
			if indexOfEntry(lines[start:end], "  name", ref.Name) >= 0 {
				ofName = append(ofName, document{start, end, start + at})
			}
		}
		start = end + 1
	}
	for _, candidates := range [][]document{ofKind, ofName} {
		if len(candidates) == 1 {
			return candidates[0].start, candidates[0].end, candidates[0].kindLine
		}
	}
	return 0, 0, -1
}

func indexOfEntry(lines []string, key, value string) int {
	return slices.IndexFunc(lines, func(line string) bool {
		stated, found := strings.CutPrefix(line, key+":")
		return found && strings.Trim(stated, " \r\"'") == value
	})
}

// child finds a key, or the first item, in the block that starts at start, and where its own block ends.
func child(lines []string, start int, step manifest.Step) (at, end int) {
	at, depth := -1, -1
	for i := start; i < len(lines); i++ {
		content := strings.TrimSpace(lines[i])
		if content == "" || strings.HasPrefix(content, "{{") || strings.HasPrefix(content, "#") {
			continue
		}
		indent, isItem := len(lines[i])-len(strings.TrimLeft(lines[i], " ")), strings.HasPrefix(content, "- ")
		if isItem && !step.IsIndex {
			indent, content = indent+2, content[2:]
		}
		if depth < 0 {
			depth = indent
		}
		switch {
		case indent > depth:
		case at >= 0:
			return at, i
		case step.IsIndex && isItem, !step.IsIndex && strings.HasPrefix(content, step.Key+":"):
			at = i
		}
	}
	return at, len(lines)
}
