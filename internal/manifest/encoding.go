package manifest

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/preadmit/preadmit/internal/finding"
)

var byteOrderMark = []byte("\uFEFF")

// encoding is how a source's bytes differ from UTF-8 with LF or CRLF.
type encoding struct {
	// utf16 is nil for UTF-8.
	utf16 interface {
		binary.ByteOrder
		binary.AppendByteOrder
	}
	marked bool
	// carriageReturns says that lines end in CR alone.
	carriageReturns bool
}

// decodeText returns a source as UTF-8 with no byte order mark. With an error, the text is what was decoded so far.
func decodeText(source Source) ([]byte, encoding, error) {
	var was encoding
	text := source.Data
	switch {
	case bytes.HasPrefix(text, []byte{0xFF, 0xFE}):
		was.utf16 = binary.LittleEndian
	case bytes.HasPrefix(text, []byte{0xFE, 0xFF}):
		was.utf16 = binary.BigEndian
	}
	fault := func(offset int, reason string) error {
		return &InputError{finding.Position{File: source.Name, Line: 1 + countLines(text[:offset])}, reason}
	}
	if was.utf16 != nil {
		var whole bool
		if text, whole = fromUTF16(text, was.utf16); !whole {
			return text, was, fault(len(text), "the UTF-16 text is damaged or cut short")
		}
	}
	text, was.marked = bytes.CutPrefix(text, byteOrderMark)
	if offset := bytes.IndexByte(text, 0); offset >= 0 {
		return text, was, fault(offset, "this is binary data, not YAML or JSON in UTF-8 or in UTF-16 with a byte order mark")
	}
	if !utf8.Valid(text) {
		return text, was, fault(firstInvalid(text), "the text is not valid UTF-8; save the file as UTF-8")
	}
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0 {
		text, was.carriageReturns = bytes.ReplaceAll(text, []byte("\r"), []byte("\n")), true
	}
	return text, was, nil
}

// UTF8 returns the source's text for a search: as UTF-8, with no byte order mark.
// Of text that Open would refuse, it returns as much as can be decoded.
func (s Source) UTF8() []byte {
	text, _, _ := decodeText(s)
	return text
}

// fromUTF16 stops at damage, where the standard decoders would put U+FFFD into a value.
func fromUTF16(data []byte, order binary.ByteOrder) (text []byte, whole bool) {
	text = make([]byte, 0, len(data)/2)
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			if data = data[2:]; len(data) < 2 {
				return text, false
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(data))); r == utf8.RuneError {
				return text, false
			}
		}
		text = utf8.AppendRune(text, r)
	}
	return text, len(data) == 0
}

func firstInvalid(text []byte) int {
	offset := 0
	for {
		r, size := utf8.DecodeRune(text[offset:])
		if r == utf8.RuneError && size <= 1 {
			return offset
		}
		offset += size
	}
}

// restore undoes decodeText.
func (e encoding) restore(text []byte) []byte {
	if e.carriageReturns {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r"))
	}
	if e.marked {
		text = append(bytes.Clone(byteOrderMark), text...)
	}
	if e.utf16 == nil {
		return text
	}
	data := make([]byte, 0, 2*len(text))
	for _, unit := range utf16.Encode(bytes.Runes(text)) {
		data = e.utf16.AppendUint16(data, unit)
	}
	return data
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// lineEndOf returns the line end that text uses first.
func lineEndOf(text []byte) string {
	if i := bytes.IndexByte(text, '\n'); i > 0 && text[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}
