package usage

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Verdict is what a chart makes of one file or parameter of values.
type Verdict struct {
	// Read has the paths of the keys that it reads, without those below a map that it passes on whole.
	Read []string
	// Unread has the outermost keys that it does not read. Their positions have only the line.
	Unread []deploy.UnreadValue
}

// level is the places that one key of the given values may be: its own, and those of a computed key.
type level []*place

func (l level) coversAll() bool { return slices.ContainsFunc(l, (*place).coversAll) }

func (l level) below(key string) (next level) {
	for _, p := range l {
		for _, name := range []string{key, anyKey} {
			if child := p.children[name]; child != nil {
				next = append(next, child)
			}
		}
	}
	return next
}

// names returns the keys that templates spell out.
func (l level) names() (names []string) {
	for _, p := range l {
		names = slices.AppendSeq(names, maps.Keys(p.children))
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == anyKey || name == "" })
}

func (l level) has(key string) bool { return slices.Contains(l.names(), key) }

// Judge takes values, and the YAML that they were read from if there is any.
func (r Reads) Judge(values map[string]any, text string) (verdict Verdict) {
	verdict.judge(manifest.Field{Value: values, Exists: true}, []level{{r.top}})
	verdict.Unread = slices.DeleteFunc(verdict.Unread, func(u deploy.UnreadValue) bool { return r.asksForNothing(u.Key, values) })
	var document yaml.Node
	if len(verdict.Unread) == 0 || yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 {
		return verdict
	}
	var unread []deploy.UnreadValue
	for _, u := range verdict.Unread {
		var node *yaml.Node
		// A key that holds an anchor is there for the aliases.
		if node, u.Position.Line = nodeAt(document.Content[0], u.Key); !hasAnchor(node) {
			unread = append(unread, u)
		}
	}
	verdict.Unread = unread
	return verdict
}

// asksForNothing is true of a value that is empty, or that only repeats the chart's default, as a copy of its values.yaml does.
// What a chart sets for a subchart is no such default.
func (r Reads) asksForNothing(key manifest.Path, values map[string]any) bool {
	given, _ := key.In(values)
	own, _ := key.In(r.defaults)
	top := r.top.children[key[0].Key]
	isForSubchart := top != nil && top.isChart
	return isEmpty(given) || (reflect.DeepEqual(given, own) && !isForSubchart)
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(inner any) bool { return !isEmpty(inner) })
	case []any:
		return len(value) == 0
	}
	return value == nil || value == ""
}

// judge takes the levels from the top of the values down to the given map.
func (v *Verdict) judge(given manifest.Field, levels []level) {
	here := levels[len(levels)-1]
	if here.coversAll() {
		return
	}
	for _, entry := range given.Entries() {
		if below := here.below(entry.Key()); below != nil {
			v.Read = append(v.Read, entry.Path.String())
			v.judge(entry, append(slices.Clip(levels), below))
			continue
		}
		likely := likelyKey(entry, levels)
		// Global values are for whichever chart wants them.
		if likely != nil || !slices.Contains(entry.Path, manifest.Step{Key: globalKey}) {
			v.Unread = append(v.Unread, deploy.UnreadValue{Key: entry.Path, Likely: likely})
		}
	}
}

// likelyKey returns the path that was probably meant for an unread key, or nil.
func likelyKey(entry manifest.Field, levels []level) manifest.Path {
	here, key := levels[len(levels)-1], entry.Key()
	parent := entry.Path[:len(entry.Path)-1]
	if steps := strings.Split(key, "."); here.leadsTo(steps) {
		return slices.Concat(parent, manifest.Keys(steps...))
	}
	if typo := suggest.Closest(key, here.names()); typo != "" && len(key) > 3 {
		return parent.Key(typo)
	}
	// There is one level too many: this key itself, or the one above it.
	inner := entry.Entries()
	if len(inner) > 0 && !slices.ContainsFunc(inner, func(f manifest.Field) bool { return !here.has(f.Key()) }) {
		return parent.Key(inner[0].Key())
	}
	if len(parent) > 0 && !parent.Under(globalKey) && !commonKeys[key] && levels[len(levels)-2].has(key) {
		return parent[:len(parent)-1].Key(key)
	}
	if holder := here.holderOf(key); holder != "" {
		return parent.Key(holder).Key(key)
	}
	return nil
}

// commonKeys stand at so many levels that one nearby tells nothing.
var commonKeys = map[string]bool{"enabled": true, "name": true}

// leadsTo reports whether a template spells out the first of the keys, and reads the last.
func (l level) leadsTo(keys []string) bool {
	if !l.has(keys[0]) {
		return false
	}
	for _, key := range keys {
		if l.coversAll() {
			return true
		}
		l = l.below(key)
	}
	return l != nil
}

// holderOf returns the subchart, or else the only map, that has the key one level further down.
func (l level) holderOf(key string) string {
	holders := slices.DeleteFunc(l.names(), func(name string) bool { return name == globalKey || !l.below(name).has(key) })
	subchart := slices.IndexFunc(holders, func(name string) bool { return l.below(name)[0].isChart })
	switch {
	case subchart >= 0:
		return holders[subchart]
	case len(holders) == 1 && !commonKeys[key]:
		return holders[0]
	}
	return ""
}

// nodeAt returns the value at a path, or nil, and the line of the deepest key that the text states.
func nodeAt(node *yaml.Node, path manifest.Path) (found *yaml.Node, line int) {
	for _, step := range path {
		parent := node
		node = nil
		for i := 0; parent.Kind == yaml.MappingNode && i+1 < len(parent.Content); i += 2 {
			if parent.Content[i].Value == step.Key {
				node, line = parent.Content[i+1], parent.Content[i].Line
			}
		}
		if node == nil {
			break
		}
	}
	return node, line
}

func hasAnchor(node *yaml.Node) bool {
	return node != nil && (node.Anchor != "" || slices.ContainsFunc(node.Content, hasAnchor))
}

// WithoutUnread returns a copy of the merged values that lacks the unread keys, and reports whether there are any.
func WithoutUnread(values map[string]any, verdicts []Verdict) (rest map[string]any, hasUnread bool) {
	for _, verdict := range verdicts {
		for _, unread := range verdict.Unread {
			values = without(values, unread.Key)
			hasUnread = true
		}
	}
	return values, hasUnread
}

func without(values map[string]any, path manifest.Path) map[string]any {
	rest := maps.Clone(values)
	key := path[0].Key
	if len(path) == 1 {
		delete(rest, key)
	} else if inner, isMap := rest[key].(map[string]any); isMap {
		rest[key] = without(inner, path[1:])
	}
	return rest
}
