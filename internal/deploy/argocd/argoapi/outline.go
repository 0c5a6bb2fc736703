package argoapi

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Kinds are those that [Outlines] describes.
var Kinds = []kschema.GroupKind{ApplicationKind, ApplicationSetKind, ProjectKind}

// Outlines returns the schemas of Argo CD's kinds, for when their CRDs are not at hand.
func Outlines() schema.Outlines {
	all := schema.Outlines{}
	for _, kind := range Kinds {
		all[kind.WithVersion(version)] = func() *schema.Shape { return types().structs[kind.Kind] }
	}
	return all
}

// UnknownField is a field that the cluster drops, or refuses in a server-side apply.
type UnknownField struct {
	manifest.Field
	// Siblings are the fields that may stand in its place.
	Siblings []string
	// Since is the later release that brought it, or the zero version if no release has it.
	Since config.ArgoCDVersion
}

// UnknownFields returns the fields of an object that a release lacks. The zero release has those of all.
func UnknownFields(o *manifest.Object, release config.ArgoCDVersion) (unknown []UnknownField) {
	if o.Kind().Version != version || !slices.Contains(Kinds, o.Kind().GroupKind()) {
		return nil
	}
	table := types()
	isUnknown := func(s *schema.Site) bool {
		if s.Shape == nil {
			return s.Parent.Undeclared == schema.Refused
		}
		since, isLate := table.since[s.Shape]
		return isLate && release != (config.ArgoCDVersion{}) && !release.AtLeast(since.Major, since.Minor)
	}
	for _, site := range table.structs[o.Kind().Kind].Find(o.Value(), isUnknown) {
		if last := len(unknown) - 1; last >= 0 && isWithin(site.Path, unknown[last].Path) {
			continue
		}
		unknown = append(unknown, UnknownField{site.Field, slices.Sorted(maps.Keys(site.Parent.Fields)), table.since[site.Shape]})
	}
	return unknown
}

func isWithin(path, outer manifest.Path) bool {
	return len(path) > len(outer) && path.StartsWith(outer)
}

// parsedTable is [typeTable] as shapes.
type parsedTable struct {
	lines   map[string][]string
	structs map[string]*schema.Shape
	since   map[*schema.Shape]config.ArgoCDVersion
}

var types = sync.OnceValue(func() *parsedTable {
	t := &parsedTable{lines: map[string][]string{}, structs: map[string]*schema.Shape{}, since: map[*schema.Shape]config.ArgoCDVersion{}}
	for line := range strings.Lines(strings.ReplaceAll(typeTable, "\n ", " ")) {
		if words := strings.Fields(line); len(words) > 0 {
			t.lines[words[0]] = words[1:]
		}
	}
	for _, kind := range Kinds {
		t.structNamed(kind.Kind)
	}
	return t
})

func (t *parsedTable) structNamed(name string) *schema.Shape {
	if t.structs[name] == nil {
		t.structs[name] = &schema.Shape{Type: schema.Struct, Fields: map[string]*schema.Shape{}}
		t.addFields(t.structs[name], name)
	}
	return t.structs[name]
}

func (t *parsedTable) addFields(to *schema.Shape, line string) {
	for _, word := range t.lines[line] {
		if other, takesIn := strings.CutPrefix(word, "+"); takesIn {
			t.addFields(to, other)
			continue
		}
		word, release, isLate := strings.Cut(word, "@")
		word, isRequired := strings.CutSuffix(word, "!")
		name, spelled, _ := strings.Cut(word, ":")
		to.Fields[name] = new(t.shapeOf(spelled))
		if isRequired {
			to.Required = append(to.Required, name)
		}
		if isLate {
			t.since[to.Fields[name]], _ = config.ParseArgoCDVersion(release) // A test reads the table.
		}
	}
}

var plainTypes = map[string]schema.Type{
	"": schema.Text, "bool": schema.Boolean, "int": schema.Integer, "int-or-string": schema.IntOrText, "any": schema.Any,
}

func (t *parsedTable) shapeOf(spelled string) schema.Shape {
	plain, isPlain := plainTypes[spelled]
	switch {
	case isPlain:
		return schema.Shape{Type: plain}
	case spelled == "object":
		return schema.Shape{Type: schema.Struct, Undeclared: schema.Kept}
	case strings.HasPrefix(spelled, "[]"):
		return schema.Shape{Type: schema.List, Atomic: true, Element: new(t.shapeOf(spelled[len("[]"):]))}
	case strings.HasPrefix(spelled, "{}"):
		return schema.Shape{Type: schema.Map, Element: new(t.shapeOf(spelled[len("{}"):]))}
	case strings.Contains(spelled, "|"):
		return schema.Shape{Type: schema.Text, Check: oneOf(strings.Split(spelled, "|"))}
	}
	return *t.structNamed(spelled)
}

func oneOf(choices []string) func(value any) error {
	return func(value any) error {
		if text, _ := value.(string); !slices.Contains(choices, text) {
			return fmt.Errorf("must be one of %s", strings.Join(choices, ", "))
		}
		return nil
	}
}
