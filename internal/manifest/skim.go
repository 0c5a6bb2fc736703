package manifest

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"
)

// skimmer reads the plain block layout that renderers write, several times faster than the parser.
// It follows indentation and reads only scalars that can mean one thing. It hands every other
// entry to the parser, and gives up on the whole text at the first doubt. FuzzSkim holds it to the
// parser's results, and edited text is always confirmed by the parser itself.
type skimmer struct {
	text []byte
	// The current line's unread content runs from start to end, and begins in column indent.
	// indent is -1 after the last line.
	start, end, indent int
	doubts             bool
}

func skim(text []byte) (value any, sure bool) {
	if !isOrdinary(text) {
		return nil, false
	}
	s := skimmer{text: text, end: -1}
	s.nextLine()
	if s.indent < 0 {
		return nil, false
	}
	value = s.collection(0)
	return value, !s.doubts && s.indent < 0
}

// isOrdinary is false for tabs, CR, control characters, and the other characters that YAML treats specially.
func isOrdinary(text []byte) bool {
	for i, b := range text {
		if isPrintable[b] {
			continue
		}
		if r, _ := utf8.DecodeRune(text[i:]); utf8.RuneStart(b) && needsEscape(r) {
			return false
		}
	}
	return true
}

// isPrintable is a table, since every byte of the input is looked up.
var isPrintable = func() (table [256]bool) {
	for b := ' '; b <= '~'; b++ {
		table[b] = true
	}
	table['\n'] = true
	return table
}()

// nextLine moves to the next line that is neither blank nor a comment.
func (s *skimmer) nextLine() {
	for begin := s.end + 1; begin < len(s.text); begin = s.end + 1 {
		s.start, s.end = s.lineAt(begin)
		s.indent = s.start - begin
		if s.start < s.end && s.text[s.start] != '#' {
			return
		}
	}
	s.start, s.end, s.indent = len(s.text), len(s.text), -1
}

// lineAt returns where the line that begins at an offset has its first non-space, and where it ends.
func (s *skimmer) lineAt(begin int) (content, end int) {
	for content = begin; content < len(s.text) && s.text[content] == ' '; {
		content++
	}
	if i := bytes.IndexByte(s.text[content:], '\n'); i >= 0 {
		return content, content + i
	}
	return content, len(s.text)
}

func (s *skimmer) rest() []byte { return s.text[s.start:s.end] }

// advance passes n bytes of the line and the spaces after them.
func (s *skimmer) advance(n int) {
	for n < len(s.rest()) && s.rest()[n] == ' ' {
		n++
	}
	s.start += n
	s.indent += n
}

func (s *skimmer) atDash() bool {
	rest := s.rest()
	return len(rest) > 0 && rest[0] == '-' && (len(rest) == 1 || rest[1] == ' ')
}

func (s *skimmer) collection(depth int) any {
	const deepest = 100
	column := s.indent
	s.doubts = s.doubts || depth > deepest
	if s.atDash() {
		var items []any
		for !s.doubts && s.indent == column && s.atDash() {
			items = append(items, s.value(1, true, depth))
		}
		return items
	}
	fields := map[string]any{}
	for !s.doubts && s.indent == column {
		key, length := simpleKey(s.rest())
		count := len(fields)
		if length > 0 {
			fields[key] = s.value(length, false, depth)
		}
		s.doubts = s.doubts || len(fields) == count
	}
	return fields
}

// value reads what follows a key or a dash of that length, which opens the current line's content.
func (s *skimmer) value(length int, isItem bool, depth int) any {
	begin, column := s.start, s.indent
	s.advance(length)
	rest := s.rest()
	if len(rest) == 0 || rest[0] == '#' {
		s.nextLine()
		if s.indent > column || (s.indent == column && !isItem && s.atDash()) {
			return s.collection(depth + 1)
		}
		return nil
	}
	if isItem {
		if _, keyLength := simpleKey(rest); keyLength > 0 {
			return s.collection(depth + 1)
		}
	}
	value, simple := simpleScalar(rest)
	if string(rest) == "|" || string(rest) == "|-" {
		value, simple = s.literal(column, len(rest) == 1)
	} else if simple && isLetter(rest[0]) {
		value = s.folded(value, column)
	}
	s.nextLine()
	if simple && s.indent <= column {
		return value
	}
	for s.indent > column {
		s.nextLine()
	}
	return s.parseEntry(append(bytes.Repeat([]byte(" "), column), s.text[begin:s.start-max(s.indent, 0)]...), depth)
}

// parseEntry returns the value of a map or list that has one entry.
func (s *skimmer) parseEntry(text []byte, depth int) any {
	// The parser's own limits cannot see aliases add up over many entries.
	s.doubts = mayHaveAliases(text)
	if s.doubts {
		return nil
	}
	raw, err := parseYAML(text, true)
	if err == nil {
		raw, err = new(decoded).convert(raw, depth)
	}
	entries := append(Field{Value: raw}.Entries(), Field{Value: raw}.Items()...)
	s.doubts = err != nil || len(entries) != 1
	if s.doubts {
		return nil
	}
	return entries[0].Value
}

// literal reads the lines of a block scalar below the current one, and makes the last of them current.
func (s *skimmer) literal(column int, endsLine bool) (value string, simple bool) {
	first := min(s.end+1, len(s.text))
	content, end := s.lineAt(first)
	indent := content - first
	if content == end || indent <= column {
		return "", false
	}
	size := 0
	for begin := first; begin < len(s.text); begin = end + 1 {
		content, end = s.lineAt(begin)
		if content < end && content-begin < indent {
			break
		}
		s.end = end
		size += max(end-begin-indent, 0) + 1
	}
	var lines strings.Builder
	lines.Grow(size)
	for line := range bytes.SplitSeq(s.text[first:s.end], []byte("\n")) {
		lines.Write(line[min(indent, len(line)):])
		lines.WriteByte('\n')
	}
	length := len(strings.TrimRight(lines.String(), "\n"))
	if endsLine {
		length++
	}
	return lines.String()[:length], true
}

// folded joins a plain scalar with the lines that go on with it, and makes the last of them current.
// It stops at a line that may mean anything else, which then leaves the entry to the parser.
func (s *skimmer) folded(first any, column int) any {
	var text []byte
	for s.end < len(s.text) {
		content, end := s.lineAt(s.end + 1)
		line := s.text[content:end]
		if len(line) == 0 || content-(s.end+1) <= column || line[0] == '#' || !isPlainText(line) {
			break
		}
		if text == nil {
			text = append(text, s.rest()...)
		}
		text = append(append(text, ' '), line...)
		s.end = end
	}
	if text == nil {
		return first
	}
	return string(text)
}

// isPlainText is false for a line of a plain scalar that has a key, a comment or a space at its end.
func isPlainText(line []byte) bool {
	last := line[len(line)-1]
	return last != ':' && last != ' ' && !bytes.Contains(line, []byte(": ")) && !bytes.Contains(line, []byte(" #"))
}

// simpleKey returns a key that is surely a string, and its length with the colon; 0 for anything else.
func simpleKey(line []byte) (key string, length int) {
	const longest = 250
	for i, b := range line[:min(len(line), longest)] {
		if b == ':' && i > 0 && (i+1 == len(line) || line[i+1] == ' ') {
			key = string(line[:i])
			if mayBeTyped(key) {
				break
			}
			return key, i + 1
		}
		if !isWordByte(b) && (i == 0 || (b != '-' && b != '.')) {
			break
		}
	}
	return "", 0
}

func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }

func isWordByte(b byte) bool { return isLetter(b) || (b >= '0' && b <= '9') || b == '_' || b == '/' }

// simpleScalar reads the rest of a line, unless it has escapes, a comment or more than one reading.
func simpleScalar(line []byte) (value any, simple bool) {
	first, last := line[0], line[len(line)-1]
	switch {
	case first == '"' || first == '\'':
		inside := line[1:max(len(line)-1, 1)]
		isClosed := len(line) > 1 && last == first
		return string(inside), isClosed && bytes.IndexByte(inside, first) < 0 && bytes.IndexByte(inside, '\\') < 0
	case string(line) == "{}":
		return map[string]any{}, true
	case string(line) == "[]":
		return []any{}, true
	case string(line) == "true" || string(line) == "false":
		return first == 't', true
	case !isWordByte(first) && strings.IndexByte("^($", first) < 0 && !bytes.HasPrefix(line, []byte("--")), !isPlainText(line):
		return nil, false
	}
	text := string(line)
	if !mayBeTyped(text) {
		return text, true
	}
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil && (first != '0' || len(text) == 1)
}

// Skim returns the value of one YAML document, if its layout is plain enough for the fast reader.
func Skim(text []byte) (root Field, isPlain bool) {
	value, isPlain := skim(text)
	return Field{Value: value, Exists: isPlain}, isPlain
}
