// Package pipeline joins reading, the rules and writing. Every command and the public API go through it.
package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules"
)

// ErrRefused says that a run has error records and was set to fail on them.
var ErrRefused = errors.New("the manifests have errors")

// Pipeline normalizes manifests under one Config. It may serve several runs at once, which then share parsed CRDs.
type Pipeline struct {
	settings config.Config
	engine   *rules.Engine
}

// New checks the settings.
func New(settings config.Config) (*Pipeline, error) {
	engine, err := rules.NewEngine(settings)
	if err != nil {
		return nil, err
	}
	return &Pipeline{settings: settings, engine: engine}, nil
}

// Result is the outcome of one run.
type Result struct {
	// Streams has one stream for each source.
	Streams []*manifest.Stream
	// Objects lists every object of the input, dropped ones too.
	Objects []*manifest.Object
	// Records lists every change and finding, by object in the order of the input.
	Records []manifest.Record
	// Failed says that there is an error record and that onError is fail.
	Failed bool
}

// Run normalizes sources that are applied together. Errors in objects are records. The error is a
// *manifest.InputError for text that cannot be read, and otherwise a fault of the environment.
func (p *Pipeline) Run(ctx context.Context, host rules.Host, sources ...manifest.Source) (*Result, error) {
	streams := make([]*manifest.Stream, len(sources))
	for i, source := range sources {
		var err error
		if streams[i], err = open(source, p.settings); err != nil {
			return nil, err
		}
	}
	return p.run(ctx, host, streams)
}

func open(source manifest.Source, settings config.Config) (*manifest.Stream, error) {
	if int64(len(source.Data)) > settings.SizeLimit() {
		return nil, manifest.TooLarge(source.Name, settings.SizeLimit())
	}
	return manifest.Open(source)
}

func (p *Pipeline) run(ctx context.Context, host rules.Host, streams []*manifest.Stream) (*Result, error) {
	objects, err := p.engine.Run(ctx, host, streams)
	if err != nil {
		return nil, err
	}
	result := &Result{Streams: streams, Objects: objects}
	for _, o := range objects {
		result.Records = append(result.Records, o.Records...)
	}
	result.Failed = p.settings.OnError != config.Warn &&
		slices.ContainsFunc(result.Records, func(r manifest.Record) bool { return r.Severity == manifest.Error })
	return result, nil
}

// Output returns the normalized stream, or ErrRefused and nothing if the run failed.
func (r *Result) Output() (manifest.Text, error) {
	if r.Failed {
		return nil, ErrRefused
	}
	return manifest.Join(r.Streams)
}
