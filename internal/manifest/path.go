package manifest

import (
	"slices"
	"strconv"
	"strings"
)

// Path leads from an object's root to one of its values.
type Path []Step

// Step is a map key or, when IsIndex, a position in a list.
type Step struct {
	Key     string
	Index   int
	IsIndex bool
}

// Keys returns the path through nested maps.
func Keys(keys ...string) Path {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i].Key = key
	}
	return path
}

// Key returns a new path that goes on into a map.
func (p Path) Key(key string) Path { return append(slices.Clip(p), Step{Key: key}) }

// Index returns a new path that goes on into a list.
func (p Path) Index(i int) Path { return append(slices.Clip(p), Step{Index: i, IsIndex: true}) }

// Last returns the final step, or the zero Step for the root.
func (p Path) Last() Step {
	if len(p) == 0 {
		return Step{}
	}
	return p[len(p)-1]
}

// Under reports whether the path begins with these map keys.
func (p Path) Under(keys ...string) bool {
	return len(p) >= len(keys) && slices.EqualFunc(p[:len(keys)], keys, func(s Step, key string) bool {
		return !s.IsIndex && s.Key == key
	})
}

// StartsWith reports whether the path leads to outer, or to a value inside it.
func (p Path) StartsWith(outer Path) bool {
	return len(p) >= len(outer) && slices.Equal(p[:len(outer)], outer)
}

// IsInList reports whether the path leads through a list.
func (p Path) IsInList() bool {
	return slices.ContainsFunc(p, func(step Step) bool { return step.IsIndex })
}

// String spells the path as the API server does: spec.ports[0].name, metadata.labels[a.b/c].
func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case step.IsIndex:
			text.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case step.Key == "" || strings.ContainsAny(step.Key, ".[]/ "):
			text.WriteString("[" + step.Key + "]")
		case i > 0:
			text.WriteString("." + step.Key)
		default:
			text.WriteString(step.Key)
		}
	}
	return text.String()
}

// In returns the value at the path below root.
func (p Path) In(root any) (value any, found bool) {
	value = root
	for _, step := range p {
		value, found = step.in(value)
		if !found {
			return nil, false
		}
	}
	return value, true
}

func (s Step) in(parent any) (any, bool) {
	if s.IsIndex {
		list, _ := parent.([]any)
		if s.Index < 0 || s.Index >= len(list) {
			return nil, false
		}
		return list[s.Index], true
	}
	fields, _ := parent.(map[string]any)
	value, found := fields[s.Key]
	return value, found
}

// ParsePath parses a path as the server spells it. The server does not mark the dots
// inside the keys of a custom resource, so the object's own keys decide where a step ends.
func ParsePath(spelled string, object map[string]any) Path {
	var path Path
	if spelled == "<nil>" {
		return nil
	}
	for spelled = strings.TrimPrefix(spelled, "."); spelled != ""; spelled = strings.TrimPrefix(spelled, ".") {
		current, _ := path.In(object)
		fields, isMap := current.(map[string]any)
		var step string
		if inside, bracketed := strings.CutPrefix(spelled, "["); bracketed {
			step, spelled, _ = strings.Cut(inside, "]")
			if index, err := strconv.Atoi(step); err == nil && !isMap {
				path = path.Index(index)
				continue
			}
		} else {
			end := endOfKey(spelled, fields)
			step, spelled = spelled[:end], spelled[end:]
		}
		if step != "" {
			path = path.Key(step)
		}
	}
	return path
}

func endOfKey(spelled string, fields map[string]any) int {
	first := len(spelled)
	for end := 1; end <= len(spelled); end++ {
		if end < len(spelled) && spelled[end] != '.' && spelled[end] != '[' {
			continue
		}
		if _, exists := fields[spelled[:end]]; exists {
			return end
		}
		first = min(first, end)
	}
	return first
}
