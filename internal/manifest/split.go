package manifest

import (
	"bytes"
	"encoding/json"

	"github.com/preadmit/preadmit/internal/finding"
)

// document is one YAML document or JSON value that is not blank.
type document struct {
	stream *Stream
	// gap is what stands between the last document and this one's marker: blank documents, "..." lines.
	gap []byte
	// marker is the --- line that opens the document, if it has one.
	marker []byte
	text   []byte
	line   int
	isJSON bool
	// lineEnd is what new lines end in, and template is Helm's name for the source.
	lineEnd, template string

	// whole holds the text or, where items is set, the List with a placeholder for its items.
	whole *fragment
	items []*fragment
}

var versionDirective = []byte("%YAML ")

// splitter cuts a stream at the lines where kubectl does, and at "...".
type splitter struct {
	stream *Stream
	text   []byte
	// gapStart is where the last document ended; the open one has its marker at markerStart and its text at start.
	gapStart, markerStart, start int
	startLine                    int
	hasContent                   bool
}

func split(source Source) (*Stream, error) {
	text, original, err := source.decode()
	if err != nil {
		return nil, err
	}
	s := splitter{stream: &Stream{Name: source.Name, route: source.Route, encoding: original}, text: text}
	return s.stream, s.scan()
}

func (s *splitter) scan() error {
	s.open(0, 0, 1)
	offset, number := 0, 0
	for line := range bytes.Lines(s.text) {
		begin := offset
		offset += len(line)
		number++
		if first := line[0]; s.hasContent && first != '-' && first != '.' && first != byteOrderMark[0] {
			continue
		}
		// Files that were joined with cat bring their byte order marks along.
		line = bytes.TrimLeft(line, string(byteOrderMark))
		switch rest, isMarker := cutMarker(line); {
		case isMarker && isBlank(rest):
			s.close(begin)
			if line[0] == '-' {
				s.open(begin, offset, number+1)
			} else {
				s.open(offset, offset, number+1)
			}
		case isMarker && line[0] == '-':
			s.close(begin)
			s.open(begin, offset-len(rest), number)
			s.hasContent = true
		case bytes.HasPrefix(line, []byte("---")):
			const reason = "kubectl refuses a line that starts with --- and is not a separator; indent or correct it"
			return &InputError{finding.Position{File: s.stream.Name, Line: number}, reason}
		case !s.hasContent && bytes.HasPrefix(line, versionDirective):
			s.open(offset, offset, number+1)
		case !s.hasContent:
			s.hasContent = !isBlank(line)
		}
		if len(s.stream.documents) > MaxObjects {
			return &InputError{finding.Position{File: s.stream.Name}, errTooMany.Error()}
		}
	}
	s.close(len(s.text))
	s.stream.tail = s.text[s.gapStart:]
	return nil
}

func (s *splitter) open(markerStart, start, line int) {
	for bytes.HasPrefix(s.text[start:], byteOrderMark) {
		start += len(byteOrderMark)
	}
	s.markerStart, s.start, s.startLine = markerStart, start, line
	s.hasContent = false
}

func (s *splitter) close(end int) {
	if !s.hasContent {
		return
	}
	next := &document{
		stream: s.stream, gap: s.text[s.gapStart:s.markerStart], marker: s.text[s.markerStart:s.start],
		text: s.text[s.start:end], line: s.startLine,
	}
	next.lineEnd = lineEndOf(next.text)
	next.template = templateOf(next.text)
	s.gapStart = end
	values := splitJSON(next.text)
	if values == nil {
		s.stream.documents = append(s.stream.documents, next)
	}
	for _, value := range values {
		next.text = value
		next.isJSON = true
		s.stream.documents = append(s.stream.documents, next)
		next = &document{stream: s.stream, line: next.line + countLines(value), lineEnd: next.lineEnd}
	}
}

// cutMarker returns what follows a leading --- or ... that YAML or kubectl takes for a marker.
func cutMarker(line []byte) (rest []byte, isMarker bool) {
	if !bytes.HasPrefix(line, []byte("---")) && !bytes.HasPrefix(line, []byte("...")) {
		return nil, false
	}
	rest = line[3:]
	return rest, len(rest) == 0 || isSpace(rest[0]) || (rest[0] == '#' && line[0] == '-')
}

// isBlank reports whether a line holds nothing but a comment.
func isBlank(line []byte) bool {
	line = bytes.Trim(line, " \t\r\n")
	// To YAML these also end a comment.
	return len(line) == 0 || (line[0] == '#' && !bytes.ContainsAny(line, "\r\u0085\u2028\u2029"))
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\r' || b == '\n' }

// splitJSON cuts concatenated JSON objects apart, each with the white space after it.
// It returns nil unless the text opens with one. The last piece is whatever is left, valid or not.
func splitJSON(text []byte) [][]byte {
	if !bytes.HasPrefix(bytes.TrimLeft(text, " \t\r\n"), []byte("{")) {
		return nil
	}
	var values [][]byte
	for len(text) > 0 && len(values) <= MaxObjects {
		end := endOfJSON(text, 0)
		for end < len(text) && isSpace(text[end]) {
			end++
		}
		valid := json.Valid(text[:end])
		if len(values) == 0 && (!valid || (end < len(text) && text[end] != '{')) {
			return nil
		}
		if !valid {
			end = len(text)
		}
		values = append(values, text[:end])
		text = text[end:]
	}
	return values
}

// endOfJSON returns the offset after the bracket that closes the first one at or after start.
func endOfJSON(text []byte, start int) int {
	depth := 0
	for i := start; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = endOfQuoted(text, i) - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth <= 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

// endOfQuoted returns the offset after the quoted string that opens at start.
func endOfQuoted(text []byte, start int) int {
	quote := text[start]
	for i := start + 1; i < len(text); i++ {
		switch {
		case quote == '"' && text[i] == '\\', quote == '\'' && bytes.HasPrefix(text[i:], []byte("''")):
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return len(text)
}
