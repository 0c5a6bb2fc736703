package manifest

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/preadmit/preadmit/internal/finding"
)

// LostKey is an entry of a YAML map that a later one with the same key replaces.
type LostKey struct {
	Path Path
	// Line is the entry's own, and not that of the later one.
	Line int
}

// LostKeys reads YAML that is no manifest, such as values or a program's config, with any tags and any number of documents.
// It returns the entries that say something which their replacement does not. The error is an *InputError, and quotes no text.
func LostKeys(source Source) ([]LostKey, error) {
	if _, isPlain := skim(source.Data); isPlain || tooDense(source.Data) {
		return nil, nil
	}
	var lost []LostKey
	// Nodes keep their aliases, so nothing expands.
	for decoder := yaml.NewDecoder(bytes.NewReader(source.Data)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return lost, nil
		}
		if err != nil {
			line, reason := explainSyntax(err, source.Data)
			return nil, &InputError{finding.Position{File: source.Name, Line: max(line, 1)}, reason}
		}
		for _, root := range document.Content {
			lost = appendLostKeys(lost, root, nil)
		}
	}
}

func appendLostKeys(lost []LostKey, at *yaml.Node, path Path) []LostKey {
	if len(path) > MaxDepth {
		return lost
	}
	if at.Kind == yaml.SequenceNode {
		for i, item := range at.Content {
			lost = appendLostKeys(lost, item, append(path, Step{Index: i, IsIndex: true}))
		}
	}
	last := lastValues(at)
	for entry := range slices.Chunk(entriesOf(at), 2) {
		key, value := entry[0], entry[1]
		switch kept := last[key.Value]; {
		case kept == nil || key.Kind != yaml.ScalarNode:
		case kept == value:
			lost = appendLostKeys(lost, value, append(path, Step{Key: key.Value}))
		case !isKeptIn(value, kept):
			lost = append(lost, LostKey{path.Key(key.Value), key.Line})
		}
	}
	return lost
}

// entriesOf returns a map's keys and values in turn.
func entriesOf(at *yaml.Node) []*yaml.Node {
	if at.Kind != yaml.MappingNode {
		return nil
	}
	return at.Content
}

// lastValues leaves out the merge key, which may be repeated.
func lastValues(at *yaml.Node) map[string]*yaml.Node {
	if at.Kind != yaml.MappingNode {
		return nil
	}
	last := make(map[string]*yaml.Node, len(at.Content)/2)
	for entry := range slices.Chunk(at.Content, 2) {
		if entry[0].Kind == yaml.ScalarNode && entry[0].Tag != "!!merge" {
			last[entry[0].Value] = entry[1]
		}
	}
	return last
}

// isKeptIn reports whether the later value says all that the earlier one does.
func isKeptIn(earlier, later *yaml.Node) bool {
	isEmpty := earlier.Tag == "!!null" || (earlier.Value == "" && len(earlier.Content) == 0)
	switch {
	case isEmpty:
		return true
	case later == nil || earlier.Kind != later.Kind || earlier.Value != later.Value:
		return false
	case earlier.Kind == yaml.SequenceNode:
		return len(earlier.Content) <= len(later.Content) && slices.EqualFunc(earlier.Content, later.Content[:len(earlier.Content)], isKeptIn)
	}
	kept := lastValues(later)
	for key, value := range lastValues(earlier) {
		if !isKeptIn(value, kept[key]) {
			return false
		}
	}
	return true
}
