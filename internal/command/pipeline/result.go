package pipeline

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// ErrRefused says that a run has error records and was set to fail on them.
var ErrRefused = errors.New("the manifests have errors")

// Result is the outcome of one app.
type Result struct {
	App *deploy.App
	// Streams has one stream for each source.
	Streams []*manifest.Stream
	// Objects lists every object of the input, dropped ones too.
	Objects []*manifest.Object

	// A result whose verdicts come from the cache has recalled, and no run.
	run      *engine.Run
	recalled *savedApp
	secrets  *redact.Secrets
}

// Records lists the notes, and then every change and finding, by object in the order of the input.
func (r *Result) Records() []finding.Record {
	records := r.noteRecords()
	for _, o := range r.Objects {
		records = append(records, o.Records...)
	}
	return records
}

// PassesErrors reports whether onError is warn.
func (r *Result) PassesErrors() bool { return r.App.Settings.OnError == config.Warn }

// Failed reports whether there is an error record while onError is fail.
func (r *Result) Failed() bool {
	isError := func(record finding.Record) bool { return record.Severity == finding.Error }
	hasError := func(o *manifest.Object) bool { return slices.ContainsFunc(o.Records, isError) }
	return !r.PassesErrors() && slices.ContainsFunc(r.Objects, hasError)
}

// IsEmpty reports whether the output has no object.
func (r *Result) IsEmpty() bool {
	return !slices.ContainsFunc(r.Objects, func(o *manifest.Object) bool { return !o.Dropped() })
}

// Output returns the normalized stream, or ErrRefused and nothing if the run failed.
func (r *Result) Output() (manifest.Text, error) {
	if r.Failed() {
		return nil, ErrRefused
	}
	return manifest.Join(r.Streams)
}

// Secrets returns the app's own. Its records have them masked already.
func (r *Result) Secrets() *redact.Secrets { return r.secrets }

// Unwritable finds the edits that would stop a render because they cannot be put into the text.
func (r *Result) Unwritable() []error {
	if !slices.ContainsFunc(r.Objects, (*manifest.Object).Changed) {
		return nil
	}
	if _, err := manifest.Join(r.Streams); err != nil {
		return []error{err}
	}
	return nil
}

// NamespaceOf returns where Argo CD puts an object: nowhere if its kind is known to be cluster-scoped.
func (r *Result) NamespaceOf(o *manifest.Object) string {
	if r.isClusterScoped(o.Kind()) {
		return ""
	}
	return o.LiveNamespace()
}

func (r *Result) isClusterScoped(kind schema.GroupVersionKind) bool {
	if r.recalled != nil {
		return slices.Contains(r.recalled.ClusterScoped, kind)
	}
	return r.run.Cluster().IsClusterScoped(kind)
}
