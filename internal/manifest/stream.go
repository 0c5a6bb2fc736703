package manifest

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/lib/parallel"
)

const resourceListKind = "ResourceList"

// Stream is one source, cut into documents.
type Stream struct {
	// Name is the source's name.
	Name string

	route     Route
	encoding  encoding
	documents []*document
	// tail is what follows the last document.
	tail []byte
	// expansion counts the bytes that aliases have added.
	expansion atomic.Int64
}

// Open cuts a source into documents without parsing its objects. Its errors are *InputError.
func Open(source Source) (*Stream, error) {
	stream, err := split(source)
	if err != nil {
		return nil, err
	}
	count := len(stream.documents)
	for _, d := range stream.documents {
		if count <= MaxObjects {
			d.cutIntoFragments()
			count += len(d.items)
		}
	}
	if count > MaxObjects {
		return nil, &InputError{finding.Position{File: source.Name}, errTooMany.Error()}
	}
	return stream, nil
}

// Load opens and parses a source.
func Load(ctx context.Context, source Source) (*Stream, error) {
	stream, err := Open(source)
	if err != nil {
		return nil, err
	}
	return stream, Parse(ctx, []*Stream{stream}, func(*Object) {})
}

// Parse decodes the streams in parallel and calls visit with each object as soon as it is read.
// visit must touch nothing but that object, which may be read again and replaced.
// The error is the first *InputError in the order of the input, or ctx's.
func Parse(ctx context.Context, streams []*Stream, visit func(*Object)) error {
	var fragments []*fragment
	for _, stream := range streams {
		fragments = append(fragments, stream.fragments()...)
	}
	for len(fragments) > 0 {
		failed, err := parseUntilFailure(ctx, fragments, visit)
		isItemFailure := failed >= 0 && fragments[failed].isItem
		if !isItemFailure || tooDense(fragments[failed].document.text) {
			return err
		}
		// The List may have been cut in the wrong place, or its items may share anchors.
		d := fragments[failed].document
		d.keepUncut()
		fragments = slices.DeleteFunc(fragments[failed:], func(f *fragment) bool { return f.document == d || f.visited })
		fragments = slices.Insert(fragments, 0, d.whole)
	}
	return nil
}

// parseUntilFailure returns the index and error of the first fragment that fails.
func parseUntilFailure(ctx context.Context, fragments []*fragment, visit func(*Object)) (int, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	failures := make([]error, len(fragments))
	// Two dense fragments at once could take more memory than all the rest.
	var oneLargeAtATime sync.Mutex
	_ = parallel.Each(running, len(fragments), func(i int) {
		if len(fragments[i].text) > MaxDensity {
			oneLargeAtATime.Lock()
			defer oneLargeAtATime.Unlock()
		}
		failures[i] = fragments[i].parseAndVisit(visit)
		if failures[i] != nil {
			stop()
		}
	})
	if failed := slices.IndexFunc(failures, func(err error) bool { return err != nil }); failed >= 0 {
		return failed, failures[failed]
	}
	return -1, context.Cause(ctx)
}

func (f *fragment) parseAndVisit(visit func(*Object)) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = f.faultAt(1, fmt.Sprintf("reading this document failed inside preadmit (%T)", cause))
		}
	}()
	f.objects = nil
	if err := f.parse(); err != nil {
		return err
	}
	for _, object := range f.objects {
		visit(object)
	}
	f.visited = true
	return nil
}

// contents returns the fragments that hold the document's objects.
func (d *document) contents() []*fragment {
	if d.items != nil {
		return d.items
	}
	return []*fragment{d.whole}
}

func (s *Stream) fragments() (all []*fragment) {
	for _, d := range s.documents {
		all = append(all, d.contents()...)
	}
	return all
}

// Mentions reports whether the stream's text holds the word anywhere.
func (s *Stream) Mentions(word string) bool {
	return s.HasDocument(func(text []byte) bool { return bytes.Contains(text, []byte(word)) })
}

// HasDocument reports whether the text of some document passes the test.
func (s *Stream) HasDocument(test func(text []byte) bool) bool {
	return slices.ContainsFunc(s.documents, func(d *document) bool { return test(d.text) })
}

// Objects returns the parsed objects in order, with Lists unwrapped.
func (s *Stream) Objects() []*Object {
	var objects []*Object
	for _, f := range s.fragments() {
		objects = append(objects, f.objects...)
	}
	return objects
}

// ResourceList returns the envelope of a KRM function's input, or nil if the stream is anything else.
// It may be called before [Parse] to read the functionConfig, but only the envelope that it returns
// afterwards may be edited. The envelope's items are not to be used.
func (s *Stream) ResourceList() *Object {
	if len(s.documents) != 1 {
		return nil
	}
	d := s.documents[0]
	list := d.whole.list
	if list == nil && !d.whole.visited && bytes.Contains(d.text, []byte(resourceListKind)) {
		if peek := (&fragment{document: d, text: d.text, line: d.line}); peek.parse() == nil {
			list = peek.list
		}
	}
	if list == nil || list.kind.Kind != resourceListKind || list.kind.Group != "config.kubernetes.io" {
		return nil
	}
	return list
}

// Candidates parses only the documents and items whose text passes the test, and returns their objects.
func (s *Stream) Candidates(test func(text []byte) bool) ([]*Object, error) {
	var objects []*Object
	for _, d := range s.documents {
		found, err := candidatesIn(d.contents(), test)
		if err != nil && d.items != nil {
			d.keepUncut()
			found, err = candidatesIn(d.contents(), test)
		}
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

func candidatesIn(fragments []*fragment, test func(text []byte) bool) ([]*Object, error) {
	var objects []*Object
	for _, f := range fragments {
		if !test(f.text) {
			continue
		}
		if !f.visited {
			if err := f.parseAndVisit(func(*Object) {}); err != nil {
				return nil, err
			}
		}
		objects = append(objects, f.objects...)
	}
	return objects, nil
}

// ReadMap parses a source that holds one map, with or without apiVersion and kind, such as a
// config file. A blank source gives an empty map.
func ReadMap(source Source) (*Object, error) {
	stream, err := split(source)
	if err != nil {
		return nil, err
	}
	if len(stream.documents) > 1 {
		second := finding.Position{File: source.Name, Line: stream.documents[1].line}
		return nil, &InputError{second, "a second document stands where only one may"}
	}
	d := append(stream.documents, &document{stream: stream})[0]
	d.keepUncut()
	if err := d.whole.decode(); err != nil {
		return nil, err
	}
	fields, isMap := d.whole.root.(map[string]any)
	if !isMap && d.whole.root != nil {
		return nil, d.whole.faultAt(firstContentLine(d.text), "this must be a map of keys and values")
	}
	if !isMap {
		fields = map[string]any{}
	}
	return d.whole.newObject(nil, fields, kindOf(fields, nil)), nil
}
