package manifest

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Tagged is a scalar whose first word YAML reads as a tag, and kubectl drops.
type Tagged struct {
	Path Path
	// Tag may be a password, and Rest is what is left of the value.
	Tag, Rest string
}

var standardTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!binary", "!!timestamp", "!!value", "!!map", "!!seq"}

// UnknownTags returns the scalars that have a tag that means nothing to Kubernetes.
func (o *Object) UnknownTags() []Tagged {
	if o.fragment.document.isJSON || !mayHoldTag(o.fragment.text) {
		return nil
	}
	// Scripts look as if they had tags, as in [ ! -f x ]. But a tag's mark is in no value.
	if bytes.Count(o.fragment.text, []byte("!")) == marksIn(o.Value()) {
		return nil
	}
	_, root := o.fragment.find(o.base)
	return root.unknownTags(o.fragment.text, nil, nil)
}

func marksIn(value any) (count int) {
	switch v := value.(type) {
	case string:
		return strings.Count(v, "!")
	case []any:
		for _, item := range v {
			count += marksIn(item)
		}
	case map[string]any:
		for _, child := range v {
			count += marksIn(child)
		}
	}
	return count
}

// mayHoldTag spares most texts the parser: it looks for a ! where a value can begin.
func mayHoldTag(text []byte) bool {
	for offset := 0; ; offset++ {
		next := bytes.IndexByte(text[offset:], '!')
		if next < 0 {
			return false
		}
		offset += next
		before := bytes.TrimRight(text[:offset], " \t\r\n")
		if len(before) == 0 {
			continue
		}
		last := before[len(before)-1]
		if last == '[' || last == ',' {
			return true
		}
		followsSpace := len(before) < offset
		if followsSpace && (last == ':' || last == '-' || before[bytes.LastIndexAny(before, " \t\n")+1] == '&') {
			return true
		}
	}
}

func (n *node) unknownTags(text []byte, path Path, found []Tagged) []Tagged {
	if n == nil {
		return found
	}
	if tag := n.tag(text); tag != "" && !slices.Contains(standardTags, tag) && !strings.HasPrefix(tag, "!<") {
		found = append(found, Tagged{path, tag, n.text})
	}
	for i, item := range n.items {
		found = item.value.unknownTags(text, path.Index(i), found)
	}
	for _, entry := range n.entries {
		if !entry.overridden && !entry.isMerge {
			found = entry.value.unknownTags(text, path.Key(entry.name), found)
		}
	}
	return found
}

// tag returns a scalar's tag as it is written, or "".
func (n *node) tag(text []byte) string {
	// The parser does not mark a lone ! as a tag.
	if n.kind != scalarNode || (n.style&yaml.TaggedStyle == 0 && (n.style != 0 || n.text == "")) {
		return ""
	}
	_, end := skipProperties(text, n.start)
	for property := range bytes.FieldsSeq(text[n.start:end]) {
		if property[0] == '!' {
			return string(property)
		}
	}
	return ""
}
