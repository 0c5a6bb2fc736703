package schema

import (
	"cmp"
	"slices"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Type is what a value must be.
type Type uint8

const (
	// Any takes every value, and nothing is known about what is inside.
	Any Type = iota
	// Text takes a string.
	Text
	// Integer takes an integer.
	Integer
	// Number takes any number.
	Number
	// Boolean takes true and false.
	Boolean
	// IntOrText takes an integer or a string.
	IntOrText
	// Quantity takes a built-in resource quantity, as a number or a string.
	Quantity
	// Bytes takes base64.
	Bytes
	// Struct takes a map with declared fields.
	Struct
	// Map takes a map whose values all have one shape.
	Map
	// List takes a list.
	List
)

// Undeclared is what a server-side apply does with a field that a Struct does not declare.
type Undeclared uint8

const (
	// Refused fails the apply.
	Refused Undeclared = iota
	// Pruned lets the apply succeed without the field.
	Pruned
	// Kept stores the field.
	Kept
)

// Shape is the structure of a value, be it of a built-in or of a custom kind.
type Shape struct {
	Type       Type
	Fields     map[string]*Shape
	Undeclared Undeclared
	// Defaulted lists the Fields that have a Default, in order.
	Defaulted []string
	// Required lists the Fields that must be stated. Only an outline has it; see [Schema].
	Required []string
	// Element is the shape of a Map's values or a List's items.
	Element *Shape
	// Atomic says that a server-side apply replaces the value as a unit, and does not merge it.
	Atomic bool
	// Keys identify the items of a keyed List. A List that is neither keyed nor Atomic is a set.
	Keys []ListKey
	// Custom says that a CRD or the table declares the value. Only those have Nullable and Default.
	Custom   bool
	Nullable bool
	Default  any
	// defaultSize is a lower bound on the length of Default as JSON.
	defaultSize int
	// SinceMinor is the Kubernetes release that brought a built-in field, or 0 for an old one.
	SinceMinor uint
	// Check, if set, gives the error of decoding a value that has the right Type.
	Check func(value any) error
}

// ListKey is a field that identifies list items, with the value that it has when left out.
type ListKey struct {
	Name    string
	Default any
}

// Child returns the shape of a map's entry, or nil if there is none declared.
func (s *Shape) Child(key string) *Shape {
	if s.Type == Map {
		return s.Element
	}
	return s.Fields[key]
}

// Site is a value in an object, with what the schema says about it.
type Site struct {
	manifest.Field
	// Shape is nil for an undeclared field. Parent is nil for the root.
	Shape, Parent *Shape
	// InAtomic says that the value is atomic or lies inside one that is.
	InAtomic bool
}

// Is reports whether the value is declared with that type.
func (s *Site) Is(t Type) bool { return s.Shape != nil && s.Shape.Type == t }

// IsUnknown reports whether the value is a field that a server-side apply refuses.
func (s *Site) IsUnknown() bool { return s.Shape == nil && s.Parent.Undeclared == Refused }

// IsMisfit is true of a null, of an undeclared field, and of a value that its shape does not plainly take.
// A string in place of a number or a string counts, since it may be a number in quotes.
func (s *Site) IsMisfit() bool {
	if s.Shape == nil || s.Value == nil {
		return true
	}
	switch wanted := s.Shape.Type; s.Value.(type) {
	case string:
		return wanted != Any && wanted != Text && wanted != Quantity && wanted != Bytes
	case int64:
		return wanted != Any && wanted != Integer && wanted != Number && wanted != IntOrText && wanted != Quantity
	case bool:
		return wanted != Any && wanted != Boolean
	case []any:
		return wanted != Any && wanted != List
	case map[string]any:
		return wanted != Any && wanted != Struct && wanted != Map
	}
	return true
}

// Find returns the sites of root that pass the test, ordered by path. The test must not keep its argument.
func (s *Shape) Find(root any, test func(*Site) bool) []Site {
	f := finder{test: test, path: make(manifest.Path, 0, 16)}
	f.visit(root, s, nil, false)
	slices.SortFunc(f.found, func(a, b Site) int { return ComparePaths(a.Path, b.Path) })
	return f.found
}

// ComparePaths orders paths by key and index, a parent before its children.
func ComparePaths(a, b manifest.Path) int {
	return slices.CompareFunc(a, b, func(x, y manifest.Step) int { return cmp.Or(cmp.Compare(x.Key, y.Key), x.Index-y.Index) })
}

type finder struct {
	test func(*Site) bool
	// path and site are reused for every value, since most are skipped.
	path  manifest.Path
	site  Site
	found []Site
}

func (f *finder) visit(value any, shape, parent *Shape, inAtomic bool) {
	inAtomic = inAtomic || (shape != nil && shape.Atomic)
	f.site = Site{manifest.Field{Path: f.path, Value: value, Exists: true}, shape, parent, inAtomic}
	if f.test(&f.site) {
		f.site.Path = slices.Clone(f.path)
		f.found = append(f.found, f.site)
	}
	if shape == nil {
		return
	}
	depth := len(f.path)
	switch v := value.(type) {
	case map[string]any:
		if shape.Type == Struct || shape.Type == Map {
			for key, child := range v {
				f.path = append(f.path[:depth], manifest.Step{Key: key})
				f.visit(child, shape.Child(key), shape, inAtomic)
			}
		}
	case []any:
		if shape.Type == List {
			for i, item := range v {
				f.path = append(f.path[:depth], manifest.Step{Index: i, IsIndex: true})
				f.visit(item, shape.Element, shape, inAtomic)
			}
		}
	}
	f.path = f.path[:depth]
}
