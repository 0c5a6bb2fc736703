package plan

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/dump"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// revision is one environment in the working tree or in the base, rendered.
type revision struct {
	*argocd.Deployment
	name string
	// isGuessed says that nobody has said that its roots belong together.
	isGuessed bool
	settings  config.Config
	// top is the folder of its checkout.
	top string
	// isCopy says that top is not the user's working tree.
	isCopy bool
	// isBase says that its findings are only compared, and so need no place in a file.
	isBase bool
	// base is the judged revision that this one is a change from, or nil.
	base *judged
}

// judged is a revision with every rule run.
type judged struct {
	revision
	pipeline    *pipeline.Pipeline
	group       *pipeline.Group
	roots, apps []*app
	// copies has the apps' objects by where they go, in the order of the apps.
	copies map[place][]owned
	// applied has the same objects as the base of a later revision, by the address of their cluster.
	applied map[string]*state.Revision
}

// app is an Application or a root, with what the rules made of it.
type app struct {
	*argocd.App
	// result is nil if nothing could be read.
	result   *pipeline.Result
	failures []finding.Failure
	// definition is the Application, with Argo CD's objections as its records.
	definition *manifest.Object
	// namespace is nil unless the sync itself applies one.
	namespace *impliedNamespace
	// values has the findings about what its charts are given.
	values []report.Object
}

// objects returns those that Argo CD gets.
func (a *app) objects() []*manifest.Object {
	if a == nil || a.result == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(a.result.Objects), (*manifest.Object).Dropped)
}

// place is where an object will be.
type place struct {
	server          string
	kind            schema.GroupKind
	namespace, name string
}

func (a *app) placeOf(o *manifest.Object) place {
	return place{a.Cluster.Server, o.Kind().GroupKind(), a.result.NamespaceOf(o), o.Name()}
}

// owned is an object with the app that has it.
type owned struct {
	app    *app
	object *manifest.Object
}

// judge runs the rules. With editsAll, even an app that does not go through preadmit is edited.
func judge(ctx context.Context, p *pipeline.Pipeline, r revision, editsAll bool) (*judged, error) {
	found := slices.Concat(r.Roots, r.Apps)
	all := make([]*app, len(found))
	members := make([]*pipeline.Member, len(found))
	for i, a := range found {
		server := a.Cluster.Server
		members[i] = &pipeline.Member{App: r.toDeploy(a, editsAll), Terms: termsOf(a), Cluster: server, Base: r.baseOf(server)}
		if a.IsIncomplete() {
			members[i].Unseen = unseen(a)
		}
	}
	implied := r.impliedNamespaces(p)
	group := r.groupOf(slices.Concat(implied.members(), members, r.hiddenApps()))
	if err := p.Together(ctx, group); err != nil {
		return nil, err
	}
	for i, m := range members {
		a := &app{App: found[i], result: m.Result}
		if m.Errors == nil && len(a.objects()) == 0 && a.NeedsObjects() {
			m.Errors = []error{argocd.ErrEmpty}
		}
		a.failures = append(a.Failures(ctx), a.PlaceErrors(ctx, m.Errors)...)
		all[i] = a
	}
	j := &judged{
		revision: r, pipeline: p, group: group, roots: all[:len(r.Roots)], apps: all[len(r.Roots):],
		copies: map[place][]owned{}, applied: map[string]*state.Revision{},
	}
	j.keepNamespaces(implied)
	for _, a := range all {
		j.addCopies(a)
	}
	return j, cmp.Or(j.judgeDefinitions(ctx), j.judgeValues(ctx))
}

// unseen gives the zero value for a root, which may lead to anything.
func unseen(a *argocd.App) *rule.Unseen {
	if a.IsRoot() {
		return &rule.Unseen{}
	}
	return &rule.Unseen{App: a.Name, Namespace: a.Application.Destination().Namespace}
}

// hiddenApps stands in for the apps of the base that may be gone only because something above them was not rendered.
func (r revision) hiddenApps() (members []*pipeline.Member) {
	if r.base == nil {
		return nil
	}
	// All roots go by the name "".
	exists, isIncomplete := map[string]bool{}, map[string]bool{}
	for _, a := range slices.Concat(r.Roots, r.Apps) {
		name := unseen(a).App
		exists[name], isIncomplete[name] = true, isIncomplete[name] || a.IsIncomplete()
	}
	hides := func(a *argocd.App) bool {
		return isIncomplete[unseen(a.Owner).App] || (a.IsGenerated() && slices.ContainsFunc(r.Sets, func(s argocd.Set) bool {
			return s.Name == a.Object.Name() && (s.Failure != nil || len(s.Gaps) > 0)
		}))
	}
	for _, old := range r.base.Apps {
		if !exists[old.Name] && slices.ContainsFunc(slices.Collect(old.Ancestry()), hides) {
			members = append(members, &pipeline.Member{App: deploy.App{Name: old.Name}, Cluster: old.Cluster.Server, Unseen: unseen(old)})
		}
	}
	return members
}

func (r revision) groupOf(members []*pipeline.Member) *pipeline.Group {
	argoCDs := map[string]argoapi.Installation{}
	for server, argoCD := range r.ArgoCDs {
		settings := *argoCD
		settings.Contents = nil // Only the definitions are judged by it, and they are not kept.
		argoCDs[server] = settings
	}
	group := &pipeline.Group{Members: members, Setting: cache.DigestOf(r.name, dump.ForHash(argoCDs))}
	if r.isCopy {
		group.Copy = r.top
	}
	if r.base != nil {
		group.Base = r.base.group
	}
	return group
}

func termsOf(a *argocd.App) string {
	if a.IsRoot() {
		return ""
	}
	return a.Home.Server + argosync.TermsOf(a.Application)
}

// toDeploy adds to an app's render what is known only once all apps are found.
func (r revision) toDeploy(a *argocd.App, editsAll bool) deploy.App {
	rendered := a.Rendered
	rendered.Deployer = a.Deployer(r.ArgoCDs)
	if editsAll {
		rendered.Sources = slices.Clone(rendered.Sources)
		for i := range rendered.Sources {
			rendered.Sources[i].IsSentAsIs = false
		}
	}
	return rendered
}

// baseOf returns nil unless a change is judged. A cluster that the base does not deploy to is empty in it.
func (r revision) baseOf(server string) *state.Revision {
	if r.base == nil {
		return nil
	}
	return cmp.Or(r.base.applied[server], &state.Revision{})
}

func (j *judged) addCopies(a *app) {
	applied := cmp.Or(j.applied[a.Cluster.Server], &state.Revision{})
	j.applied[a.Cluster.Server] = applied
	for _, o := range a.objects() {
		if at := a.placeOf(o); o.IsNamed() {
			j.copies[at] = append(j.copies[at], owned{a, o})
			applied.AddFrom(a.result.App, o, at.namespace)
		}
	}
}

// judgeDefinitions puts the Applications of each Argo CD before the rules that know what it objects to.
func (j *judged) judgeDefinitions(ctx context.Context) error {
	byHome := map[string][]*app{}
	for _, a := range j.apps {
		byHome[a.Home.Server] = append(byHome[a.Home.Server], a)
	}
	for home, apps := range byHome {
		definitions := deploy.App{
			Role: deploy.Definitions, Settings: j.settings.RuleChoice(), Deployer: &argosync.Deployer{Installation: j.ArgoCDs[home]},
		}
		for _, a := range apps {
			definitions.Sources = append(definitions.Sources, manifest.Source{Name: j.originName(a), Data: manifest.YAML(a.Application.Value)})
		}
		result, err := j.pipeline.Over(j.baseOf(home)).Normalize(ctx, definitions)
		if err != nil {
			return err
		}
		for i, o := range result.Objects {
			apps[i].definition = o
		}
	}
	return nil
}

func (j *judged) originName(a *app) string {
	switch {
	case a.IsGenerated():
		return "the ApplicationSet " + a.Object.Name()
	case a.Owner.IsRoot():
		// From the top, so that it is the same in every revision.
		real, _ := paths.Real(a.Owner.Sources[0].Path)
		below, _ := filepath.Rel(j.top, real)
		return "the root " + filepath.ToSlash(below)
	}
	return "the app " + a.Owner.Name
}
