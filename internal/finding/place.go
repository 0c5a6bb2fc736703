package finding

import (
	"fmt"
	"strings"

	"github.com/preadmit/preadmit/internal/redact"
)

// Ref names an object.
type Ref struct {
	APIVersion, Kind, Namespace, Name string
}

// Mask hides a secret that has become part of the name.
func (r *Ref) Mask(m *redact.Masker) { r.Namespace, r.Name = m.Name(r.Namespace), m.Name(r.Name) }

// String returns "Kind namespace/name".
func (r Ref) String() string {
	switch {
	case r.Name == "":
		return r.Kind
	case r.Namespace == "":
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// LastingName returns the name without the hash that kustomize appends to a generated one, which changes with the content.
func (r Ref) LastingName() string {
	if stem, hasHash := CutHash(r.Name); hasHash && (r.Kind == "ConfigMap" || r.Kind == "Secret") {
		return stem
	}
	return r.Name
}

// CutHash returns what comes before a name's last part, if that may be a hash of kustomize's.
func CutHash(name string) (stem string, hasHash bool) {
	const hashLength, hashLetters = 10, "2456789bcdfghkmt"
	at := len(name) - hashLength - 1
	if at <= 0 || name[at] != '-' || strings.Trim(name[at+1:], hashLetters) != "" {
		return name, false
	}
	return name[:at], true
}

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Position is a place in a source. Lines and columns count from 1; 0 means unknown.
type Position struct {
	File   string
	Line   int
	Column int
	// Template is the chart template that Helm's "# Source:" comment names.
	Template string
}

func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.File == "":
		return fmt.Sprintf("line %d", p.Line)
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}
