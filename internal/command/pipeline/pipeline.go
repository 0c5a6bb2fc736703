// Package pipeline joins reading, the engine and writing. Every command and the public API go through it.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/engine"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules"
)

// ErrRefused says that a run has error records and was set to fail on them.
var ErrRefused = errors.New("the manifests have errors")

// Pipeline may serve many apps at once, which then share their clusters and so their compiled CRDs.
type Pipeline struct {
	clusters state.Cache
}

// New returns a pipeline with every rule.
func New() *Pipeline { return &Pipeline{clusters: state.Cache{Assumed: rules.Assumptions()}} }

// Job is the manifests of one app, with what to do with them.
type Job struct {
	Sources  []manifest.Source
	Settings config.Config
	Host     rule.Host
}

// Result is the outcome of one job.
type Result struct {
	// Streams has one stream for each source.
	Streams []*manifest.Stream
	// Objects lists every object of the input, dropped ones too.
	Objects []*manifest.Object

	run      *engine.Run
	settings config.Config
}

// CheckSettings returns the error that any job with these settings would end in.
func (p *Pipeline) CheckSettings(settings config.Config) error {
	_, err := p.start(Job{Settings: settings})
	return err
}

// Selects reports whether the settings turn a rule on.
func Selects(settings config.Config, id string) bool {
	selected, _ := rules.All.Select(settings) // A job reports a wrong ID.
	return slices.ContainsFunc(selected, func(r *rule.Rule) bool { return r.ID == id })
}

func (p *Pipeline) start(job Job) (*engine.Run, error) {
	if err := job.Settings.Validate(); err != nil {
		return nil, err
	}
	destination, err := p.clusters.Open(job.Settings)
	if err != nil {
		return nil, err
	}
	return engine.New(rule.Scope{Settings: job.Settings, Host: job.Host, Cluster: destination, Known: rules.All})
}

// Normalize edits and judges one app on its own. Errors in objects are records. The error is a
// *manifest.InputError for text that cannot be read, and otherwise the caller's or the environment's.
func (p *Pipeline) Normalize(ctx context.Context, job Job) (*Result, error) {
	streams, err := open(job)
	if err != nil {
		return nil, err
	}
	return p.normalize(ctx, job, streams)
}

func (p *Pipeline) normalize(ctx context.Context, job Job, streams []*manifest.Stream) (*Result, error) {
	result, err := p.edit(ctx, job, streams)
	if err != nil {
		return nil, err
	}
	return result, judge(ctx, result.run)
}

// Edit is the first half of [Pipeline.Normalize], for an app that [Judge] is to see beside others.
func (p *Pipeline) Edit(ctx context.Context, job Job) (*Result, error) {
	streams, err := open(job)
	if err != nil {
		return nil, err
	}
	return p.edit(ctx, job, streams)
}

// ShareCRDs makes the CRDs of each of a cluster's edited apps known to the others.
func ShareCRDs(ctx context.Context, results ...*Result) error {
	return engine.ShareCRDs(ctx, runsOf(results)...)
}

// Judge is the second half, for all the edited apps of one cluster.
func Judge(ctx context.Context, results ...*Result) error { return judge(ctx, runsOf(results)...) }

func runsOf(results []*Result) []*engine.Run {
	runs := make([]*engine.Run, len(results))
	for i, result := range results {
		runs[i] = result.run
	}
	return runs
}

func judge(ctx context.Context, runs ...*engine.Run) error {
	if err := engine.Judge(ctx, runs...); err != nil {
		return err
	}
	for _, run := range runs {
		if err := cmp.Or(run.Annotate(ctx), run.Free(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// Cluster returns the destination that the settings describe.
func (p *Pipeline) Cluster(settings config.Config) (*state.Cluster, error) {
	return p.clusters.Open(settings)
}

func open(job Job) ([]*manifest.Stream, error) {
	streams := make([]*manifest.Stream, len(job.Sources))
	for i, source := range job.Sources {
		if limit := job.Settings.SizeLimit(); int64(len(source.Data)) > limit {
			return nil, manifest.TooLarge(source.Name, limit)
		}
		var err error
		if streams[i], err = manifest.Open(source); err != nil {
			return nil, err
		}
	}
	return streams, nil
}

func (p *Pipeline) edit(ctx context.Context, job Job, streams []*manifest.Stream) (*Result, error) {
	run, err := p.start(job)
	if err != nil {
		return nil, err
	}
	run.MayHoldCRDs = slices.ContainsFunc(streams, func(s *manifest.Stream) bool { return s.Mentions(schema.CRDKind.Kind) })
	parsing, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err = manifest.Parse(parsing, streams, func(o *manifest.Object) {
		if run.Receive(o); run.Err() != nil {
			stop(run.Err())
		}
	})
	if err != nil {
		return nil, err
	}
	result := &Result{Streams: streams, run: run, settings: job.Settings}
	for _, stream := range streams {
		result.Objects = append(result.Objects, stream.Objects()...)
	}
	return result, run.Edit(ctx, result.Objects)
}

// Records lists the caveats, and then every change and finding, by object in the order of the input.
func (r *Result) Records() []finding.Record {
	records := r.caveatRecords()
	for _, o := range r.Objects {
		records = append(records, o.Records...)
	}
	return records
}

// PassesErrors reports whether onError is warn.
func (r *Result) PassesErrors() bool { return r.settings.OnError == config.Warn }

// Failed reports whether there is an error record while onError is fail.
func (r *Result) Failed() bool {
	isError := func(record finding.Record) bool { return record.Severity == finding.Error }
	return !r.PassesErrors() && slices.ContainsFunc(r.Objects, func(o *manifest.Object) bool { return slices.ContainsFunc(o.Records, isError) })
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

// CRDs returns those that the app installs.
func (r *Result) CRDs() []*schema.CRD { return r.run.CRDs }

// NamespaceOf returns where Argo CD puts an object: nowhere if its kind is known to be cluster-scoped.
func (r *Result) NamespaceOf(o *manifest.Object) string {
	if r.run.Cluster().IsClusterScoped(o.Kind()) {
		return ""
	}
	return o.LiveNamespace()
}
