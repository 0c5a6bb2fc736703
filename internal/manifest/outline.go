package manifest

import "bytes"

// Outline is [Skim] for a text of which the bulk is of no interest. It leaves out what is indented below that key.
func Outline(text []byte, bulk string) (root Field, isPlain bool) {
	var kept []byte
	// column is that of the key, or -1 outside its block.
	column := -1
	for line := range bytes.Lines(text) {
		content := bytes.TrimLeft(line, " ")
		indent := len(line) - len(content)
		if column >= 0 && (indent > column || isBlank(content)) {
			continue
		}
		column = -1
		if string(bytes.TrimSuffix(content, []byte(":\n"))) == bulk {
			column = indent
		}
		kept = append(kept, line...)
	}
	return Skim(kept)
}

// Outline returns the object's root. That may lack the value of the key bulk, if leaving it out spares parsing it.
func (o *Object) Outline(bulk string) Field {
	if o.isRestored && len(o.base) == 0 {
		if root, isPlain := Outline(o.fragment.result(), bulk); isPlain {
			return root
		}
	}
	return o.Get()
}
