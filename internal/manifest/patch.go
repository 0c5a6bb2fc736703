package manifest

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
)

// patcher collects changes to a text, laid out like the text around them.
type patcher struct {
	emitter
	text    []byte
	patches []patch
}

type patch struct {
	start, end int
	text       string
}

func (p *patcher) patch(start, end int, text string) {
	p.patches = append(p.patches, patch{start, end, text})
}

// patched returns nil if patches overlap.
func (p *patcher) patched() []byte {
	// The sort is stable so that, of two insertions at one offset, the inner one comes first.
	slices.SortStableFunc(p.patches, func(a, b patch) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	result := make([]byte, 0, len(p.text)+len(p.text)/8)
	offset := 0
	for _, next := range p.patches {
		if next.start < offset || next.end < next.start || next.end > len(p.text) {
			return nil
		}
		result = append(result, p.text[offset:next.start]...)
		result = append(result, next.text...)
		offset = next.end
	}
	return append(result, p.text[offset:]...)
}

// standalone returns a node's text, indented so that it parses on its own.
func (p *patcher) standalone(n *node) []byte {
	return append(bytes.Repeat([]byte(" "), n.column-1), p.text[n.start:n.end]...)
}

// replace writes a new value in the place of an old one.
func (p *patcher) replace(at place, value any) {
	old := at.value
	if at.inFlow || old.isFlow() || !spansLines(value) {
		text := p.inlineLike(value, old)
		switch {
		case old.isBlockCollection():
			p.clear(at, " "+text)
		case old.start == old.end && !isSpace(p.text[old.start-1]):
			p.patch(old.start, old.end, " "+text)
		default:
			p.patch(old.start, old.end, text)
		}
		return
	}
	indent := columnOf(p.text, at.start)
	if at.isItem {
		p.patch(at.slot, old.end, " "+strings.TrimSpace(p.block(value, indent+2)))
		return
	}
	p.clear(at, "")
	p.insertLines(old.end, p.block(value, indentBelow(value, indent)))
}

// clear puts text in the place of a value, and keeps a comment that follows its key.
func (p *patcher) clear(at place, text string) {
	old := at.value
	if below := startOfNextLine(p.text, at.slot); old.start >= below {
		p.patch(at.slot, at.slot, text)
		p.patch(below, startOfNextLine(p.text, old.end), "")
		return
	}
	p.patch(at.slot, old.end, text)
}

// insertLines adds lines below the one that holds offset.
func (p *patcher) insertLines(offset int, lines string) {
	offset = startOfNextLine(p.text, offset)
	if p.text[offset-1] != '\n' {
		lines = p.lineEnd + strings.TrimSuffix(lines, p.lineEnd)
	}
	p.patch(offset, offset, lines)
}

// rearrange removes the children that are not kept, and adds entries or items after the last that is.
// It reports false when none is kept, since the value must then be written anew.
func (p *patcher) rearrange(n *node, children []child, kept []bool, added any) bool {
	last := len(kept) - 1
	for last >= 0 && !kept[last] {
		last--
	}
	switch {
	case last < 0:
		return len(children) == 0 && !spansLines(added)
	case n.isFlow():
		p.rearrangeFlow(children, kept, last, added)
	default:
		p.rearrangeBlock(children, kept, last, added)
	}
	return true
}

func (p *patcher) rearrangeFlow(children []child, kept []bool, last int, added any) {
	for i := range children[:last] {
		if !kept[i] {
			p.patch(children[i].start, children[i+1].start, "")
		}
	}
	separator := ", "
	if start := children[last].start; spansLines(added) && opensLine(p.text, start) {
		separator = "," + p.lineEnd + string(p.text[startOfLine(p.text, start):start])
	}
	var text strings.Builder
	items, _ := added.([]any)
	for _, item := range items {
		text.WriteString(separator + p.inline(item))
	}
	fields, _ := added.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		text.WriteString(separator + p.inlineEntry(key, fields[key]))
	}
	if text.Len() > 0 || last < len(children)-1 {
		p.patch(children[last].value.end, children[len(children)-1].value.end, text.String())
	}
}

func (p *patcher) rearrangeBlock(children []child, kept []bool, last int, added any) {
	next := 0
	if !opensLine(p.text, children[0].start) {
		// The first child shares the line of a dash, so the one that follows takes its place there.
		for ; !kept[next]; next++ {
			end := children[next].value.end
			if bytes.Contains(p.text[startOfNextLine(p.text, end):children[next+1].start], []byte("#")) {
				p.patch(children[next].start, end, "")
				next++
				break
			}
			p.patch(children[next].start, children[next+1].start, "")
		}
	}
	for i := next; i < len(children); i++ {
		if !kept[i] {
			p.patch(startOfLine(p.text, children[i].start), startOfNextLine(p.text, children[i].value.end), "")
		}
	}
	if !spansLines(added) {
		return
	}
	anchor := children[last]
	indent := columnOf(p.text, anchor.start)
	lines := p.block(added, indent)
	if anchor.key != nil && anchor.value.end == len(p.text) && endsInBlockScalar(anchor.value) {
		// To most parsers, a line end after this scalar would become part of it.
		p.patch(anchor.start, anchor.start, lines[indent:]+lines[:indent])
		return
	}
	p.insertLines(anchor.value.end, lines)
}

func endsInBlockScalar(n *node) bool {
	if children := slices.Concat(n.entries, n.items); len(children) > 0 {
		return endsInBlockScalar(children[len(children)-1].value)
	}
	return n.isBlockScalar()
}
