// Package pipeline joins parsing, the engine and writing. Every command and the public API go through it.
package pipeline

import (
	"cmp"
	"context"
	"slices"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/deploy/kubectl"
	"github.com/preadmit/preadmit/internal/engine"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/kube/reads"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules"
)

// Pipeline may serve many apps at once, which then share their clusters and so their compiled CRDs.
type Pipeline struct {
	Clusters *state.Cache
	// Results, if set, keeps verdicts. See [Pipeline.Together].
	Results *cache.Results

	setupFiles *parallel.Memo[string, cache.Digest]

	// The rest is for one app. earlier are its objects in the base revision.
	base    *state.Revision
	earlier []*manifest.Object
	log     *reads.Log
	memory  *rule.Memory
}

// New returns a pipeline with every rule.
func New() *Pipeline {
	return &Pipeline{Clusters: &state.Cache{Assumed: rules.Assumptions()}, setupFiles: &parallel.Memo[string, cache.Digest]{}}
}

// Over returns a pipeline that judges objects as updates of a base revision, which may be nil.
func (p *Pipeline) Over(base *state.Revision) *Pipeline {
	over := *p
	over.base = base
	return &over
}

// CheckSettings returns the error that any app with these settings would end in.
func (p *Pipeline) CheckSettings(settings config.Config) error {
	_, err := p.start(context.Background(), &deploy.App{Settings: settings})
	return err
}

// Lookup returns what lists the objects of the setting cluster, or nil if that is not set.
func (p *Pipeline) Lookup(settings config.Config) func(kschema.GroupKind) ([]*manifest.Object, error) {
	if len(settings.Cluster) == 0 {
		return nil
	}
	return func(kind kschema.GroupKind) ([]*manifest.Object, error) {
		destination, err := p.Clusters.Open(settings)
		if err != nil {
			return nil, err
		}
		return destination.Live.List(kind)
	}
}

func (p *Pipeline) scopeOf(ctx context.Context, app *deploy.App) (rule.Scope, error) {
	destination, err := p.Clusters.Open(app.Settings)
	return rule.Scope{App: app, Cluster: destination, Context: ctx, AllRules: rules.All}, err
}

func (p *Pipeline) start(ctx context.Context, app *deploy.App) (*engine.Run, error) {
	if err := app.Settings.Validate(); err != nil {
		return nil, err
	}
	scope, err := p.scopeOf(ctx, app)
	if err != nil {
		return nil, err
	}
	scope.Memory = p.memory
	return engine.New(scope)
}

// Normalize edits and judges one app on its own. Errors in objects are records. The error is a
// *manifest.InputError for text that cannot be read, and otherwise the caller's or the environment's.
func (p *Pipeline) Normalize(ctx context.Context, app deploy.App) (*Result, error) {
	result, err := p.Edit(ctx, app)
	if err != nil {
		return nil, err
	}
	return result, Judge(ctx, result)
}

// Edit is the first half of [Pipeline.Normalize], for an app that [Judge] is to see beside others.
func (p *Pipeline) Edit(ctx context.Context, app deploy.App) (*Result, error) {
	streams, err := open(&app)
	if err != nil {
		return nil, err
	}
	return p.edit(ctx, &app, streams)
}

// EditReadable is [Pipeline.Edit] without the sources that do not parse, so that one broken file hides no other.
// The result is nil if nothing could be read.
func (p *Pipeline) EditReadable(ctx context.Context, app deploy.App) (*Result, []error) {
	if len(app.Sources) == 0 {
		return nil, nil
	}
	result, err := p.Edit(ctx, app)
	if err == nil {
		return result, nil
	}
	if len(app.Sources) == 1 {
		return nil, []error{err}
	}
	var errs []error
	app.Sources = slices.DeleteFunc(slices.Clone(app.Sources), func(source manifest.Source) bool {
		_, err := manifest.Load(ctx, source)
		if err != nil {
			errs = append(errs, err)
		}
		return err != nil
	})
	if result, err = p.Edit(ctx, app); err != nil {
		return nil, append(errs, err)
	}
	return result, errs
}

// Judge is the second half, for all the edited apps of one cluster. The CRDs that each installs are schemas for the others.
func Judge(ctx context.Context, results ...*Result) error {
	runs := make([]*engine.Run, len(results))
	for i, result := range results {
		runs[i] = result.run
	}
	return judge(ctx, runs)
}

func judge(ctx context.Context, runs []*engine.Run) error {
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

func open(app *deploy.App) ([]*manifest.Stream, error) {
	streams := make([]*manifest.Stream, len(app.Sources))
	for i, source := range app.Sources {
		if limit := app.Settings.SizeLimit(); int64(len(source.Data)) > limit {
			return nil, manifest.TooLarge(source.Name, limit)
		}
		var err error
		if streams[i], err = manifest.Open(source); err != nil {
			return nil, err
		}
	}
	return streams, nil
}

// deployerOf takes Argo CD to deploy an app unless nothing points to it: no setting, no annotation and no live object.
func deployerOf(app *deploy.App, streams []*manifest.Stream) deploy.Deployer {
	switch {
	case app.Deployer != nil:
		return app.Deployer
	case app.IsAppliedByHand() && len(app.Settings.Cluster) == 0 && !slices.ContainsFunc(streams, argosync.IsMentionedIn):
		return kubectl.Deployer{}
	}
	return &argosync.Deployer{}
}

func (p *Pipeline) edit(ctx context.Context, app *deploy.App, streams []*manifest.Stream) (*Result, error) {
	app.Deployer = deployerOf(app, streams)
	run, err := p.start(ctx, app)
	if err != nil {
		return nil, err
	}
	manifest.Borrow(streams, p.earlier)
	run.Base, run.Log = p.base, p.log
	run.MayHoldCRDs = slices.ContainsFunc(streams, func(s *manifest.Stream) bool { return s.Mentions(schema.CRDKind.Kind) })
	parsing, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err = manifest.Parse(parsing, streams, func(o *manifest.Object) {
		run.Receive(o)
		if err := run.Err(); err != nil {
			stop(err)
		}
	})
	if err != nil {
		return nil, err
	}
	result := &Result{App: app, Streams: streams, run: run, secrets: &run.Secrets}
	for _, stream := range streams {
		result.Objects = append(result.Objects, stream.Objects()...)
	}
	return result, run.Edit(ctx, result.Objects)
}
