package schema

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
)

// anyKind stands among a text's kinds where only parsing can tell what it defines.
const anyKind = "*"

// overlap is how much two blocks of a file have in common.
const overlap = 256

// mayDefine reports whether a text that states these kinds may hold the CRD of kind.
func mayDefine(stated []string, kind string) bool {
	return slices.Contains(stated, anyKind) || slices.Contains(stated, kind)
}

// scan notes the kinds that a file states. Reading in small blocks is several times cheaper than
// loading the file, and a hundred times cheaper than parsing it.
func (f *file) scan(maxSize int64) error {
	reader, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	var block [32 << 10]byte
	if !f.describes.Empty() {
		// A catalog has thousands of large files. Only one that opens as a CRD is read on, whatever its name says.
		if n, _ := reader.ReadAt(block[:1<<10], 0); !bytes.Contains(block[:n], []byte(`"`+CRDKind.GroupVersion().String()+`"`)) {
			return nil
		}
	}
	for offset := int64(0); ; offset += int64(len(block) - overlap) {
		n, err := reader.ReadAt(block[:], offset)
		if (err != nil && !errors.Is(err, io.EOF)) || offset+int64(n) > maxSize || (offset == 0 && bytes.IndexByte(block[:n], 0) >= 0) {
			// Pipes, UTF-16 and faults are all left to the one reader that knows them.
			f.kinds = []string{anyKind}
			return f.open(maxSize)
		}
		if f.kinds = statedKinds(block[:n], f.kinds); err != nil {
			return nil
		}
	}
}

// statedKinds adds to kinds each word that is the value of a key called kind, in YAML or JSON.
func statedKinds(text []byte, kinds []string) []string {
	for {
		i := bytes.Index(text, []byte("kind"))
		if i < 0 {
			return kinds
		}
		text = text[i+len("kind"):]
		value, isKey := bytes.CutPrefix(bytes.TrimLeft(text, `"' `), []byte(":"))
		if !isKey {
			continue
		}
		// The search goes on from the value, since a text of comments could otherwise be passed again and again.
		ahead := len(value)
		value = startOfValue(value)
		text = value
		word := value[:len(value)-len(bytes.TrimLeftFunc(value, isKindRune))]
		// After a long comment, the next block may have the value without the key.
		isCutOff := len(value) == len(word) && ahead > overlap/2
		if isCutOff || (len(value) > 0 && bytes.IndexByte([]byte("&*!"), value[0]) >= 0) {
			word = []byte(anyKind)
		}
		if len(kinds) > 1000 {
			return []string{anyKind}
		}
		if !slices.Contains(kinds, string(word)) {
			kinds = append(kinds, string(word))
		}
	}
}

// startOfValue passes white space, comments, the header of a block scalar and an opening quote.
func startOfValue(text []byte) []byte {
	for {
		text = bytes.TrimLeft(text, " \t\r\n")
		if len(text) == 0 || bytes.IndexByte([]byte("#|>"), text[0]) < 0 {
			return bytes.TrimLeft(text, `"'`)
		}
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
}

func isKindRune(r rune) bool {
	return (r >= 'a' && r <= 'z') || (r >= 'A' && r <= 'Z') || (r >= '0' && r <= '9') || r == '-'
}
