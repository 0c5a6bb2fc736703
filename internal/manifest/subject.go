package manifest

import (
	"strings"

	"github.com/preadmit/preadmit/internal/redact"
)

// Subject tells a record from others of its rule at the same field. It is empty for a Secret.
type Subject struct {
	// Item has the names of the list items that hold the field, as "web/PORT".
	Item string
	// Value is the field's value, if that is a scalar.
	Value string
}

func (o *Object) subjectAt(path Path) Subject {
	if o.HoldsSecrets() || path.Last().Key == redact.LastApplied {
		return Subject{}
	}
	var names []string
	for i, step := range path {
		if !step.IsIndex {
			continue
		}
		if name := o.At(path[:i+1]).Get("name").Text(); name != "" {
			names = append(names, name)
		}
	}
	return Subject{Item: strings.Join(names, "/"), Value: scalarText(o.At(path).Value)}
}
