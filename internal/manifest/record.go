package manifest

import (
	"errors"
	"io/fs"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/redact"
)

// Report adds a record about the value at path. Call it before the edit that it describes,
// while the path still leads to the text that the user wrote.
func (o *Object) Report(path Path, record finding.Record) {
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

// SourceName returns the name of the source that the object was read from.
func (o *Object) SourceName() string { return o.fragment.document.stream.Name }

// FailureOf describes the error of a file or an app.
func FailureOf(err error) finding.Failure {
	if cause, ok := errors.AsType[*InputError](err); ok {
		return finding.Failure{Position: cause.Position, Message: cause.Reason, OfInput: true}
	}
	if cause, ok := err.(*fs.PathError); ok { //nolint:errorlint // A wrapped one has more to say than its cause.
		return finding.Failure{Position: finding.Position{File: cause.Path}, Message: cause.Err.Error()}
	}
	return finding.Failure{Message: err.Error()}
}
