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
			refusals, undecodable = append(refusals, Refusal{Path: site.Path, Message: reason}), append(undecodable, site.Path)
		} else {
			refusals = append(refusals, unmergeable(&site)...)
		}
	}
	return refusals, undecodable
}

var typeNames = map[schema.Type]string{
	schema.Text: "a string", schema.Integer: "a whole number", schema.Number: "a number", schema.Boolean: "true or false",
	schema.IntOrText: "a whole number or a string", schema.Quantity: "a quantity", schema.Bytes: "a base64 string",
	schema.Struct: "a map", schema.Map: "a map", schema.List: "a list",
}

// whyUndecodable names types and never values, since a value may be a Secret's.
func whyUndecodable(s *schema.Site) string {
	var found string
	var fits bool
	switch wanted := s.Shape.Type; s.Value.(type) {
	case string:
		found, fits = "a string", wanted == schema.Text || wanted == schema.IntOrText || wanted == schema.Quantity || wanted == schema.Bytes
	case int64:
		found, fits = "a number", wanted == schema.Integer || wanted == schema.Number || wanted == schema.IntOrText || wanted == schema.Quantity
	case float64:
		found, fits = "a fraction or a huge number", wanted == schema.Number || wanted == schema.Quantity
	case bool:
		found, fits = "a boolean", wanted == schema.Boolean
	case []any:
		found, fits = "a list", wanted == schema.List
	case map[string]any:
		found, fits = "a map", wanted == schema.Struct || wanted == schema.Map
	}
	if !fits && s.Shape.Type != schema.Any {
		return fmt.Sprintf("Invalid value: must be %s, not %s", typeNames[s.Shape.Type], found)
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
	seen := make(map[string]bool, len(items))
	for i, item := range items {
		identity, identified := identify(item, s.Shape.Keys)
		switch {
		case item == nil:
			refusals = append(refusals, Refusal{Path: s.Path.Index(i), Message: "Invalid value: a server-side apply refuses a null item in this list"})
		case !identified:
			refusals = append(refusals, Refusal{Path: s.Path.Index(i).Key(s.Shape.Keys[0].Name), Message: "Required value: a server-side apply identifies the item by it"})
		case seen[identity]:
			refusals = append(refusals, Refusal{Path: s.Path.Index(i), Message: "Duplicate value: " + identity + ": a server-side apply refuses a second such item", Unless: ClientSide})
		}
		seen[identity] = true
	}
	return refusals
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
