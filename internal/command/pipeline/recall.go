package pipeline

import (
	"bytes"
	"crypto/sha256"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/kube/reads"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// savedApp is a judged [Member].
type savedApp struct {
	// Streams has the objects of each source, and Digests those of [Member.addDigests].
	Streams       [][]manifest.Saved
	Digests       []cache.Digest
	Notes         []finding.Note
	ClusterScoped []schema.GroupVersionKind
	// Read is where its rules have looked, and Found the digest of what was there.
	Read  []reads.Area
	Found []byte
	// Catalog is not among the inputs, since only judging shows whether it is needed.
	Catalog state.Trail
	// Copy has the spellings of [Group.Copy].
	Copy []string
}

func (s *savedApp) holdsIn(now ledger) bool { return bytes.Equal(now.digestOf(s.Read), s.Found) }

// save leaves out an app with a broken file, and one whose verdict may be another next time.
func (p *Pipeline) save(g *Group, m *Member, now ledger) {
	r := m.Result
	if r == nil || m.Errors != nil || slices.ContainsFunc(r.Records(), func(r finding.Record) bool { return r.Has(finding.IsPassing) }) {
		return
	}
	saved := savedApp{Digests: m.digests, Notes: r.Notes(), Read: r.run.Log.Areas(), Catalog: p.Clusters.Catalog.Trail(), Copy: g.spellings()}
	saved.Found = now.digestOf(saved.Read)
	for _, stream := range r.Streams {
		objects, canRestore := stream.Save()
		if !canRestore {
			return
		}
		saved.Streams = append(saved.Streams, objects)
	}
	for _, o := range r.Objects {
		if r.isClusterScoped(o.Kind()) && !slices.Contains(saved.ClusterScoped, o.Kind()) {
			saved.ClusterScoped = append(saved.ClusterScoped, o.Kind())
		}
	}
	cache.Save(p.Results, m.key, saved)
}

// moveTo names the present copy wherever a file of an earlier one is named.
func (s *savedApp) moveTo(spellings []string) {
	if slices.Equal(s.Copy, spellings) {
		return
	}
	respell := replacer(s.Copy, spellings).Replace
	for i := range s.Notes {
		note := &s.Notes[i]
		note.File, note.Message = respell(note.File), respell(note.Message)
	}
	for _, o := range slices.Concat(s.Streams...) {
		for i := range o.Records {
			r := &o.Records[i]
			r.Position.File, r.Message, r.WayOut = respell(r.Position.File), respell(r.Message), respell(r.WayOut)
		}
	}
}

// recall gives a member its earlier result, if the cache has one. Whether the other apps still allow that is not known yet.
func (p *Pipeline) recall(g *Group, m *Member) {
	saved, isFound := cache.Load[savedApp](p.Results, m.key)
	if !isFound || !p.Clusters.Catalog.Matches(saved.Catalog) {
		return
	}
	saved.moveTo(g.spellings())
	app := m.App
	streams, _ := open(&app) // The same text has been opened before.
	app.Deployer = deployerOf(&app, streams)
	m.Result = &Result{App: &app, Streams: streams, recalled: &saved, secrets: &redact.Secrets{}}
	for i, stream := range streams {
		stream.Restore(saved.Streams[i])
		m.Result.Objects = append(m.Result.Objects, stream.Objects()...)
	}
	for _, o := range m.Result.Objects {
		o.AddTo(m.Result.secrets)
	}
	m.digests = saved.Digests
}

type answers = map[[sha256.Size]byte][]byte

// memoryOf returns nil for an app that is not worth an entry.
func (p *Pipeline) memoryOf(m *Member) *rule.Memory {
	app := &m.App
	if p.Results == nil || (app.Role != deploy.Alone && app.Role != deploy.Managed) || len(app.Sources) == 0 {
		return nil
	}
	known, found := cache.Load[answers](p.Results, m.memoryKey())
	if !found {
		known = answers{}
	}
	return &rule.Memory{Answers: known}
}

func (p *Pipeline) saveMemory(m *Member) {
	if memory := m.Result.run.Memory(); memory != nil && memory.HasNews {
		cache.Save(p.Results, m.memoryKey(), memory.Answers)
	}
}

func (m *Member) memoryKey() cache.Digest {
	return m.texts.With("verdicts", m.App.Settings.Namespace)
}
