package apiserver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// findMalformed finds what fails before validation: values that do not decode into their Go types,
// and lists that a server-side apply cannot merge. It also returns the paths of the former.
func findMalformed(shape *schema.Shape, object map[string]any) (refusals []Refusal, undecodable []manifest.Path) {
	sites := shape.Find(object, func(s *schema.Site) bool {
		return s.Shape != nil && s.IsSet() && (whyUndecodable(s) != "" || len(unmergeable(s)) > 0)
	})
	for _, site := range sites {
		if reason := whyUndecodable(&site); reason != "" {
			refusals = append(refusals, Refusal{Path: site.Path, Message: reason})
			undecodable = append(undecodable, site.Path)
		} else {
			refusals = append(refusals, unmergeable(&site)...)
		}
	}
	return refusals, undecodable
}

// checkDecodable must come before decoding, because the libraries take minutes over some quantities.
func checkDecodable(shape *schema.Shape, object map[string]any) error {
	if _, undecodable := findMalformed(shape, object); len(undecodable) > 0 {
		return fmt.Errorf("%s is malformed", undecodable[0])
	}
	return nil
}

var typeNames = map[schema.Type]string{
	schema.Text: "a string", schema.Integer: "a whole number", schema.Number: "a number", schema.Boolean: "true or false",
	schema.IntOrText: "a whole number or a string", schema.Quantity: "a quantity", schema.Bytes: "a base64 string",
	schema.Struct: "a map", schema.Map: "a map", schema.List: "a list",
}

// whyUndecodable names types and never values, since a value may be a Secret's.
func whyUndecodable(s *schema.Site) string {
	// as describes the value, unless the field takes one of the types.
	as := func(found string, types ...schema.Type) string {
		if s.Shape.Type == schema.Any || slices.Contains(types, s.Shape.Type) {
			return ""
		}
		return found
	}
	var misfit string
	switch s.Value.(type) {
	case string:
		misfit = as("a string", schema.Text, schema.IntOrText, schema.Quantity, schema.Bytes)
	case int64:
		misfit = as("a number", schema.Integer, schema.Number, schema.IntOrText, schema.Quantity)
	case float64:
		misfit = as("a fraction or a huge number", schema.Number, schema.Quantity)
	case bool:
		misfit = as("a boolean", schema.Boolean)
	case []any:
		misfit = as("a list", schema.List)
	case map[string]any:
		misfit = as("a map", schema.Struct, schema.Map)
	}
	if misfit != "" {
		return fmt.Sprintf("Invalid value: must be %s, not %s", typeNames[s.Shape.Type], misfit)
	}
	if s.Shape.Check != nil {
		if err := s.Shape.Check(s.Value); err != nil {
			return "Invalid value: " + err.Error()
		}
	}
	return ""
}

// unmergeable finds the items of a keyed list or a set that a server-side apply cannot tell apart.
func unmergeable(s *schema.Site) []Refusal {
	items, _ := s.Value.([]any)
	if s.Shape.Type != schema.List || s.Shape.Atomic {
		return nil
	}
	var refusals []Refusal
	seen := make(map[any]bool, len(items))
	for i, item := range items {
		identity, identified := identityOf(item, s.Shape.Keys)
		switch {
		case item == nil:
			const message = "Invalid value: a server-side apply refuses a null item in this list"
			refusals = append(refusals, Refusal{Path: s.Path.Index(i), Message: message})
		case !identified:
			const message = "Required value: a server-side apply identifies the item by it"
			refusals = append(refusals, Refusal{Path: s.Path.Index(i).Key(s.Shape.Keys[0].Name), Message: message})
		case seen[identity]:
			spelled, _ := identify(item, s.Shape.Keys)
			message := "Duplicate value: " + spelled + ": a server-side apply refuses a second such item"
			refusals = append(refusals, Refusal{Path: s.Path.Index(i), Message: message, Unless: ClientSide})
		}
		seen[identity] = true
	}
	return refusals
}

// identityOf is [identify] for a comparison. Most items go by one name, which need not be spelled out.
func identityOf(item any, keys []schema.ListKey) (identity any, identified bool) {
	type spelled string
	if fields, isMap := item.(map[string]any); isMap && len(keys) == 1 {
		value, isStated := fields[keys[0].Name]
		if !isStated {
			value = keys[0].Default
		}
		if _, isText := value.(string); isText {
			return value, true
		}
	}
	text, identified := identify(item, keys)
	return spelled(text), identified
}

func identify(item any, keys []schema.ListKey) (identity string, identified bool) {
	fields, isMap := item.(map[string]any)
	if len(keys) == 0 || !isMap {
		return manifest.Inline(item), true
	}
	var parts []string
	for _, key := range keys {
		if value, stated := fields[key.Name]; stated {
			parts = append(parts, key.Name+"="+manifest.Inline(value))
		} else if key.Default != nil {
			parts = append(parts, key.Name+"="+manifest.Inline(key.Default))
		}
	}
	return strings.Join(parts, ", "), len(parts) > 0
}

// unrelatedTo leaves out the refusals that only follow from taking away the values at paths.
func unrelatedTo(paths []manifest.Path, refusals []Refusal) []Refusal {
	if len(paths) == 0 {
		return refusals
	}
	// isTaken is false for the values above one that was taken away.
	isTaken := map[string]bool{}
	for _, path := range paths {
		for length := range len(path) + 1 {
			isTaken[path[:length].String()] = length == len(path)
		}
	}
	return slices.DeleteFunc(refusals, func(r Refusal) bool {
		for length := range len(r.Path) {
			if isTaken[r.Path[:length].String()] {
				return true
			}
		}
		_, related := isTaken[r.Path.String()]
		return related
	})
}
