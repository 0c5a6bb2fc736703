package manifest

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// placeholder stands for the items in the text of a List that was cut up.
const placeholder = `"preadmit:items"`

// cut is a List's text in pieces. Each item has the text that parts it from the one before.
type cut struct {
	head, tail []byte
	// indent is the column of a YAML list's dashes.
	indent int
	gaps   [][]byte
	items  [][]byte
}

// cutIntoFragments gives each item of a List a fragment of its own, so that a List is handled in parallel
// and in little memory. The cuts are guesses from the layout. A wrong one leaves a piece that does
// not parse, and then the document is read in one piece.
func (d *document) cutIntoFragments() {
	d.keepUncut()
	var pieces cut
	if d.isJSON {
		pieces = cutJSONList(d.text)
	} else {
		pieces = cutYAMLList(d.text)
	}
	if len(pieces.items) == 0 || bytes.Contains(pieces.head, []byte(placeholder)) || bytes.Contains(pieces.tail, []byte(placeholder)) {
		return
	}
	envelope := &fragment{document: d, line: d.line, text: slices.Concat(pieces.head, d.standIn(pieces.indent), pieces.tail)}
	if envelope.decode() != nil || envelope.repeatsKeys {
		return
	}
	list, _ := envelope.root.(map[string]any)
	if !isList(list) || kindOf(list, nil).Version == "" || !reflect.DeepEqual(list["items"], []any{strings.Trim(placeholder, `"`)}) {
		return
	}
	envelope.list = envelope.newObject(nil, list, kindOf(list, nil))
	envelope.itemsAt = len(pieces.head)
	envelope.itemLines = countLines(d.text) - countLines(envelope.text)
	d.whole = envelope
	line := d.line + countLines(pieces.head)
	for i, text := range pieces.items {
		line += countLines(pieces.gaps[i])
		d.items = append(d.items, &fragment{document: d, gap: pieces.gaps[i], text: text, line: line, isItem: true})
		line += countLines(text)
	}
}

func (d *document) keepUncut() {
	d.whole = &fragment{document: d, text: d.text, line: d.line}
	d.items = nil
}

func (d *document) standIn(indent int) []byte {
	if d.isJSON {
		return []byte(placeholder)
	}
	return []byte(strings.Repeat(" ", indent) + "- " + placeholder + d.lineEnd)
}

func isList(value map[string]any) bool {
	kind, _ := value["kind"].(string)
	items, hasItems := value["items"]
	_, isArray := items.([]any)
	isEmpty := items == nil && (hasItems || kind == "List" || kind == resourceListKind)
	return strings.HasSuffix(kind, "List") && (isArray || isEmpty)
}

// isEnvelope is true of the kinds that are nothing but lists. Any other whose name ends in List may be a custom resource.
func isEnvelope(kind schema.GroupVersionKind) bool {
	return (kind.Group == "" && kind.Kind == "List") || (kind.Group == "config.kubernetes.io" && kind.Kind == resourceListKind)
}

func cutYAMLList(text []byte) cut {
	start := startOfItems(text)
	if start < 0 {
		return cut{}
	}
	pieces := cut{head: text[:start], indent: -1}
	// boundary is where the next piece would begin: comments above a dash belong to its item.
	offset, boundary := start, start
	var insideItem []byte
	for line := range bytes.Lines(text[start:]) {
		offset += len(line)
		// Most lines lie inside an item, and this loop runs on one core.
		if pieces.indent >= 0 && bytes.HasPrefix(line, insideItem) {
			boundary = offset
			continue
		}
		content := bytes.TrimLeft(line, " ")
		indent := len(line) - len(content)
		if isBlank(content) {
			if boundary == offset-len(line) && !bytes.Contains(content, []byte("#")) {
				boundary = offset
			}
			continue
		}
		isDash := content[0] == '-' && (len(content) == 1 || isSpace(content[1]))
		switch {
		case isDash && pieces.indent < 0:
			pieces.indent = indent
			insideItem = bytes.Repeat([]byte(" "), indent+1)
		case isDash && indent == pieces.indent:
			pieces.items = append(pieces.items, text[start:boundary])
			start = boundary
		case pieces.indent < 0:
			return cut{}
		case indent == 0:
			return pieces.ended(text, start, boundary)
		case indent <= pieces.indent:
			return cut{}
		}
		boundary = offset
		if len(pieces.items) > MaxObjects {
			break
		}
	}
	return pieces.ended(text, start, boundary)
}

func (c cut) ended(text []byte, start, end int) cut {
	c.items = append(c.items, text[start:end])
	c.tail = text[end:]
	c.gaps = make([][]byte, len(c.items))
	// An alias in the tail could mean an anchor in an item, and the head could end inside a string.
	for _, part := range [][]byte{c.head, c.tail} {
		if c.indent < 0 || tooDense(part) || expandsTaggedValues(part) {
			return cut{}
		}
		if _, err := parseYAML(part, false); err != nil {
			return cut{}
		}
	}
	return c
}

// startOfItems returns the offset of the line after an "items:" at the margin, or -1.
func startOfItems(text []byte) int {
	const key = "items:"
	offset := 0
	if !bytes.HasPrefix(text, []byte(key)) {
		// A search that starts with a line end is slow, and few texts name such a kind at all.
		if bytes.Contains(text, []byte("List")) {
			offset = bytes.Index(text, []byte("\n"+key)) + 1
		}
		if offset == 0 {
			return -1
		}
	}
	rest, _, ended := bytes.Cut(text[offset+len(key):], []byte("\n"))
	if !ended || !isBlank(rest) {
		return -1
	}
	return offset + len(key) + len(rest) + 1
}

func cutJSONList(text []byte) cut {
	start := startOfJSONItems(text)
	if start < 0 {
		return cut{}
	}
	pieces := cut{head: text[:start]}
	for {
		rest := bytes.TrimLeft(text[start:], ", \t\r\n")
		if bytes.HasPrefix(rest, []byte("]")) || len(pieces.items) > MaxObjects {
			pieces.tail = text[start:]
			return pieces
		}
		if !bytes.HasPrefix(rest, []byte("{")) {
			return cut{}
		}
		begin := len(text) - len(rest)
		end := endOfJSON(text, begin)
		pieces.gaps = append(pieces.gaps, text[start:begin])
		pieces.items = append(pieces.items, text[begin:end])
		start = end
	}
}

// startOfJSONItems returns the offset after the bracket that opens the top-level items, or -1.
func startOfJSONItems(text []byte) int {
	for i := bytes.IndexByte(text, '{') + 1; i < len(text); i++ {
		switch text[i] {
		case '{', '[':
			i = endOfJSON(text, i) - 1
		case '"':
			end := endOfQuoted(text, i)
			if rest := bytes.TrimLeft(text[end:], ": \t\r\n"); string(text[i:end]) == `"items"` && bytes.HasPrefix(rest, []byte("[")) {
				return len(text) - len(rest) + 1
			}
			i = end - 1
		}
	}
	return -1
}
