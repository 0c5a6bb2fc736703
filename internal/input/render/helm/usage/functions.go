package usage

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// call returns what a function may give. One that is not listed here reads all of its arguments.
func (f *frame) call(name string, arguments []value) value {
	last := len(arguments) - 1
	if last < 0 {
		return unknown
	}
	switch name {
	case "not", "empty", "eq", "ne", "kindIs", "kindOf", "typeIs", "typeIsLike", "typeOf":
	case "and", "or", "default", "coalesce", "ternary", "deepCopy", "mustDeepCopy":
		return union(arguments...)
	case "required":
		return arguments[last]
	case "omit", "pick", "unset", "set":
		union(arguments[1:]...).use()
		return arguments[0]
	case "merge", "mustMerge", "mergeOverwrite", "mustMergeOverwrite":
		// The first argument gets the others' keys, and may be read under its own name later.
		union(arguments[1:]...).use()
		return union(arguments...)
	case "index", "get", "hasKey":
		return f.index(arguments[0], arguments[1:])
	case "dig":
		return union(f.index(arguments[last], arguments[:max(last-1, 0)]), arguments[max(last-1, 0)])
	case "dict":
		return newDict(arguments)
	case "list", "tuple":
		return newList(arguments)
	case "first", "last":
		return arguments[0].get(anyKey, f.scope)
	case "print", "printf":
		return partsOf(union(arguments...))
	case "splitList", "split":
		return f.split(arguments[last])
	case "include":
		f.include(arguments[0], arguments[last])
	case "tpl":
		f.tpl(arguments[0], arguments[last])
	default:
		union(arguments...).use()
	}
	return unknown
}

func (f *frame) index(v value, keys []value) value {
	for _, key := range keys {
		key.use()
		var found []value
		for _, o := range key {
			switch {
			case o.kind == exactText:
				found = append(found, v.get(o.text, f.scope))
			// split has noted where a path from the top of the values leads.
			case o.kind != pathStep || !v.isChart():
				found = append(found, v.get(anyKey, f.scope))
			}
		}
		v = union(found...)
	}
	return v
}

// split is for helpers that take the path of a value as text, and go down the values one key at a time, as Bitnami's do.
// Any path that a constant spells counts as read. That is all such a helper can reach, unless its path is computed.
func (f *frame) split(path value) value {
	path.use()
	for _, o := range path {
		if o.kind == exactText && o.text != "" {
			f.scope.values.at(o.text)
		}
	}
	return value{{kind: pathStep}}
}

func newDict(arguments []value) value {
	d := &dict{entries: map[string]value{}}
	for i := 0; i+1 < len(arguments); i += 2 {
		key := anyKey
		if given := arguments[i]; len(given) == 1 && given[0].kind == exactText {
			key = given[0].text
		}
		arguments[i].use()
		d.entries[key] = union(d.entries[key], arguments[i+1])
	}
	return value{{dict: d}}
}

func newList(items []value) value {
	d := &dict{entries: map[string]value{}}
	for i, item := range items {
		d.entries[strconv.Itoa(i)] = item
	}
	return value{{dict: d}}
}

var formatVerb = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[^a-zA-Z]*[a-zA-Z]`) })

// partsOf returns a text of which the longest piece of a constant is known.
func partsOf(printed value) value {
	printed.use()
	var longest string
	for _, o := range printed {
		for _, piece := range formatVerb().Split(o.text, -1) {
			if len(piece) > len(longest) {
				longest = piece
			}
		}
	}
	return value{{text: longest, kind: partOfText}}
}

// include runs every template that the name may be.
func (f *frame) include(name, argument value) {
	name.use()
	for _, o := range name {
		names := []string{o.text}
		if o.kind != exactText {
			names = slices.DeleteFunc(slices.Sorted(maps.Keys(f.templates)), func(known string) bool { return !strings.Contains(known, o.text) })
		}
		for _, name := range names {
			for _, tree := range f.templates[name] {
				f.run(tree, f.scope, argument)
			}
		}
	}
}

// tpl can read anything of its argument. The texts among the values have been run with each chart's own values already.
func (f *frame) tpl(text, argument value) {
	text.use()
	argument.each(func(p *place) { p.isWhole = p.isWhole || !p.isChart })
	for _, o := range text {
		if !strings.Contains(o.text, "{{") {
			continue
		}
		f.budget -= maxSteps / 1000
		if tree, err := f.parse("", o.text); err == nil {
			f.run(tree, f.scope, argument)
		}
	}
}
