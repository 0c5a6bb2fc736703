package manifest

import (
	"bytes"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
)

// Position returns where the user wrote the value at path, or the nearest value above it.
func (o *Object) Position(path Path) finding.Position {
	if f := o.fragment; (len(path) == 0 || o.Route().IsUnseen) && f.holdsOnly(o) {
		position := f.position(nil)
		position.Line += firstContentLine(f.text) - 1
		return position
	}
	nearest, _ := o.locate(path)
	return o.fragment.position(nearest)
}

// Typed returns the number or boolean at path as the user spelled it: 1.10, 0644, yes.
func (o *Object) Typed(path Path) string {
	if _, exact := o.locate(path); exact != nil && exact.kind == scalarNode {
		return exact.text
	}
	return scalarText(o.At(path).Value)
}

// locate follows a path of the edited value through the original text. It gives the last key or item
// that it reached, and the value's own node if that still stands as it was written.
func (o *Object) locate(path Path) (nearest, exact *node) {
	nearest, current := o.fragment.find(o.base)
	noted := o.edits
	for _, step := range path {
		if step.IsIndex {
			step.Index = noted.origin(step.Index)
			noted = noted.item(step.Index)
		} else {
			noted = noted.field(step.Key)
		}
		if noted != nil && noted.renamedFrom != "" {
			step.Key = noted.renamedFrom
		}
		label, value := current.step(step)
		if label == nil {
			return nearest, nil
		}
		if noted != nil && noted.replaced {
			return label, nil
		}
		nearest, current = label, value
	}
	return nearest, current
}

func (f *fragment) find(path Path) (label, value *node) {
	label = f.tree()
	value = label
	for _, step := range path {
		label, value = value.step(step)
	}
	return label, value
}

func (f *fragment) position(at *node) finding.Position {
	position := finding.Position{File: f.document.stream.Name, Line: f.line, Template: f.document.template}
	if at != nil {
		position.Line, position.Column = f.line+at.line-1, at.column
		if at.start > f.itemsAt {
			position.Line += f.itemLines
		}
	}
	return position
}

// templateOf returns the file that a leading "# Source:" comment names.
func templateOf(text []byte) string {
	for line := range bytes.Lines(text) {
		if name, found := bytes.CutPrefix(line, []byte("# Source: ")); found {
			return strings.TrimSpace(string(name))
		}
		if !isBlank(line) {
			break
		}
	}
	return ""
}

// DuplicateKeys returns the paths of the keys that the text states more than once.
func (o *Object) DuplicateKeys() []Path {
	if !o.fragment.repeatsKeys {
		return nil
	}
	_, root := o.fragment.find(o.base)
	return root.duplicateKeys(nil, nil)
}

func (n *node) duplicateKeys(path Path, found []Path) []Path {
	if n == nil {
		return found
	}
	for i, item := range n.items {
		found = item.value.duplicateKeys(path.Index(i), found)
	}
	repeated := map[string]bool{}
	for _, entry := range n.entries {
		switch {
		case entry.isMerge:
		case entry.overridden:
			repeated[entry.name] = true
		default:
			if repeated[entry.name] {
				found = append(found, path.Key(entry.name))
			}
			found = entry.value.duplicateKeys(path.Key(entry.name), found)
		}
	}
	return found
}

// step returns the node that labels a child (its key, or the item itself) and the child's value.
// It sees through aliases and merge keys.
func (n *node) step(step Step) (label, value *node) {
	switch {
	case n == nil:
		return nil, nil
	case step.IsIndex && step.Index >= 0 && step.Index < len(n.items):
		item := n.items[step.Index].value
		return item, item.resolved()
	case step.IsIndex:
		return nil, nil
	}
	own, isStated := n.byName[step.Key]
	// As in kubectl, whatever stands last wins, even a merge key.
	for _, merge := range slices.Backward(n.merges) {
		if isStated && merge < own {
			break
		}
		for _, merged := range n.entries[merge].mergeSources() {
			if label, value := merged.resolved().step(step); label != nil {
				return label, value
			}
		}
	}
	if !isStated {
		return nil, nil
	}
	return n.entries[own].key, n.entries[own].value.resolved()
}
