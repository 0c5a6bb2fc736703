package state

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// anyKind is listed among a text's kinds when only parsing can tell which it has.
const anyKind = "*"

// overlap is how many bytes two consecutive blocks of a file have in common.
const overlap = 256

// file is one file of an [index].
type file struct {
	path    string
	maxSize int64
	// isJSONSchema says that the file is named like a JSON Schema.
	isJSONSchema bool

	// kinds returns every word that follows a "kind:" in the file. Both functions do their work once.
	kinds  func() ([]string, error)
	stream func() (*manifest.Stream, error)
	// parsing protects the stream, which parses each document when it is first needed.
	parsing sync.Mutex
}

func newFile(path string, maxSize int64) *file {
	f := &file{path: path, maxSize: maxSize}
	f.kinds = sync.OnceValues(f.scan)
	f.stream = sync.OnceValues(func() (*manifest.Stream, error) {
		source, err := manifest.ReadFile(path, maxSize)
		if err != nil {
			return nil, err
		}
		return manifest.Open(source)
	})
	return f
}

func mayMention(kinds []string, kind string) bool {
	return slices.Contains(kinds, anyKind) || slices.Contains(kinds, kind)
}

func (f *file) mentioning(kind string) ([]*manifest.Object, error) {
	kinds, err := f.kinds()
	// The items of a typed List need not state their kind.
	hasTypedList := slices.Contains(kinds, kind+"List")
	if err != nil || (!hasTypedList && !mayMention(kinds, kind)) {
		return nil, err
	}
	stream, err := f.stream()
	if err != nil {
		return nil, err
	}
	f.parsing.Lock()
	defer f.parsing.Unlock()
	return stream.Candidates(func(text []byte) bool { return hasTypedList || mayMention(statedKinds(text, nil), kind) })
}

// scan reads the file in small blocks, which is several times cheaper than loading it and a hundred times cheaper than parsing it.
func (f *file) scan() (kinds []string, err error) {
	reader, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	var block [32 << 10]byte
	if f.isJSONSchema {
		// A catalog has thousands of large files. Read on only if this one starts like a CRD, in spite of its name.
		n, _ := reader.ReadAt(block[:1<<10], 0)
		if !bytes.Contains(block[:n], []byte(`"`+schema.CRDKind.GroupVersion().String()+`"`)) {
			return nil, nil
		}
	}
	for offset := int64(0); ; offset += int64(len(block) - overlap) {
		n, err := reader.ReadAt(block[:], offset)
		isLast := errors.Is(err, io.EOF)
		kinds = statedKinds(block[:n], kinds)
		isUnreadable := (err != nil && !isLast) || offset+int64(n) > f.maxSize
		if isUnreadable || (offset == 0 && len(kinds) == 0 && !isPlainText(block[:n])) {
			// The manifest reader handles pipes and UTF-16, and words the errors.
			_, err := f.stream()
			return []string{anyKind}, err
		}
		if isLast {
			return kinds, nil
		}
	}
}

// isPlainText reports whether decoding leaves the bytes as they are.
func isPlainText(data []byte) bool {
	text, err := manifest.Source{Data: data}.Text()
	return err == nil && bytes.Equal(text, data)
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
		// Go on from the value and not from the key, or a file full of comments would take quadratic time.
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

// startOfValue skips white space, comments, the header of a block scalar and an opening quote.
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
