package manifest

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/preadmit/preadmit/internal/finding"
)

var byteOrderMark = []byte(markUTF8)

// Text returns the source as UTF-8 with no byte order mark, and with LF if its lines end in CR alone.
// It reads UTF-8, and UTF-16 with a byte order mark. Other bytes give an *InputError that names their line.
// The text that comes with an error is only good for a search, such as for what kind of file this was meant to be.
func (s Source) Text() ([]byte, error) {
	text, _, err := s.decode()
	return text, err
}

// encoding is what it takes to write a text back in the form that it came in.
type encoding struct {
	// mark is the byte order mark, if there was one.
	mark string
	// endsLinesInCR says that lines end in CR alone.
	endsLinesInCR bool
}

const (
	markUTF8    = "\uFEFF"
	markUTF16LE = "\xFF\xFE"
	markUTF16BE = "\xFE\xFF"
)

func (s Source) decode() (text []byte, original encoding, err error) {
	for _, mark := range []string{markUTF8, markUTF16LE, markUTF16BE} {
		if bytes.HasPrefix(s.Data, []byte(mark)) {
			original.mark = mark
		}
	}
	text = s.Data
	// Without a mark, the decoder would only make a copy.
	if original.mark != "" {
		if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), s.Data); err != nil {
			return nil, original, s.errorAfter(nil, err.Error())
		}
		// The decoder puts U+FFFD in the place of damage, and does not report it.
		if again := original.encode(text); !bytes.Equal(again, s.Data) {
			intact, _ := Source{Data: s.Data[:commonPrefixLen(again, s.Data)/2*2]}.Text()
			return text, original, s.errorAfter(intact, "the UTF-16 text is damaged or cut short")
		}
	}
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
		original.endsLinesInCR = true
	}
	if before, _, found := bytes.Cut(text, []byte{0}); found {
		err = s.errorAfter(before, "this is binary data, not YAML or JSON in UTF-8 or in UTF-16 with a byte order mark")
		// Without this, a search would pass over a manifest in UTF-16 with no mark, and nobody would see the error.
		text = bytes.ToValidUTF8(bytes.ReplaceAll(text, []byte{0}, nil), nil)
	} else if !utf8.Valid(text) {
		err = s.errorAfter(validPrefix(text), "the text is not valid UTF-8; save the file as UTF-8")
	}
	return text, original, err
}

// errorAfter places an error on the last line of the text that was read before it.
func (s Source) errorAfter(before []byte, reason string) error {
	return &InputError{finding.Position{File: s.Name, Line: 1 + countLines(before)}, reason}
}

func validPrefix(text []byte) []byte {
	return text[:commonPrefixLen(text, bytes.ToValidUTF8(text, []byte{0}))]
}

func commonPrefixLen(a, b []byte) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// encode undoes [Source.decode].
func (e encoding) encode(text []byte) []byte {
	if e.endsLinesInCR {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r"))
	}
	switch e.mark {
	case markUTF8:
		return slices.Concat(byteOrderMark, text)
	case markUTF16LE, markUTF16BE:
		order := unicode.Endianness(e.mark == markUTF16LE)
		text, _ = unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().Bytes(text) // UTF-16 can hold any text.
		return slices.Concat([]byte(e.mark), text)
	}
	return text
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// lineEndOf returns the line end that text uses first.
func lineEndOf(text []byte) string {
	if i := bytes.IndexByte(text, '\n'); i > 0 && text[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}
