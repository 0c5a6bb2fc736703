package schema

// Size is how large a value is.
type Size struct {
	// Bytes is a lower bound on its length as JSON, once defaults are filled in.
	Bytes int
	// Values counts the values in it at any depth, and Maps counts the maps among them.
	Values, Maps int
}

// Measure sizes a value without filling in its defaults, since defaults within defaults can multiply. s may be nil.
func (s *Shape) Measure(value any) Size {
	const plenty = 1 << 30
	var size Size
	size.add(s, value)
	size.Bytes = min(size.Bytes, plenty)
	return size
}

// Memory is about the number of bytes that Go needs for the value.
func (s Size) Memory() int64 {
	const perValue, perMap = 56, 300
	return int64(s.Bytes) + perValue*int64(s.Values) + perMap*int64(s.Maps)
}

var unknownShape = &Shape{}

func (s *Size) add(shape *Shape, value any) {
	if shape == nil {
		shape = unknownShape
	}
	s.Bytes++
	s.Values++
	switch v := value.(type) {
	case nil:
		s.Bytes += max(shape.defaultSize-1, 0)
	case string:
		s.Bytes += len(v)
	case int64:
		for ; v/10 != 0; v /= 10 {
			s.Bytes++
		}
	case []any:
		for _, item := range v {
			s.add(shape.Element, item)
		}
	case map[string]any:
		s.Maps++
		for key, child := range v {
			s.Bytes += len(key)
			s.add(shape.Child(key), child)
		}
		for _, name := range shape.Defaulted {
			if _, stated := v[name]; !stated {
				s.Bytes += len(name) + shape.Fields[name].defaultSize
			}
		}
	}
}
