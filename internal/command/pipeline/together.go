package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/kube/reads"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Group is apps that are judged together.
type Group struct {
	Members []*Member
	// Setting must cover all that the members' deployers have in common.
	Setting cache.Digest
	// Copy, if set, is a folder that is named anew for each revision, and from which the members are read.
	Copy string
	// Base is the judged group that the members' Base is made of, or nil.
	Base *Group

	hasKeys bool
}

// Member is one of the apps that are judged together.
type Member struct {
	App deploy.App
	// Terms must cover what else its Deployer is made from.
	Terms string
	// Cluster tells its destination from those of the others. Base is what the base revision applies there, or nil.
	Cluster string
	Base    *state.Revision
	// Unseen is set if App lacks some or all of its objects.
	Unseen *rule.Unseen

	// Result and Errors are what [Pipeline.EditReadable] gives, once the app is judged.
	Result *Result
	Errors []error

	// texts covers its sources, terms all else, and key both. digests has one for each object.
	texts, terms, key cache.Digest
	digests           []cache.Digest
}

// Together edits each app alone, as the plugin would, and then judges the apps of each cluster together.
//
// An app keeps its earlier verdict if it has not changed, and nothing has where its rules looked. It is then not parsed,
// except for the objects that the rules of another app ask about.
func (p *Pipeline) Together(ctx context.Context, g *Group) error {
	if p.Results != nil {
		for _, m := range g.Members {
			m.texts = textsOf(&m.App)
		}
	}
	if p.Results == nil || p.Results.Disk == nil || !p.addKeys(g) {
		if err := p.editMembers(ctx, g, g.Members); err != nil {
			return err
		}
		return p.judgeMembers(ctx, g.Members)
	}
	if err := parallel.Each(ctx, len(g.Members), func(i int) { p.recall(g, g.Members[i]) }); err != nil {
		return err
	}
	changed := those(g.Members, func(m *Member) bool { return m.Result == nil })
	if err := p.editMembers(ctx, g, changed); err != nil {
		return err
	}
	now := ledgerOf(g)
	reached := those(g.Members, func(m *Member) bool { return m.isRecalled() && !m.Result.recalled.holdsIn(now) })
	if err := p.editMembers(ctx, g, reached); err != nil {
		return err
	}
	if err := p.judgeMembers(ctx, g.Members); err != nil {
		return err
	}
	judged := slices.Concat(changed, reached)
	return parallel.Each(ctx, len(judged), func(i int) { p.save(g, judged[i], now) })
}

func those(members []*Member, test func(*Member) bool) []*Member {
	return slices.DeleteFunc(slices.Clone(members), func(m *Member) bool { return !test(m) })
}

func (m *Member) isRecalled() bool { return m.Result != nil && m.Result.recalled != nil }

func (p *Pipeline) editMembers(ctx context.Context, g *Group, members []*Member) error {
	earlier := g.Base.objectsByApp()
	return parallel.Each(ctx, len(members), func(i int) {
		m := members[i]
		over := p.Over(m.Base)
		over.earlier, over.memory = earlier[m.App.Name], p.memoryOf(m)
		if g.hasKeys {
			over.log = &reads.Log{}
		}
		m.Result, m.Errors = over.EditReadable(ctx, m.App)
		if g.hasKeys {
			m.addDigests(g)
		}
	})
}

// objectsByApp leaves out the apps with no name, which may be thousands.
func (g *Group) objectsByApp() map[string][]*manifest.Object {
	if g == nil {
		return nil
	}
	objects := map[string][]*manifest.Object{}
	for _, m := range g.Members {
		if m.Result != nil && m.App.Name != "" {
			objects[m.App.Name] = m.Result.Objects
		}
	}
	return objects
}

func (p *Pipeline) judgeMembers(ctx context.Context, members []*Member) error {
	byCluster := map[string][]*Member{}
	for _, m := range members {
		byCluster[m.Cluster] = append(byCluster[m.Cluster], m)
	}
	for _, cluster := range slices.Sorted(maps.Keys(byCluster)) {
		if err := p.judgeCluster(ctx, byCluster[cluster]); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) judgeCluster(ctx context.Context, members []*Member) error {
	var unseen []rule.Unseen
	var edited []*Member
	for _, m := range members {
		unseen = append(unseen, m.unseen()...)
		if m.Result != nil && !m.isRecalled() {
			edited = append(edited, m)
		}
	}
	if len(edited) == 0 {
		return nil
	}
	var runs []*engine.Run
	for _, m := range members {
		if m.Result == nil {
			continue
		}
		run, err := p.runOf(ctx, m.Result)
		if err != nil {
			return err
		}
		run.SetUnseen(unseen)
		runs = append(runs, run)
	}
	if err := judge(ctx, runs); err != nil {
		return err
	}
	return parallel.Each(ctx, len(edited), func(i int) { p.saveMemory(edited[i]) })
}

func (p *Pipeline) runOf(ctx context.Context, result *Result) (*engine.Run, error) {
	if result.recalled == nil {
		return result.run, nil
	}
	scope, err := p.scopeOf(ctx, result.App)
	return engine.Judged(scope, result.Objects), err
}

// unseen returns what the member sends to its cluster, and cannot show to the rules.
func (m *Member) unseen() (unseen []rule.Unseen) {
	if m.Unseen != nil || m.Errors != nil {
		unseen = append(unseen, *cmp.Or(m.Unseen, &rule.Unseen{App: m.App.Name, Namespace: m.App.Settings.Namespace}))
	}
	if m.Result == nil {
		return unseen
	}
	for _, o := range m.Result.Objects {
		if o.IsEncrypted() {
			unseen = append(unseen, rule.Unseen{App: m.App.Name, Namespace: o.LiveNamespace(), Name: o.Name()})
		}
	}
	return unseen
}
