package manifest

import (
	"strings"

	"github.com/preadmit/preadmit/internal/redact"
)

// Severity says how much a record matters. The values are those of the KRM function specification.
type Severity string

const (
	// Info marks a change that leaves the meaning as it was.
	Info Severity = "info"
	// Warning marks a change of meaning, or a doubt that depends on something outside the input.
	Warning Severity = "warning"
	// Error marks an object that is certain to be refused or to do nothing.
	Error Severity = "error"
)

// Change says what a rule did.
type Change string

const (
	// Unchanged marks a finding.
	Unchanged Change = ""
	// Added marks a new field or list item.
	Added Change = "add"
	// Replaced marks a new value for a stated field.
	Replaced Change = "replace"
	// Removed marks a field or list item that is gone.
	Removed Change = "remove"
	// Dropped marks a whole object that is gone.
	Dropped Change = "drop"
)

// Record is one change or finding. Results, reports and diffs are views of records.
type Record struct {
	Rule     string
	Severity Severity
	Object   Ref
	Position Position
	// Field is the path within the object, or "" for the object as a whole.
	Field  string
	Change Change
	// Old and New are the values before and after a change. A Secret's are [redact.Mask].
	Old, New any
	// Message gives the cause, and WayOut what the user can do about it.
	Message string
	WayOut  string
	// Subject tells the record from others at its field, for the baseline.
	Subject Subject
}

// IsChange reports whether the record is that of an edit.
func (r Record) IsChange() bool { return r.Change != Unchanged }

// Mask hides the secrets that the record quotes.
func (r *Record) Mask(m *redact.Masker) {
	r.Object.Mask(m)
	r.Field = m.Name(r.Field)
	r.Old, r.New = m.Value(r.Old), m.Value(r.New)
	r.Message, r.WayOut = m.Text(r.Message), m.Text(r.WayOut)
	r.Subject = Subject{Item: m.Name(r.Subject.Item), Value: m.Text(r.Subject.Value)}
}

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

// Report adds a record about the value at path. Call it before the edit that it describes,
// while the path still leads to the text that the user wrote.
func (o *Object) Report(path Path, record Record) {
	// Only a Secret's own value matters here, and that of another object may have been freed.
	var maskable redact.Object
	if o.HoldsSecrets() {
		maskable = o.maskable(o.Value())
	}
	steps := path.Steps()
	record.Object, record.Field, record.Position = o.Ref(), showablePath(maskable, path).String(), o.Position(path)
	record.Old, record.New = maskable.Field(steps, record.Old), maskable.Field(steps, record.New)
	record.Subject = o.subjectAt(path)
	o.Records, o.recordPaths = append(o.Records, record), append(o.recordPaths, path)
}

// Retract removes the findings of a rule. Its changes stay.
func (o *Object) Retract(rule string) {
	kept := 0
	for i, record := range o.Records {
		if record.Rule != rule || record.IsChange() {
			o.Records[kept], o.recordPaths[kept] = record, o.recordPaths[i]
			kept++
		}
	}
	o.Records, o.recordPaths = o.Records[:kept], o.recordPaths[:kept]
}

// RecordPath returns the path of the field that Records[i] is about.
func (o *Object) RecordPath(i int) Path { return o.recordPaths[i] }
