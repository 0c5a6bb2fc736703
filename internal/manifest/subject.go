package manifest

import (
	"strings"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/redact"
)

func (o *Object) subjectAt(path Path) finding.Subject {
	if o.HoldsSecrets() || path.Last().Key == redact.LastApplied {
		return finding.Subject{}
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
	return finding.Subject{Item: strings.Join(names, "/"), Value: scalarText(o.At(path).Value)}
}
