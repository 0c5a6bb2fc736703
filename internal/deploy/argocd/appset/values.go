package appset

import (
	"fmt"
	"strconv"
	"strings"
)

// copyWithFloats copies a map as a pass through encoding/json would, so 3000000 prints as 3e+06.
func copyWithFloats(fields map[string]any) map[string]any {
	copied := make(map[string]any, len(fields))
	for key, value := range fields {
		copied[key] = withFloats(value)
	}
	return copied
}

func withFloats(value any) any {
	switch value := value.(type) {
	case int64:
		return float64(value)
	case map[string]any:
		return copyWithFloats(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = withFloats(item)
		}
		return items
	}
	return value
}

// flatten gives each scalar a dotted name, such as a.b or list.0. Empty maps and lists vanish.
// It spends the budget, since a long key is repeated in every name below it.
func (b *budget) flatten(set parameters) (map[string]string, error) {
	flat := map[string]string{}
	var add func(name string, value any)
	addBelow := func(name, key string, value any) {
		b.left -= len(name)
		if b.left >= 0 {
			add(name+"."+key, value)
		}
	}
	add = func(name string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, item := range value {
				addBelow(name, key, item)
			}
		case map[string]string:
			for key, item := range value {
				addBelow(name, key, item)
			}
		case []any:
			for i, item := range value {
				addBelow(name, strconv.Itoa(i), item)
			}
		default:
			// Both {a.b: x} and {a: {b: y}} give a.b. Argo CD takes either; a fixed choice keeps runs alike.
			flat[name] = max(flat[name], fmt.Sprint(value))
		}
	}
	for key, value := range set {
		add(key, value)
	}
	return flat, b.spend(len(flat) * itemCost)
}

// normalize makes a DNS name of any text, as Argo CD does for nameNormalized and the like.
func normalize(text string) string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '.' {
			return r
		}
		return '-'
	}, strings.ToLower(text))
	return strings.Trim(name[:min(len(name), 253)], "-.")
}
