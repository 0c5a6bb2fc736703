package redact

import (
	"cmp"
	"slices"
	"strings"
)

// span is the place of a secret in a text.
type span struct{ start, end int }

// replace puts a stand-in at each span. Spans that overlap count as one.
func replace(text string, spans []span, standIn func(span) string) string {
	if len(spans) == 0 {
		return text
	}
	var result strings.Builder
	end := 0
	for _, at := range joined(spans) {
		result.WriteString(text[end:at.start])
		result.WriteString(standIn(at))
		end = at.end
	}
	result.WriteString(text[end:])
	return result.String()
}

func joined(spans []span) (apart []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, at := range spans {
		if last := len(apart) - 1; last >= 0 && at.start <= apart[last].end {
			apart[last].end = max(apart[last].end, at.end)
		} else {
			apart = append(apart, at)
		}
	}
	return apart
}

func mask(text string, spans []span) string {
	return replace(text, spans, func(span) string { return Mask })
}

// byLine cuts spans at line ends and leaves out the indentation, so that a masked text keeps its lines.
func byLine(text string, spans []span) (parts []span) {
	for _, at := range joined(spans) {
		start := at.start
		for line := range strings.Lines(text[at.start:at.end]) {
			if content := strings.TrimSpace(line); content != "" {
				from := start + strings.Index(line, content)
				parts = append(parts, span{from, from + len(content)})
			}
			start += len(line)
		}
	}
	return parts
}
