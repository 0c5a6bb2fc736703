package schema

import (
	"slices"
	"strings"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"
)

// Table is a [Finder] over the defaults that preadmit ships for popular operators, for use when their CRDs are not at hand.
type Table []TableRow

// TableRow gives the defaults that a kind's CRD declares inside atomic lists. An unknown field fails an apply,
// so list only fields that every release serving the version has, or that came together with their parent.
type TableRow struct {
	Groups, Versions []string
	Kind             string
	// Defaults start at spec.
	Defaults []TableDefault
}

// TableDefault is a default at a path such as endpoints[].relabelings[].action.
type TableDefault struct {
	Path  string
	Value any
}

// Under moves defaults below a path.
func Under(prefix string, defaults []TableDefault) []TableDefault {
	moved := make([]TableDefault, len(defaults))
	for i, d := range defaults {
		moved[i] = TableDefault{prefix + "." + d.Path, d.Value}
	}
	return moved
}

// Find returns a shape that has nothing but the table's defaults.
func (table Table) Find(kind kschema.GroupVersionKind) (Schema, error) {
	for _, row := range table {
		if row.Kind == kind.Kind && slices.Contains(row.Groups, kind.Group) && slices.Contains(row.Versions, kind.Version) {
			root := &Shape{}
			for _, d := range Under("spec", row.Defaults) {
				root.addDefault(d)
			}
			return Schema{Defaults: root}, nil
		}
	}
	return Schema{}, nil
}

func (s *Shape) addDefault(d TableDefault) {
	s.grow(d.Path).Default = d.Value
	last := strings.LastIndexByte(d.Path, '.')
	parent := s.grow(d.Path[:last])
	parent.Defaulted = append(parent.Defaulted, d.Path[last+1:])
	slices.Sort(parent.Defaulted)
}

// grow returns the shape at path, and creates any that are missing.
func (s *Shape) grow(path string) *Shape {
	for step := range strings.SplitSeq(path, ".") {
		name, isList := strings.CutSuffix(step, "[]")
		if s.Fields == nil {
			s.Type, s.Undeclared, s.Fields = Struct, Kept, map[string]*Shape{}
		}
		if s.Fields[name] == nil {
			s.Fields[name] = &Shape{Custom: true}
		}
		s = s.Fields[name]
		if isList {
			if s.Element == nil {
				s.Type, s.Atomic, s.Element = List, true, &Shape{Custom: true}
			}
			s = s.Element
		}
	}
	return s
}
