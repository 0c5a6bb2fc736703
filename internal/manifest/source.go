package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/preadmit/preadmit/internal/finding"
)

// DefaultMaxSize is the most bytes that one input may hold unless the user raises it.
const DefaultMaxSize = 256 << 20

// Source is the text of one file or of one renderer's output.
type Source struct {
	// Name is what positions call the text: a file's path, or "" for standard input.
	Name string
	Data []byte
	Route
}

// Route says where a text comes from and how it reaches the cluster, which decides what may be edited.
type Route struct {
	// IsAuthored says that the text is as its author typed it. A tool may have respelled any other, as kustomize prints 01234 as 668.
	IsAuthored bool
	// IsSentAsIs says that the cluster gets the text without preadmit's edits.
	IsSentAsIs bool
	// IsUnseen says that nobody is shown the text, so that a position in it need not name the line of a field.
	IsUnseen bool
}

// InputError is an error in the text that was read, as opposed to the call or the environment.
type InputError struct {
	Position finding.Position
	Reason   string
}

func (e *InputError) Error() string {
	if where := e.Position.String(); where != "" {
		return where + ": " + e.Reason
	}
	return e.Reason
}

// SetupError is an error in a file that sets up the run, such as a config or a schema. It is the caller's, not the input's.
type SetupError InputError

func (e *SetupError) Error() string { return (*InputError)(e).Error() }

// InSetup turns the [InputError] of such a file into a [SetupError], and returns any other error as it is.
func InSetup(err error) error {
	if input, isInput := errors.AsType[*InputError](err); isInput {
		return (*SetupError)(input)
	}
	return err
}

// ReadFile reads a file of at most limit bytes.
func ReadFile(path string, limit int64) (Source, error) {
	file, err := os.Open(path)
	if err != nil {
		return Source{}, err
	}
	defer func() { _ = file.Close() }()
	return Read(path, file, limit)
}

// Read reads r to its end, or fails with an *InputError once it has given more than limit bytes.
func Read(name string, r io.Reader, limit int64) (Source, error) {
	size := knownSize(r)
	if size > limit {
		return Source{}, TooLarge(name, limit)
	}
	// Blocks that are joined once need less memory than one buffer that keeps doubling.
	var blocks [][]byte
	total := int64(0)
	// A file of a known size takes one block, with a byte to spare for its end.
	first := size + 1
	if size <= 0 {
		first = 64 << 10
	}
	for next := first; ; next = min(next*2, 4<<20) {
		block := make([]byte, next)
		n, err := fill(r, block)
		blocks = append(blocks, block[:n])
		total += int64(n)
		switch {
		case total > limit:
			return Source{}, TooLarge(name, limit)
		case errors.Is(err, io.EOF):
			return Source{Name: name, Data: join(blocks)}, nil
		case err != nil:
			return Source{}, err
		}
	}
}

// fill differs from io.ReadFull in that a reader's own io.ErrUnexpectedEOF stays a failure.
func fill(r io.Reader, block []byte) (n int, err error) {
	for n < len(block) && err == nil {
		var more int
		more, err = r.Read(block[n:])
		n += more
	}
	return n, err
}

func join(blocks [][]byte) []byte {
	if len(blocks) == 1 {
		return blocks[0]
	}
	return bytes.Join(blocks, nil)
}

// TooLarge is the error for an input of more than limit bytes.
func TooLarge(name string, limit int64) error {
	size := resource.NewQuantity(limit, resource.BinarySI)
	return &InputError{finding.Position{File: name}, fmt.Sprintf("the input is larger than the limit of %s; --max-size raises it", size)}
}

// knownSize returns 0 unless r is a regular file, or bytes in memory.
func knownSize(r io.Reader) int64 {
	if inMemory, ok := r.(*bytes.Reader); ok {
		return int64(inMemory.Len())
	}
	if file, ok := r.(interface{ Stat() (fs.FileInfo, error) }); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return info.Size()
		}
	}
	return 0
}
