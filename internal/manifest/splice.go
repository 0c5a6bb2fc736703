package manifest

import (
	"maps"
	"reflect"
	"slices"
)

// splicer works out which parts of a text must change for it to hold an edited value.
type splicer struct {
	patcher
	// walksAll is set where an edit in one place can matter in another: aliases and duplicate keys.
	walksAll bool
	// anchors holds the final value of each anchor that is still in the text.
	anchors map[*node]any
}

// place is where a value stands in its parent.
type place struct {
	child
	inFlow, isItem bool
}

func (s *splicer) walk(at place, noted *edit, value any, dropsDuplicates bool) {
	n := at.value
	if noted == nil && !s.walksAll {
		return
	}
	dropsDuplicates = dropsDuplicates || (noted != nil && noted.dropsDuplicates)
	fields, isMap := value.(map[string]any)
	list, isList := value.([]any)
	kept := noted == nil || !noted.replaced
	switch {
	case !kept:
	case n.kind == aliasNode:
		// The alias stays only if its anchor ends up with the very value that belongs here.
		anchored, survives := s.anchors[n.target]
		kept = survives && reflect.DeepEqual(anchored, value)
	case n.kind == mappingNode:
		kept = isMap && s.walkMapping(n, noted, fields, dropsDuplicates)
	case n.kind == sequenceNode:
		kept = isList && s.walkSequence(n, noted, list, dropsDuplicates)
	}
	if !kept {
		s.replace(at, value)
	} else if n.anchored {
		s.anchors[n] = value
	}
}

// walkMapping reports false, with nothing patched, when none of the entries is left.
func (s *splicer) walkMapping(n *node, noted *edit, fields map[string]any, dropsDuplicates bool) bool {
	renamed := noted.renames()
	stated := make(map[string]bool, len(n.entries))
	merged := map[string]any{}
	kept := make([]bool, len(n.entries))
	for i, entry := range n.entries {
		name := entry.name
		if newName, isRenamed := renamed[name]; isRenamed {
			name = newName
		} else if below := noted.field(name); below != nil && below.renamedFrom != "" {
			continue
		}
		value, wanted := fields[name]
		switch {
		case entry.isMerge:
			kept[i] = s.keepsMerge(entry, fields, stated, merged)
		case entry.overridden:
			kept[i] = wanted && name == entry.name && !dropsDuplicates
		case wanted:
			kept[i] = true
			stated[name] = true
			if name != entry.name {
				s.patch(entry.key.start, entry.key.end, s.inlineLike(name, entry.key))
			} else if entry.key.anchored {
				s.anchors[entry.key] = name
			}
			s.walk(place{child: entry, inFlow: n.isFlow()}, noted.field(name), value, dropsDuplicates)
		}
	}
	added := map[string]any{}
	for key, value := range fields {
		if inherited, isMerged := merged[key]; !stated[key] && (!isMerged || !reflect.DeepEqual(inherited, value)) {
			added[key] = value
		}
	}
	return s.rearrange(n, n.entries, kept, added)
}

func (e *edit) renames() map[string]string {
	if e == nil {
		return nil
	}
	renamed := map[string]string{}
	for key, below := range e.fields {
		if below.renamedFrom != "" {
			renamed[below.renamedFrom] = key
		}
	}
	return renamed
}

// keepsMerge reports whether a merge key brings in nothing that must go, and adds what it brings to merged.
func (s *splicer) keepsMerge(entry child, fields map[string]any, stated map[string]bool, merged map[string]any) bool {
	brought := map[string]any{}
	inlineSources := map[*node]any{}
	for _, source := range slices.Backward(entry.mergeSources()) {
		value, found := s.anchors[source.target]
		if source.kind != aliasNode {
			result, err := decodeYAML(s.standalone(source))
			value, found = result.value, err == nil
			inlineSources[source] = value
		}
		sourceFields, isMap := value.(map[string]any)
		if !found || !isMap {
			return false
		}
		maps.Copy(brought, sourceFields)
	}
	for key, value := range brought {
		if final, wanted := fields[key]; !wanted || (stated[key] && !reflect.DeepEqual(final, value)) {
			return false
		}
	}
	maps.Copy(merged, brought)
	maps.Copy(s.anchors, inlineSources)
	return true
}

func (s *splicer) walkSequence(n *node, noted *edit, list []any, dropsDuplicates bool) bool {
	kept := make([]bool, len(n.items))
	var added []any
	for i, value := range list {
		origin := noted.origin(i)
		if origin == appended || origin >= len(n.items) {
			added = append(added, value)
			continue
		}
		kept[origin] = true
		s.walk(place{child: n.items[origin], inFlow: n.isFlow(), isItem: true}, noted.item(origin), value, dropsDuplicates)
	}
	return s.rearrange(n, n.items, kept, added)
}
