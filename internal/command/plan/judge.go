package plan

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	kinds "github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules"
)

// judged is one environment of one revision, with every rule run.
type judged struct {
	*argocd.Deployment
	options argocd.Options
	env     argocd.Environment
	// holders has the copies of each object, in the order of the apps.
	holders map[place][]held
	// definitions has each app's Application, with Argo CD's objections as its records.
	definitions map[*argocd.App]*manifest.Object
}

// place is where an object will be.
type place struct {
	server          string
	kind            schema.GroupKind
	namespace, name string
}

type held struct {
	app    *argocd.App
	object *manifest.Object
}

func placeOf(a *argocd.App, o *manifest.Object) place {
	return place{a.Cluster.Server, o.Kind().GroupKind(), a.Result.NamespaceOf(o), o.Name()}
}

func judge(ctx context.Context, options argocd.Options, env argocd.Environment) (*judged, error) {
	found, err := argocd.Follow(ctx, options, env)
	if err != nil {
		return nil, err
	}
	j := &judged{Deployment: found, options: options, env: env, holders: map[place][]held{}, definitions: map[*argocd.App]*manifest.Object{}}
	byCluster := map[string][]*argocd.App{}
	for _, a := range slices.Concat(found.Inputs, found.Apps) {
		if a.Result != nil {
			byCluster[a.Cluster.Server] = append(byCluster[a.Cluster.Server], a)
		}
	}
	for _, server := range slices.Sorted(maps.Keys(byCluster)) {
		if err := j.judgeCluster(ctx, byCluster[server]); err != nil {
			return nil, err
		}
	}
	return j, j.judgeDefinitions(ctx)
}

func (j *judged) judgeCluster(ctx context.Context, apps []*argocd.App) error {
	results := make([]*pipeline.Result, len(apps))
	for i, a := range apps {
		results[i] = a.Result
	}
	if err := pipeline.ShareCRDs(ctx, results...); err != nil {
		return err
	}
	for _, a := range apps {
		for _, o := range a.Objects() {
			if at := placeOf(a, o); o.IsNamed() {
				j.holders[at] = append(j.holders[at], held{a, o})
			}
		}
		if a.Definition != nil {
			a.Host.Plan.ArgoCD = j.ArgoCDs[a.Home.Server]
			a.Host.Plan.AlsoIn = func(o *manifest.Object) []string { return j.rivalsFor(a, o) }
		}
	}
	return pipeline.Judge(ctx, results...)
}

// rivalsFor returns the other apps that track an object.
func (j *judged) rivalsFor(a *argocd.App, o *manifest.Object) (names []string) {
	tracks := func(h held) bool {
		_, isHook := argosync.Phases(h.object)
		return h.app.Definition != nil && !isHook && !(argosync.Sync{New: h.object, AppOptions: h.app.Host.Plan.SyncOptions}).IsPartial()
	}
	if !o.IsNamed() || !tracks(held{a, o}) {
		return nil
	}
	for _, other := range j.holders[placeOf(a, o)] {
		// An object that thousands of apps share needs no list of them all.
		if len(names) > 6 {
			break
		}
		if other.app.Name == a.Name || slices.Contains(names, other.app.Name) || !tracks(other) {
			continue
		}
		if o.Kind() != kinds.CRDKind || len(manifest.Differences(o.Value()["spec"], other.object.Value()["spec"])) > 0 {
			names = append(names, other.app.Name)
		}
	}
	return names
}

// applied is [rule.Plan.Before] for a later revision.
func (j *judged) applied(server string, o *manifest.Object) rule.Applied {
	for _, namespace := range []string{o.LiveNamespace(), ""} {
		if copies := j.holders[place{server, o.Kind().GroupKind(), namespace, o.Name()}]; len(copies) > 0 {
			old := copies[len(copies)-1].object
			return rule.Applied{Object: old, WasRefused: old.IsRefused}
		}
	}
	return rule.Applied{}
}

func (j *judged) settings() config.Config {
	return j.options.Common.Defaults.Merge(j.env.Settings).Merge(j.options.Common.Overrides)
}

// judgeDefinitions puts the Applications of each Argo CD before the rules that know what it objects to.
func (j *judged) judgeDefinitions(ctx context.Context) error {
	byHome := map[string][]*argocd.App{}
	for _, a := range j.Apps {
		byHome[a.Home.Server] = append(byHome[a.Home.Server], a)
	}
	for home, apps := range byHome {
		sources := make([]manifest.Source, len(apps))
		for i, a := range apps {
			sources[i] = manifest.Source{Name: j.originName(a), Data: manifest.YAML(a.Application.Value)}
		}
		plan := &rule.Plan{Role: rule.Definitions, ArgoCD: j.ArgoCDs[home]}
		objects, err := j.judgeOnly(ctx, sources, j.settings(), plan, "argocd/sync-options", "argocd/unknown-fields", "argocd/destination", "argocd/project", "argocd/duplicate-app")
		if err != nil {
			return err
		}
		for i, o := range objects {
			j.definitions[apps[i]] = o
		}
	}
	return nil
}

func (j *judged) originName(a *argocd.App) string {
	switch {
	case a.IsGenerated():
		return "the ApplicationSet " + a.Object.Name()
	case a.Owner.Definition == nil:
		// From the top, so that it is the same in every revision.
		real, _ := paths.Real(a.Owner.Sources[0].Path)
		below, _ := filepath.Rel(j.options.Store.Root(), real)
		return "the root " + filepath.ToSlash(below)
	}
	return "the app " + a.Owner.Name
}

// judgeOnly runs those of the rules that the settings select, on objects that no app renders as such.
func (j *judged) judgeOnly(ctx context.Context, sources []manifest.Source, settings config.Config, plan *rule.Plan, ids ...string) ([]*manifest.Object, error) {
	selected, err := rules.All.Select(settings)
	ids = slices.DeleteFunc(ids, func(id string) bool {
		return !slices.ContainsFunc(selected, func(r *rule.Rule) bool { return r.ID == id })
	})
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	job := pipeline.Job{Sources: sources, Settings: config.Config{Only: ids, MaxSize: settings.MaxSize}, Host: rule.Host{Plan: plan}}
	result, err := j.options.Pipeline.Normalize(ctx, job)
	if err != nil {
		return nil, err
	}
	return result.Objects, nil
}
