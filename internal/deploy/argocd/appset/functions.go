package appset

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

// functions holds Argo CD's template functions, and those builtins that need metering.
var functions = sync.OnceValue(func() map[string]any {
	all := sprig.GenericFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	maps.Copy(all, map[string]any{
		"normalize":     normalize,
		"slugify":       slugify,
		"toYaml":        toYAML,
		"fromYaml":      fromYAML,
		"fromYamlArray": fromYAMLArray,
		"keys":          sortedKeys,
		"values":        sortedValues,
		"print":         fmt.Sprint,
		"printf":        fmt.Sprintf,
		"println":       fmt.Sprintln,
		"html":          template.HTMLEscaper,
		"js":            template.JSEscaper,
		"urlquery":      template.URLQueryEscaper,
	})
	return all
})

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n"), err
}

func fromYAML(text string) (map[string]any, error) {
	fields := map[string]any{}
	err := yaml.Unmarshal([]byte(text), &fields)
	return fields, err
}

func fromYAMLArray(text string) ([]any, error) {
	items := []any{}
	err := yaml.Unmarshal([]byte(text), &items)
	return items, err
}

// sortedKeys and sortedValues pick one of the orders that sprig may give, so that runs are alike.
func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}

// slugify takes [LENGTH [CUT-BETWEEN-WORDS]] TEXT.
func slugify(args ...any) (string, error) {
	var text string
	length := 50
	keepsWords := true
	for i, arg := range args {
		fits := true
		switch i {
		case len(args) - 1:
			text, fits = arg.(string)
		case 0:
			length, fits = arg.(int)
		case 1:
			keepsWords, fits = arg.(bool)
		}
		if !fits || (length < 0 && !keepsWords) {
			return "", errors.New("the arguments are an optional length, an optional boolean and a string")
		}
	}
	text = normalize(text)
	if !keepsWords {
		text = text[:min(len(text), length)]
	}
	slug := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '-' || r == '.' }), "-")
	if length <= 0 || len(slug) <= length {
		return slug, nil
	}
	if end := strings.LastIndexByte(slug[:length+1], '-'); end >= 0 {
		return slug[:end], nil
	}
	return slug[:length], nil
}
