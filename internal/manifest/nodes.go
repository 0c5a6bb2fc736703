package manifest

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

type nodeKind uint8

const (
	scalarNode nodeKind = iota
	mappingNode
	sequenceNode
	aliasNode
)

// node is a value's place in the text. The YAML parser gives only where a value starts.
type node struct {
	kind         nodeKind
	style        yaml.Style
	line, column int
	// start and end are byte offsets. They take in the anchor and the tag.
	start, end int
	anchored   bool
	// text is a scalar without its quotes.
	text    string
	target  *node
	entries []child
	items   []child
	// byName gives the last entry with each key, and merges the entries that are merge keys.
	byName map[string]int
	merges []int
}

// child is an entry of a mapping or an item of a sequence.
type child struct {
	key, value *node
	// name is the key as kubectl reads it.
	name string
	// start is the offset of the key or dash, and slot the one after the colon or dash.
	start, slot int
	isMerge     bool
	// overridden says that a later entry has the same key.
	overridden bool
}

func (n *node) isFlow() bool { return n.style&yaml.FlowStyle != 0 }

func (n *node) isBlockCollection() bool {
	return (n.kind == mappingNode || n.kind == sequenceNode) && !n.isFlow()
}

func (n *node) isBlockScalar() bool { return n.style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

func (n *node) resolved() *node {
	if n.kind == aliasNode {
		return n.target
	}
	return n
}

// mergeSources returns what a merge key brings in, the winner first.
func (c child) mergeSources() []*node {
	if !c.isMerge {
		return nil
	}
	if c.value.kind != sequenceNode {
		return []*node{c.value}
	}
	sources := make([]*node, len(c.value.items))
	for i, item := range c.value.items {
		sources[i] = item.value
	}
	return sources
}

// parseNodes returns nil where the two YAML parsers disagree on the text.
func parseNodes(text []byte, isJSON bool) (root *node) {
	defer func() {
		if recover() != nil {
			root = nil
		}
	}()
	readable := text
	if isJSON {
		readable = maskJSON(text)
	}
	var parsed yaml.Node
	if yaml.Unmarshal(readable, &parsed) != nil || len(parsed.Content) != 1 {
		return nil
	}
	m := measurer{text: text, isJSON: isJSON, line: 1, column: 1, anchors: map[*yaml.Node]*node{}}
	return m.measure(parsed.Content[0], -1)
}

// maskJSON hides, at the same offsets, what JSON allows and YAML does not.
func maskJSON(text []byte) []byte {
	masked := bytes.ReplaceAll(text, []byte("\t"), []byte(" "))
	for i := 0; i+1 < len(masked); i++ {
		if masked[i] == '\\' {
			i++
			masked[i] = '\\'
		}
	}
	return masked
}

// measurer finds the extent of nodes. It moves forwards through the text, as the nodes do.
type measurer struct {
	text                 []byte
	isJSON               bool
	offset, line, column int
	anchors              map[*yaml.Node]*node
}

// measure takes the column of the enclosing block's keys or dashes.
func (m *measurer) measure(parsed *yaml.Node, indent int) *node {
	n := &node{style: parsed.Style, line: parsed.Line, column: parsed.Column, anchored: parsed.Anchor != ""}
	n.start = m.seek(parsed.Line, parsed.Column)
	if n.anchored {
		m.anchors[parsed] = n
	}
	content, afterProperties := n.start, n.start
	if parsed.Kind != yaml.MappingNode || n.isFlow() {
		content, afterProperties = skipProperties(m.text, n.start)
	}
	switch parsed.Kind {
	case yaml.AliasNode:
		n.kind = aliasNode
		n.target = m.anchors[parsed.Alias]
		n.end = n.start + 1 + len(parsed.Value)
	case yaml.MappingNode:
		n.kind = mappingNode
		n.end = content + 1
		m.measureEntries(n, parsed.Content)
	case yaml.SequenceNode:
		n.kind = sequenceNode
		n.end = content
		m.measureItems(n, parsed.Content)
	default:
		n.text = parsed.Value
		n.end = max(afterProperties, endOfScalar(m.text, content, parsed, indent))
	}
	if n.isFlow() && (m.text[content] == '{' || n.kind == sequenceNode) {
		n.end = skipFiller(m.text, n.end, ",:") + 1
	}
	return n
}

func (m *measurer) measureEntries(n *node, content []*yaml.Node) {
	n.byName = make(map[string]int, len(content)/2)
	n.entries = make([]child, 0, len(content)/2)
	for pair := range slices.Chunk(content, 2) {
		entry := child{key: m.measure(pair[0], 0)}
		entry.start, entry.slot = entry.key.start, skipFiller(m.text, entry.key.end, "")+1
		entry.value = m.measure(pair[1], entry.key.column-1)
		entry.isMerge = pair[0].Value == "<<" && pair[0].Tag == "!!merge"
		entry.name = m.keyName(entry.key.resolved())
		if entry.isMerge {
			n.merges = append(n.merges, len(n.entries))
		} else {
			if earlier, repeated := n.byName[entry.name]; repeated {
				n.entries[earlier].overridden = true
			}
			n.byName[entry.name] = len(n.entries)
		}
		n.entries = append(n.entries, entry)
		n.end = entry.value.end
	}
}

func (m *measurer) keyName(key *node) string {
	if m.isJSON && strings.Contains(key.text, `\`) {
		var name string
		_ = json.Unmarshal(m.text[key.start:key.end], &name)
		return name
	}
	if key.style == 0 && mayBeTyped(key.text) {
		if name, valid := keyText(plainValue(key.text)); valid {
			return name
		}
	}
	return key.text
}

func (m *measurer) measureItems(n *node, content []*yaml.Node) {
	if n.isFlow() {
		n.end++
	}
	for _, parsed := range content {
		var item child
		if n.isFlow() {
			item.value = m.measure(parsed, 0)
			item.start, item.slot = item.value.start, item.value.start
		} else {
			item.start = skipFiller(m.text, n.end, "")
			item.slot = item.start + 1
			item.value = m.measure(parsed, columnOf(m.text, item.start))
		}
		n.items = append(n.items, item)
		n.end = item.value.end
	}
}

// seek returns the offset of a line and column, which the parser counts in characters.
func (m *measurer) seek(line, column int) int {
	if line < m.line || (line == m.line && column < m.column) {
		m.offset, m.line, m.column = 0, 1, 1
	}
	for m.offset < len(m.text) && (m.line < line || (m.line == line && m.column < column)) {
		r, size := rune(m.text[m.offset]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(m.text[m.offset:])
		}
		m.offset += size
		m.column++
		isLoneCR := r == '\r' && !bytes.HasPrefix(m.text[m.offset:], []byte("\n"))
		if r == '\n' || isLoneCR || r == '\u0085' || r == '\u2028' || r == '\u2029' {
			m.line, m.column = m.line+1, 1
		}
	}
	return m.offset
}
