package conformance

import (
	"math/rand/v2"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/internal/manifest"
)

// theirs is valid as a name, as a label and as base64, so that most fields take it.
const theirs = "them"

const randomChanges = 3

// itemByList holds an item for the lists that take no plain string.
var itemByList = map[string]map[string]any{
	"rules":            {"apiGroups": []any{""}, "resources": []any{"pods"}, "verbs": []any{"get"}},
	"ingress":          {},
	"egress":           {},
	"env":              {"name": theirs},
	"imagePullSecrets": {"name": theirs},
	"secrets":          {"name": theirs},
	"volumes":          {"name": theirs, "emptyDir": map[string]any{}},
	"tolerations":      {"key": theirs, "operator": "Exists"},
	"subjects":         {"kind": "Group", "name": theirs},
}

// changeOf gives a field another value of its type.
func changeOf(field manifest.Field) object.Edit {
	change := object.Edit{Path: field.Path, Value: theirs}
	switch value := field.Value.(type) {
	case bool:
		change.Value = !value
	case int64:
		change.Value = value + 1
	case float64:
		change.Value = value / 2
	case map[string]any:
		change.Path = field.Path.Key(theirs)
	case []any:
		change.Value = append(slices.Clone(value), itemFor(field.Key()))
	case string:
		change.Value = changedText(field.Key(), value)
	}
	return change
}

func itemFor(list string) any {
	if item, found := itemByList[list]; found {
		return item
	}
	return "example.com/" + theirs
}

func changedText(key, text string) string {
	quantity, err := resource.ParseQuantity(text)
	switch {
	case err == nil && !quantity.IsZero():
		return resource.NewMilliQuantity(quantity.MilliValue()/2, quantity.Format).String()
	case key == "image":
		name, _, _ := strings.Cut(text, ":")
		return name + ":latest"
	case key == "caBundle":
		return "Y2VydGlmaWNhdGU="
	}
	return theirs
}

// otherWritersChanges fills every zero and empty value that the source states, and whatever else an edit removed.
// It adds a key to each free map, and changes some more fields of the live object, defaulted ones included.
func otherWritersChanges(random *rand.Rand, source, output, live object.Object) []object.Edit {
	changes := []object.Edit{object.Set("metadata.labels."+theirs, theirs)}
	if source.Kind() == "Secret" || source.Kind() == "ConfigMap" {
		changes = append(changes, object.Set("data."+theirs, theirs))
	}
	for _, field := range source.Fields() {
		isRemoved := field.Len() == 0 && !output.In(field.Path).Exists
		if (object.IsZero(field.Value) || isRemoved) && !isServersOwn(field.Path) {
			changes = append(changes, changeOf(field))
		}
	}
	scalars := slices.DeleteFunc(withoutGenerated(live, source).Fields(), func(f manifest.Field) bool {
		// A renamed item is another item, after which the indexes in records no longer hold.
		return f.Len() > 0 || isServersOwn(f.Path) || f.Key() == "name"
	})
	for _, field := range someOf(random, randomChanges, scalars) {
		changes = append(changes, changeOf(field))
	}
	return changes
}

// authorsChanges are what a user may do next to a source that was saved with edits. Each is tried alone.
// They cover the fields that defaults are known to follow from, and some of the edits' neighbours.
func authorsChanges(random *rand.Rand, source, saved object.Object) [][]object.Edit {
	var changes, neighbours [][]object.Edit
	edited := object.Differences(source.Root(), saved.Root())
	for _, field := range source.Fields() {
		if isServersOwn(field.Path) || field.Len() > 0 || !isAtSamePlace(field.Path, source, saved) {
			continue
		}
		parent := field.Path[:len(field.Path)-1]
		switch {
		case field.Path.Under("subjects") && field.Key() == "kind" && field.Text() == "ServiceAccount":
			changes = append(changes, []object.Edit{{Path: field.Path, Value: "Group"}, object.Remove(parent.Key("namespace"))})
		case field.Path.Under("subjects") && field.Key() == "kind":
			changes = append(changes, []object.Edit{{Path: field.Path, Value: "ServiceAccount"}, {Path: parent.Key("namespace"), Value: theirs}})
		case field.Key() == "image", field.Key() == "port", parent.Last().Key == "max":
			changes = append(changes, []object.Edit{changeOf(field)})
		case slices.ContainsFunc(edited, func(d object.Difference) bool { return areNeighbours(d.Want.Path, field.Path) }):
			neighbours = append(neighbours, []object.Edit{changeOf(field)})
		}
	}
	if source.Kind() == "NetworkPolicy" {
		changes = append(changes, []object.Edit{object.Set("spec.egress", []any{map[string]any{}})})
	}
	return append(changes, someOf(random, randomChanges, neighbours)...)
}

// isAtSamePlace is false below a list that lost or gained items, where one index names different items.
func isAtSamePlace(path manifest.Path, source, saved object.Object) bool {
	for i, step := range path {
		if step.IsIndex && source.In(path[:i]).Len() != saved.In(path[:i]).Len() {
			return false
		}
	}
	return true
}

// areNeighbours reports whether a field lies below the map that holds an edit.
func areNeighbours(edit, field manifest.Path) bool {
	parent := edit[:len(edit)-1]
	return len(field) >= len(parent) && slices.Equal(field[:len(parent)], parent)
}
