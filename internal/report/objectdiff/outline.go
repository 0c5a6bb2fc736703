package objectdiff

import (
	"slices"
	"strconv"
	"strings"
)

// node is a key or a list item. Nodes are read from the lines, since a masked text need not parse as YAML.
type node struct {
	parent *node
	indent int
	// key is "" for an item.
	key string
	// value is what follows on the same line, without quotes.
	value string
	// name is the value of an item's key "name".
	name string
}

// line is a line of an object, with the deepest node that it opens or continues.
type line struct {
	text string
	*node
	// isText marks a line inside a string of several lines.
	isText bool
}

// outline reads block YAML as manifest.Object.Showable writes it.
func outline(text []byte) (lines []line) {
	at := &node{indent: -1}
	for raw := range strings.Lines(string(text)) {
		raw = strings.TrimSuffix(raw, "\n")
		rest := strings.TrimLeft(raw, " ")
		indent := len(raw) - len(rest)
		isText := at.opensText() && (rest == "" || indent > at.indent)
		if !isText {
			at = at.next(rest, indent)
		}
		lines = append(lines, line{raw, at, isText})
	}
	return lines
}

func (n *node) opensText() bool { return n.value == "|" || n.value == "|-" }

// next returns the node of the line after n's.
func (n *node) next(rest string, indent int) *node {
	for strings.HasPrefix(rest, "- ") {
		// A dash stands in the column of its list's key.
		for n.indent > indent || (n.indent == indent && n.key == "") {
			n = n.parent
		}
		rest = rest[2:]
		n = &node{parent: n, indent: indent}
		indent += 2
	}
	key, value := cutKey(rest)
	if key == "" && n.key == "" {
		n.value = value
		return n
	}
	for n.indent >= indent {
		n = n.parent
	}
	if key == "name" && n.key == "" {
		n.name = value
	}
	return &node{parent: n, indent: indent, key: key, value: value}
}

func cutKey(text string) (key, value string) {
	end := strings.Index(text+" ", ": ")
	if quoted, err := strconv.QuotedPrefix(text); err == nil && text[0] == '"' {
		end = len(quoted)
	}
	if end <= 0 || end == len(text) {
		return "", unquote(text)
	}
	return unquote(text[:end]), unquote(strings.TrimPrefix(text[end+1:], " "))
}

func unquote(text string) string {
	if plain, err := strconv.Unquote(text); err == nil && text[0] == '"' && plain != "|" && plain != "|-" {
		return plain
	}
	return text
}

// steps returns the nodes from the top down to n.
func (n *node) steps() (all []*node) {
	for ; n.parent != nil; n = n.parent {
		all = append(all, n)
	}
	slices.Reverse(all)
	return all
}

// path returns the like of "spec.containers[web].args[]". label says what stands in an item's brackets.
func (n *node) path(label func(item *node) string) string {
	var path strings.Builder
	for _, step := range n.steps() {
		if step.key == "" {
			path.WriteString("[" + label(step) + "]")
		} else {
			path.WriteString("." + step.key)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

func byName(item *node) string { return item.name }

// field is the path with the names of the items.
func (n *node) field() string { return n.path(byName) }

// valueAt returns the value of the field, or "".
func valueAt(lines []line, field string) string {
	for _, l := range lines {
		if l.key != "" && strings.HasSuffix(field, l.key) && l.field() == field {
			return l.value
		}
	}
	return ""
}
