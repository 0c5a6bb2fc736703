package pipeline

import (
	"context"
	"crypto/sha256"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/lib/lossless"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// savedRun is all the members that were judged together.
type savedRun struct {
	Apps []savedApp
	// Catalog is not among the inputs, since only judging shows whether it is needed.
	Catalog state.Trail
}

// savedApp is a judged [Member].
type savedApp struct {
	Objects       []manifest.Saved
	Notes         []finding.Note
	ClusterScoped []schema.GroupVersionKind
	// CanRestore says that its objects are just as its text has them.
	CanRestore bool
}

func (p *Pipeline) save(inputs cache.Digest, members []*Member, catalog state.Trail) {
	saved := make([]savedApp, len(members))
	for i, m := range members {
		// An error that is not the text's may be gone next time.
		if slices.ContainsFunc(m.Errors, func(err error) bool { return !manifest.FailureOf(err).OfInput }) {
			return
		}
		if m.Result != nil && slices.ContainsFunc(m.Result.Records(), func(r finding.Record) bool { return r.Has(finding.IsPassing) }) {
			return
		}
		if m.Result != nil {
			saved[i] = m.Result.save()
			saved[i].CanRestore = saved[i].CanRestore && m.Errors == nil
		}
	}
	if text, isLossless := lossless.Encode(savedRun{saved, catalog}); isLossless {
		cache.Save(p.Results, inputs, text)
	}
}

func (r *Result) save() savedApp {
	cannotRestore := func(s *manifest.Stream) bool { return !s.CanRestore() }
	saved := savedApp{Notes: r.Notes(), CanRestore: !slices.ContainsFunc(r.Streams, cannotRestore)}
	for _, o := range r.Objects {
		saved.Objects = append(saved.Objects, o.Save())
		if r.isClusterScoped(o.Kind()) && !slices.Contains(saved.ClusterScoped, o.Kind()) {
			saved.ClusterScoped = append(saved.ClusterScoped, o.Kind())
		}
	}
	return saved
}

func (p *Pipeline) load(inputs cache.Digest) (saved savedRun, found bool) {
	if p.Results == nil {
		return saved, false
	}
	text, _ := cache.Load[[]byte](p.Results, inputs)
	saved, found = lossless.Decode[savedRun](text)
	return saved, found && p.Clusters.Catalog.Matches(saved.Catalog)
}

// recall gives a member its earlier records. One that has edits, a List or a broken file is parsed and edited for that, but not judged.
func (p *Pipeline) recall(ctx context.Context, m *Member, saved *savedApp) {
	if saved.CanRestore {
		m.Result = restore(m.App, saved)
		return
	}
	p.editMember(ctx, m)
	if m.Result == nil {
		return
	}
	m.Result.recalled = saved
	for i, o := range m.Result.Objects {
		o.Shelve()
		o.TakeVerdict(saved.Objects[i])
	}
}

func restore(app deploy.App, saved *savedApp) *Result {
	streams, _ := open(&app) // The same text has been opened before.
	app.Deployer = deployerOf(&app, streams)
	result := &Result{App: &app, Streams: streams, recalled: saved, secrets: &redact.Secrets{}}
	rest := saved.Objects
	for _, stream := range streams {
		rest = stream.Restore(rest)
		result.Objects = append(result.Objects, stream.Objects()...)
	}
	for _, o := range result.Objects {
		o.AddTo(result.secrets)
	}
	return result
}

type answers = map[[sha256.Size]byte][]byte

// memoryOf returns nil for an app that is not worth an entry.
func (p *Pipeline) memoryOf(app *deploy.App) *rule.Memory {
	if p.Results == nil || (app.Role != deploy.Alone && app.Role != deploy.Managed) || len(app.Sources) == 0 {
		return nil
	}
	known, found := cache.Load[answers](p.Results, memoryKey(app))
	if !found {
		known = answers{}
	}
	return &rule.Memory{Answers: known}
}

func (p *Pipeline) saveMemories(members []*Member) {
	for _, m := range members {
		if m.Result == nil {
			continue
		}
		if memory := m.Result.run.Memory(); memory != nil && memory.HasNews {
			cache.Save(p.Results, memoryKey(m.Result.App), memory.Answers)
		}
	}
}

func memoryKey(app *deploy.App) cache.Digest {
	return textsOf(app).With("verdicts", app.Settings.Namespace)
}
