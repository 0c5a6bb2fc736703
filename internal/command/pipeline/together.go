package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/lib/parallel"
)

// Member is one of the apps that are judged together.
type Member struct {
	App deploy.App
	// Cluster tells its destination from those of the others. Base is what the base revision applies there, or nil.
	Cluster string
	Base    *state.Revision
	// Unseen is set if App lacks some or all of its objects.
	Unseen *rule.Unseen

	// Result and Errors are what [Pipeline.EditReadable] gives, once the app is judged.
	Result *Result
	Errors []error
}

// Together edits each app alone, as the plugin would, and then judges the apps of each cluster together.
//
// What an app's rules find depends on all the other apps. So records are taken from an earlier run only if nothing at all has
// changed, and then no object is parsed. Otherwise the rules run, and only the API server's verdicts on unchanged apps are reused.
//
// setting must cover all that the members' Deployer and Base say. The digest that is returned covers the whole judgement.
func (p *Pipeline) Together(ctx context.Context, members []*Member, setting cache.Digest) (cache.Digest, error) {
	inputs, isKeepable := p.inputsOf(members, setting)
	if saved, found := p.load(inputs); isKeepable && found {
		recall := func(i int) { p.recall(ctx, members[i], &saved.Apps[i]) }
		return inputs.With(fmt.Sprint(saved.Catalog)), parallel.Each(ctx, len(members), recall)
	}
	if err := parallel.Each(ctx, len(members), func(i int) { p.editMember(ctx, members[i]) }); err != nil {
		return inputs, err
	}
	byCluster := map[string][]*Result{}
	unseen := unseenByCluster(members)
	for _, m := range members {
		if m.Result != nil {
			m.Result.run.SetUnseen(unseen[m.Cluster])
			byCluster[m.Cluster] = append(byCluster[m.Cluster], m.Result)
		}
	}
	for _, cluster := range slices.Sorted(maps.Keys(byCluster)) {
		if err := Judge(ctx, byCluster[cluster]...); err != nil {
			return inputs, err
		}
	}
	p.saveMemories(members)
	catalog := p.Clusters.Catalog.Trail()
	if isKeepable {
		p.save(inputs, members, catalog)
	}
	return inputs.With(fmt.Sprint(catalog)), nil
}

func unseenByCluster(members []*Member) map[string][]rule.Unseen {
	unseen := map[string][]rule.Unseen{}
	for _, m := range members {
		if m.Unseen != nil || m.Errors != nil {
			app := cmp.Or(m.Unseen, &rule.Unseen{App: m.App.Name, Namespace: m.App.Settings.Namespace})
			unseen[m.Cluster] = append(unseen[m.Cluster], *app)
		}
		if m.Result == nil {
			continue
		}
		for _, o := range m.Result.Objects {
			if o.IsEncrypted() {
				unseen[m.Cluster] = append(unseen[m.Cluster], rule.Unseen{App: m.App.Name, Namespace: o.LiveNamespace(), Name: o.Name()})
			}
		}
	}
	return unseen
}

func (p *Pipeline) editMember(ctx context.Context, m *Member) {
	m.Result, m.Errors = p.Over(m.Base).EditReadable(ctx, m.App)
}
