package plan

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// impliedNamespace is the Namespace of CreateNamespace=true, which is judged as an app of one object.
type impliedNamespace struct {
	argosync.NamespaceTask
	*pipeline.Member
	// mayExist says that it is applied only if the cluster lacks it, which is not known.
	mayExist bool
}

// impliedNamespaces has an entry for each app, which is nil if its sync applies none.
type impliedNamespaces []*impliedNamespace

func (r revision) impliedNamespaces(p *pipeline.Pipeline) impliedNamespaces {
	all := make(impliedNamespaces, len(r.Apps))
	for i, a := range r.Apps {
		if task, exists := a.Deployer(nil).NamespaceTask(); exists && len(a.Sources) > 0 {
			all[i] = r.impliedBy(p, a, task)
		}
	}
	return all
}

// impliedBy returns nil for a Namespace that is only to be created, and exists already.
func (r revision) impliedBy(p *pipeline.Pipeline, a *argocd.App, task argosync.NamespaceTask) *impliedNamespace {
	cluster, err := p.Clusters.Open(a.Rendered.Settings)
	if err != nil {
		return nil // The app itself fails for it.
	}
	base, query := r.baseOf(a.Cluster.Server), state.Query{Kind: inventory.Namespace, Name: task.Name, ClusterScoped: true}
	live, _ := cluster.Live.Find(query) // Judging any object reports the error.
	earlier, _ := base.Find(query)
	if !task.IsManaged && cmp.Or(live.Object, earlier.Object) != nil {
		return nil
	}
	source := manifest.Source{Name: a.Name, Data: manifest.YAML(task.Manifest), Route: manifest.Route{IsSentAsIs: true}}
	implied := deploy.App{
		Role: deploy.Implied, Sources: []manifest.Source{source}, Settings: a.Rendered.Settings, Deployer: a.Deployer(r.ArgoCDs),
	}
	mayExist := !task.IsManaged && !live.IsAbsent && len(validation.IsDNS1123Label(task.Name)) == 0
	n := &impliedNamespace{task, &pipeline.Member{App: implied, Terms: termsOf(a), Cluster: a.Cluster.Server, Base: base}, mayExist}
	// Its labels are not known then, so the apps must not see it.
	if n.mayExist {
		n.Cluster += " apart"
	}
	return n
}

// members go before the apps, and those with labels last, since the last copy of a Namespace counts.
func (all impliedNamespaces) members() []*pipeline.Member {
	var bare, managed []*pipeline.Member
	for _, n := range all {
		switch {
		case n == nil:
		case n.IsManaged:
			managed = append(managed, n.Member)
		default:
			bare = append(bare, n.Member)
		}
	}
	return append(bare, managed...)
}

// keepNamespaces gives each app its judged Namespace, unless a manifest takes its place, and adds that to what the revision leaves.
func (j *judged) keepNamespaces(all impliedNamespaces) {
	owners := j.namespaceOwners()
	for i, n := range all {
		if n == nil || n.Result == nil {
			continue
		}
		a := j.apps[i]
		others := owners[place{server: a.Cluster.Server, name: n.Name}]
		if slices.Contains(others, a) || (len(others) > 0 && !n.IsManaged) {
			continue
		}
		a.namespace = n
		if !n.Result.Failed() {
			j.applied[a.Cluster.Server] = cmp.Or(j.applied[a.Cluster.Server], &state.Revision{})
			j.applied[a.Cluster.Server].AddFrom(n.Result.App, n.Result.Objects[0], "")
		}
	}
}

// namespaceOwners returns the apps that have each Namespace among their manifests.
func (j *judged) namespaceOwners() map[place][]*app {
	owners := map[place][]*app{}
	for _, a := range slices.Concat(j.roots, j.apps) {
		for _, o := range a.objects() {
			if o.Kind().GroupKind() == inventory.Namespace && (owned{a, o}).schedule().IsListed {
				at := place{server: a.Cluster.Server, name: o.Name()}
				owners[at] = append(owners[at], a)
			}
		}
	}
	return owners
}

// describeNamespace returns nothing if no rule has anything to say of the implied one.
func (a *app) describeNamespace(ctx context.Context) []report.Object {
	n := a.namespace
	if n == nil || len(n.Result.Objects[0].Records) == 0 {
		return nil
	}
	described := report.ObjectOf(n.Result.Objects[0], func(int) finding.Position { return a.Position(ctx, n.At) })
	described.IsAside = true
	described.MoveTo("")
	for i := range described.Records {
		r := &described.Records[i]
		r.Message += "; CreateNamespace=true applies it"
		if n.mayExist {
			r.Message += " unless it exists already"
		}
		if n.mayExist && r.Severity == finding.Error {
			r.Severity = finding.Warning
		}
	}
	return []report.Object{described}
}
