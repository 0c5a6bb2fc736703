package manifest

import (
	"bufio"
	"bytes"
	"io"
	"slices"
)

// Text is output in pieces, most of which are the input's own bytes.
type Text [][]byte

// WriteTo writes the pieces in large blocks.
func (t Text) WriteTo(w io.Writer) (int64, error) {
	blocks := bufio.NewWriterSize(w, 64<<10)
	total := 0
	for _, piece := range t {
		n, _ := blocks.Write(piece) // Flush returns the error.
		total += n
	}
	err := blocks.Flush()
	return int64(total - blocks.Buffered()), err
}

// Bytes returns the pieces joined.
func (t Text) Bytes() []byte { return bytes.Join(t, nil) }

func (t *Text) add(pieces ...[]byte) {
	for _, piece := range pieces {
		if len(piece) > 0 {
			*t = append(*t, piece)
		}
	}
}

func (t *Text) endLine(lineEnd string) {
	if n := len(*t); n > 0 && !bytes.HasSuffix((*t)[n-1], []byte("\n")) {
		t.add([]byte(lineEnd))
	}
}

// Join returns the edited streams as one UTF-8 stream. It ends the editing of their objects.
func Join(streams []*Stream) (Text, error) {
	var w streamWriter
	w.joins = len(streams) > 1
	if len(streams) == 1 && streams[0].encoding.mark == markUTF8 {
		w.text.add(byteOrderMark)
	}
	for _, stream := range streams {
		if err := w.writeStream(stream); err != nil {
			return nil, err
		}
	}
	return w.text, nil
}

// File returns the edited stream in the encoding that it came in. It ends the editing of its objects.
func (s *Stream) File() ([]byte, error) {
	var w streamWriter
	err := w.writeStream(s)
	return s.encoding.encode(w.text.Bytes()), err
}

type streamWriter struct {
	text Text
	// joins says that several sources become one stream, which must then be YAML throughout.
	joins       bool
	hasContent  bool
	justDropped bool
	// endsInOtherFile says that the text so far ends with a document of an earlier source.
	endsInOtherFile bool
}

func (w *streamWriter) writeStream(s *Stream) error {
	if w.joins {
		w.text.endLine("\n")
		w.endsInOtherFile = w.hasContent
	}
	// kubectl reads concatenated JSON only from a stream that is nothing else.
	onlyJSON := !w.joins && len(s.tail) == 0 && !slices.ContainsFunc(s.documents, func(d *document) bool {
		return !d.isJSON || len(d.gap)+len(d.marker) > 0
	})
	for _, d := range s.documents {
		body, err := d.body()
		if err != nil {
			return err
		}
		w.writeGap(d.gap)
		if body == nil {
			w.justDropped = true
			continue
		}
		if d.isJSON && w.joins {
			value, _ := decodeJSON(body.Bytes())
			body = Text{YAML(value.value)}
		}
		w.writeMarker(d, onlyJSON)
		w.text.add(body...)
		w.hasContent = true
		w.endsInOtherFile = false
	}
	w.writeGap(s.tail)
	return nil
}

// writeGap leaves out the end markers of a dropped document, which kubectl refuses on their own.
func (w *streamWriter) writeGap(gap []byte) {
	if w.endsInOtherFile && len(readable(gap)) > 0 {
		// An indented comment or a blank line would become part of a block scalar that ends the earlier file.
		if isSpace(readable(gap)[0]) {
			w.text.add([]byte("---\n"))
		}
		w.endsInOtherFile = false
	}
	if !w.justDropped {
		w.text.add(readable(gap))
		return
	}
	w.justDropped = false
	var kept []byte
	for line := range bytes.Lines(readable(gap)) {
		if !bytes.HasPrefix(line, []byte("...")) {
			kept = append(kept, line...)
		}
	}
	w.text.add(kept)
}

// readable repairs a marker, or the text between documents, so that kubectl can read it. It removes
// version directives and stray byte order marks, and puts a space between a marker and its comment.
func readable(filler []byte) []byte {
	const touching = "---#"
	if !bytes.Contains(filler, byteOrderMark) && !bytes.Contains(filler, versionDirective) && !bytes.Contains(filler, []byte(touching)) {
		return filler
	}
	var mended []byte
	for line := range bytes.Lines(bytes.ReplaceAll(filler, byteOrderMark, nil)) {
		if comment, touches := bytes.CutPrefix(line, []byte(touching)); touches {
			mended = append(append(mended, "--- #"...), comment...)
		} else if !bytes.HasPrefix(line, versionDirective) {
			mended = append(mended, line...)
		}
	}
	return mended
}

// writeMarker opens a document so that kubectl sees it: kubectl cuts only at a line that is
// nothing but ---, and silently ignores a second document in what it has cut.
func (w *streamWriter) writeMarker(d *document, onlyJSON bool) {
	marker := readable(d.marker)
	if len(marker) == 0 && (!w.hasContent || onlyJSON) {
		return
	}
	if w.hasContent {
		w.text.endLine(d.lineEnd)
	}
	if len(marker) == 0 {
		marker = []byte("---")
	}
	w.text.add(marker)
	w.text.endLine(d.lineEnd)
}

// body returns the document's edited text, or nil if its object was dropped.
func (d *document) body() (Text, error) {
	for _, f := range append(slices.Clip(d.items), d.whole) {
		f.write()
		if f.failure != nil {
			return nil, f.failure
		}
	}
	if d.whole.dropped() {
		return nil, nil
	}
	if d.items == nil {
		return Text{d.whole.result()}, nil
	}
	head, tail, found := bytes.Cut(d.whole.result(), []byte(placeholder))
	if !found {
		return nil, &InputError{d.whole.position(nil), "the List cannot be written with its items"}
	}
	if !d.isJSON {
		head, tail = head[:startOfLine(head, len(head))], tail[startOfNextLine(tail, 0):]
	}
	var items Text
	for _, item := range d.items {
		switch {
		case item.dropped():
		case len(items) == 0:
			items.add(d.items[0].gap, item.result())
		default:
			items.add(item.gap, item.result())
		}
	}
	if !d.isJSON && len(items) == 0 {
		items.add([]byte("  []" + d.lineEnd))
	}
	if !d.isJSON && len(tail) > 0 {
		items.endLine(d.lineEnd)
	}
	return slices.Concat(Text{head}, items, Text{tail}), nil
}
