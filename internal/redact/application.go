package redact

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
)

// Application says whether the apps below an Application or ApplicationSet render Secrets.
// A value cannot be traced through a chart, so the outcome decides: if a value changes and no Secret does,
// it is not in a Secret and may be shown. A value that stays the same need not be shown at all.
type Application struct {
	HasSecrets, ChangesSecrets bool
}

type leaf struct{ key, text string }

// Mask changes two revisions of the Application. Either may be nil.
func (a Application) Mask(before, after map[string]any) {
	old, current := leavesOf(before), leavesOf(after)
	walk(before, "", false, func(l leaf) (string, bool) { return a.hide(l, current, Mask) })
	standIn := ChangedMask
	if before == nil {
		standIn = Mask
	}
	walk(after, "", false, func(l leaf) (string, bool) { return a.hide(l, old, standIn) })
}

// leavesOf returns the values of a revision, with their keys and without.
func leavesOf(object map[string]any) map[leaf]bool {
	leaves := map[leaf]bool{}
	walk(object, "", false, func(l leaf) (string, bool) {
		leaves[l] = true
		leaves[leaf{text: l.text}] = true
		return "", false
	})
	return leaves
}

var harmlessName = lazyRegexp(`(?i)(^|\.)(image|tag|imageTag|repository|registry|digest|version|replicas|replicaCount|cpu|memory)$`)

// hide returns what stands in for a value, given the values of the other revision.
func (a Application) hide(l leaf, other map[leaf]bool, mask string) (standIn string, isHidden bool) {
	isPassword := passwordName().MatchString(l.key)
	switch {
	case other[l]:
		return "…", isPassword || a.HasSecrets
	case isPassword:
		return mask, true
	case harmlessName().MatchString(l.key):
		return "", false
	}
	// A value that only moves, or a line that may hold several, can be in a Secret that stays as it is.
	return mask, a.ChangesSecrets || (a.HasSecrets && (other[leaf{text: l.text}] || l.key == unparsedLine))
}

// carriers are the fields of a spec that hand values to a chart, a plugin or a template.
var carriers = []string{
	"values", "valuesObject", "parameters", "env", "extVars", "tlas", "patch", "elements", "elementsYaml", "templatePatch",
}

// unparsedLine is the key of a line of YAML that a template keeps from parsing.
const unparsedLine = " "

// walk replaces the values that are carried or named like a secret. YAML in a text becomes its value.
func walk(value any, key string, isCarried bool, replace func(leaf) (string, bool)) any {
	switch v := value.(type) {
	case map[string]any:
		walkMap(v, isCarried, replace)
	case []any:
		for i, item := range v {
			v[i] = walk(item, key, isCarried, replace)
		}
	case string, int64, float64:
		text := fmt.Sprint(v)
		if _, isText := v.(string); isText && slices.Contains(carriers, key) && strings.Contains(text, ":") {
			return walkText(text, replace)
		}
		if text != "" && (isCarried || passwordName().MatchString(key)) {
			if standIn, isHidden := replace(leaf{key, text}); isHidden {
				return standIn
			}
		}
	}
	return value
}

// walkMap takes the value of a {name, value} pair to have the name as its key.
func walkMap(fields map[string]any, isCarried bool, replace func(leaf) (string, bool)) {
	name, _ := fields["name"].(string)
	isParameter := isCarried && name != "" && (fields["value"] != nil || fields["string"] != nil)
	for key, field := range fields {
		switch {
		case !isParameter:
			fields[key] = walk(field, key, isCarried || slices.Contains(carriers, key), replace)
		case key != "name":
			fields[key] = walk(field, name, true, replace)
		}
	}
}

func walkText(text string, replace func(leaf) (string, bool)) any {
	var parsed any
	if yaml.Unmarshal([]byte(text), &parsed) == nil && hasChildren(parsed) {
		return walk(parsed, "", true, replace)
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if standIn, isHidden := replace(leaf{unparsedLine, line}); isHidden && line != "" {
			lines[i] = standIn
		}
	}
	return strings.Join(lines, "\n")
}

func hasChildren(value any) bool {
	fields, _ := value.(map[string]any)
	items, _ := value.([]any)
	return len(fields)+len(items) > 0
}
