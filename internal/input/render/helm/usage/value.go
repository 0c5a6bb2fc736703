package usage

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// value is all that an expression may be.
type value []origin

// origin is one thing that an expression may be. At most one pointer or text is set. With none, it is anything else.
type origin struct {
	// place is a part of the values.
	place *place
	// context is the top object of a chart's templates, and subchartsOf its .Subcharts.
	context, subchartsOf *scope
	// dict is a dictionary or a list that a template has made. The keys of a list are its positions.
	dict *dict

	text string
	kind textKind
}

type dict struct{ entries map[string]value }

type textKind uint8

const (
	// exactText is a constant, and partOfText is known to be somewhere in the text. The zero kind is no text.
	exactText textKind = iota + 1
	partOfText
	// pathStep is one of the keys that a text such as "auth.password" was split into.
	pathStep
)

var unknown = value{{}}

func union(values ...value) (all value) {
	for _, v := range values {
		for _, o := range v {
			if !slices.Contains(all, o) {
				all = append(all, o)
			}
		}
	}
	return all
}

// get returns a field or an entry. from is the chart whose template asks.
func (v value) get(key string, from *scope) value {
	found := make([]value, len(v))
	for i, o := range v {
		found[i] = o.get(key, from)
	}
	return union(found...)
}

func (o origin) get(key string, from *scope) value {
	switch {
	case o.place != nil:
		return value{{place: o.place.child(key)}}
	case o.context != nil && (key == "Values" || key == anyKey):
		return value{{place: o.context.values}}
	case o.context != nil && key == "Subcharts":
		return value{{subchartsOf: o.context}}
	case o.subchartsOf != nil:
		return o.subchartsOf.contexts(key)
	case o.dict != nil && key == anyKey:
		return union(o.dict.values()...)
	case o.dict != nil && o.dict.entries[key] != nil:
		return union(o.dict.entries[key], o.dict.entries[anyKey])
	case o.kind == pathStep:
		return value{o}
	// Charts copy, merge and rebuild the top object in many ways. Whatever has .Values is taken to be it.
	case key == "Values":
		return value{{place: from.values}}
	case o.dict != nil:
		return union(o.dict.entries[anyKey], unknown)
	}
	return unknown
}

func (s *scope) contexts(name string) (found value) {
	for _, own := range slices.Sorted(maps.Keys(s.subcharts)) {
		if name == own || name == anyKey {
			found = append(found, origin{context: s.subcharts[own]})
		}
	}
	return found
}

func (d *dict) values() (all []value) {
	for _, key := range slices.Sorted(maps.Keys(d.entries)) {
		all = append(all, d.entries[key])
	}
	return all
}

// use says that all of the value is read.
func (v value) use() { v.each(func(p *place) { p.isWhole = true }) }

func (v value) each(visit func(*place)) {
	for _, o := range v {
		if o.place != nil {
			visit(o.place)
		}
		if o.dict != nil {
			for _, entry := range o.dict.entries {
				entry.each(visit)
			}
		}
	}
}

// describe writes a text that is the same for equal values.
func (v value) describe(into *strings.Builder) {
	for _, o := range v {
		if o.dict == nil {
			fmt.Fprintf(into, "%p %p %p %q %d,", o.place, o.context, o.subchartsOf, o.text, o.kind)
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(o.dict.entries)) {
			into.WriteString("{" + key + ":")
			o.dict.entries[key].describe(into)
			into.WriteString("}")
		}
	}
}

// isChart reports whether the value may be all of a chart's values.
func (v value) isChart() bool {
	return slices.ContainsFunc(v, func(o origin) bool { return o.place != nil && o.place.isChart })
}
