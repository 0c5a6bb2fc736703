package admission

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

var absentNamespace = &rule.Rule{
	ID:      "admission/absent-namespace",
	Summary: "In plan, an object's namespace must exist, or be made by an app.",
	Reason: "The server refuses an object whose namespace does not exist. Only a snapshot shows that. A Namespace of any app counts, and " +
		"so does CreateNamespace=true, which makes the app's destination and no other.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "staging/src/k8s.io/apiserver/pkg/admission/plugin/namespace/lifecycle/admission.go",
	WayOut:   "Add the Namespace to the app, set the sync option CreateNamespace=true, or take a new snapshot.",
	Phase:    rule.Judge,
	Roles:    []deploy.Role{deploy.Managed},
	Reads:    []schema.GroupKind{inventory.Namespace},
	Run:      reportAbsentNamespace,
}

func reportAbsentNamespace(pass *rule.Pass) {
	if !pass.Cluster.Live.IsComplete(inventory.Namespace) {
		return
	}
	name := pass.Object.LiveNamespace()
	if len(validation.IsDNS1123Label(name)) > 0 || !isAbsent(pass, name) || firstIn(pass)[appNamespace{pass.Scope, name}] != pass.Object {
		return
	}
	live, _ := pass.Cluster.Live.List(inventory.Namespace) // isAbsent has seen any error.
	names := make([]string, len(live))
	for i, o := range live {
		names[i] = o.Name()
	}
	absent := rule.Error("the cluster has no namespace %q, and no app makes it%s", name, suggest.Hint(name, names))
	pass.Report(manifest.Field{Path: manifest.Keys("metadata", "namespace")}, absent.OfMerged().With(finding.FailsSync))
}

func isAbsent(pass *rule.Pass, name string) bool {
	query := state.Query{Kind: inventory.Namespace, Name: name, ClusterScoped: true}
	live, err := pass.Cluster.Live.Find(query)
	if err != nil {
		pass.Abort(err)
	}
	if !live.IsAbsent {
		return false
	}
	made := pass.Objects.LookUpAnywhere(inventory.Namespace, name)
	earlier, _ := pass.Base.Find(query) // It never fails.
	return earlier.Object == nil && (made == nil || !pass.Schedule(made).IsApplied)
}

type appNamespace struct {
	app  *rule.Scope
	name string
}

// firstIn lets one object speak for all that an app sends to a namespace.
func firstIn(pass *rule.Pass) map[appNamespace]*manifest.Object {
	return inventory.Memo(pass.Objects, "first in a namespace", func() map[appNamespace]*manifest.Object {
		first := map[appNamespace]*manifest.Object{}
		for o := range pass.Objects.All() {
			at := appNamespace{pass.ScopeOf(o), o.LiveNamespace()}
			if first[at] != nil || !pass.Schedule(o).IsApplied {
				continue
			}
			if kind, err := at.app.Cluster.Kind(o.Kind()); err == nil && kind.IsChecked() && !kind.ClusterScoped {
				first[at] = o
			}
		}
		return first
	})
}
