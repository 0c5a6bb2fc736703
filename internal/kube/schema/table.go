package schema

import (
	"slices"
	"strings"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"
)

// TableRow gives defaults that a kind's CRD states inside atomic lists, so that they can be written with no CRD at hand.
// It holds only fields that every release serving the version knows, or that came together with the map
// that holds them, since a field that the cluster does not know fails the apply.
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

// TableShape returns a shape that knows only the table's defaults, or nil if the table lacks the kind.
func TableShape(table []TableRow, kind kschema.GroupVersionKind) *Shape {
	for _, row := range table {
		if row.Kind == kind.Kind && slices.Contains(row.Groups, kind.Group) && slices.Contains(row.Versions, kind.Version) {
			root := &Shape{}
			for _, d := range Under("spec", row.Defaults) {
				root.addDefault(d)
			}
			return root
		}
	}
	return nil
}

func (s *Shape) addDefault(d TableDefault) {
	s.grow(d.Path).Default = d.Value
	last := strings.LastIndexByte(d.Path, '.')
	parent := s.grow(d.Path[:last])
	parent.Defaulted = append(parent.Defaulted, d.Path[last+1:])
	slices.Sort(parent.Defaulted)
}

// grow returns the shape at path, and makes those on the way.
func (s *Shape) grow(path string) *Shape {
	for step := range strings.SplitSeq(path, ".") {
		name, isList := strings.CutSuffix(step, "[]")
		if s.Fields == nil {
			s.Type, s.Undeclared, s.Fields = Struct, Kept, map[string]*Shape{}
		}
		if s.Fields[name] == nil {
			s.Fields[name] = &Shape{Custom: true}
		}
		if s = s.Fields[name]; isList {
			if s.Element == nil {
				s.Type, s.Atomic, s.Element = List, true, &Shape{Custom: true}
			}
			s = s.Element
		}
	}
	return s
}
