package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
	"github.com/preadmit/preadmit/internal/manifest"
)

func (s *suite) compareVerdicts(t *testing.T) {
	counts, tool := tally{}, s.tool.serverRules().applying(testcluster.ServerSide)
	random, admitted := s.newRandom(), s.admitted(t)
	for range seededCount(t, 300) {
		original := admitted.draw(random)
		mistake := mistakeIn(random, original)
		mistaken, where := original.With(mistake...), fmt.Sprint(original, ", ", mistake)
		counts["objects"]++
		_, refusal := s.cluster.DryRun(t.Context(), mistaken)
		if refusal != nil {
			counts["refused by the server"]++
		}
		switch got := tool.filter(mistaken.YAML()).run(t); {
		case got.code == 0:
			if _, err := s.cluster.DryRun(t.Context(), object.One(t, got.stdout)); err != nil {
				counts.fault(t, "missed", where, err)
			} else if refusal != nil {
				counts["repaired"]++
			}
		case got.code != 1:
			counts.fault(t, "crashes", where, got.stderr)
		case refusal == nil:
			counts.fault(t, "false alarms", where, got.stderr)
		default:
			counts["stopped"]++
		}
	}
	counts.print(fmt.Sprint("mistakes, seed ", s.seed), "objects", "refused by the server", "stopped", "repaired", "missed", "false alarms", "crashes")
}

// mistakeIn misspells a key, leaves it out, or gives it a value that is wrong in type or content.
func mistakeIn(random *rand.Rand, o object.Object) []object.Edit {
	fields := slices.DeleteFunc(o.Fields(), func(f manifest.Field) bool {
		return f.Path.Last().IsIndex || isServersOwn(f.Path) || f.Path.String() == "metadata"
	})
	if len(fields) == 0 {
		return []object.Edit{object.Set("metadata.lables", map[string]any{})}
	}
	field := oneOf(random, fields)
	misspelled := field.Path[:len(field.Path)-1].Key(field.Key() + "x")
	mistakes := [][]object.Edit{{object.Remove(field.Path)}, {object.Remove(field.Path), {Path: misspelled, Value: field.Value}}}
	for _, value := range wrongValues(field.Value) {
		mistakes = append(mistakes, []object.Edit{{Path: field.Path, Value: value}})
	}
	return oneOf(random, mistakes)
}

func wrongValues(right any) []any {
	wrong := []any{nil, "", "Not valid!", "7", int64(-1), int64(0), 1.5, true, []any{}, map[string]any{}}
	switch right := right.(type) {
	case string:
		return append(wrong, strings.ToUpper(right), strings.Repeat("a", 70))
	case int64:
		return append(wrong, fmt.Sprint(right), int64(100_000))
	case bool:
		return append(wrong, fmt.Sprint(right), !right)
	case []any:
		return append(wrong, slices.Concat(right, right))
	}
	return append(wrong, []any{right})
}
