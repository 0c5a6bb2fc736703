package update_test

import (
	"testing"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/kube/state"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
	"github.com/preadmit/preadmit/internal/testenv"
)

func annotated(entries string) string { return "  annotations: {" + entries + "}" }

func withOptions(options string) string {
	return annotated(`argocd.argoproj.io/sync-options: "` + options + `"`)
}

func TestHooksReplaceAndForce(t *testing.T) {
	old, refused := binding("b", "view"), want("error ... roleRef.name")
	const hook, helmHook = "argocd.argoproj.io/hook: PreSync", "helm.sh/hook: pre-upgrade"
	run(t, []change{
		{name: "a hook", old: old, now: binding("b", "edit", annotated(hook)), settings: serverSide},
		{name: "a hook that goes on success", old: old, now: binding("b", "edit", annotated(hook+", argocd.argoproj.io/hook-delete-policy: HookSucceeded"))},
		{name: "a hook that stays", old: old, now: binding("b", "edit", annotated(hook+", argocd.argoproj.io/hook-delete-policy: HookFailed")), want: refused},
		{name: "a Helm hook", old: old, now: binding("b", "edit", annotated(helmHook))},
		{name: "a Helm hook in a plain apply", old: old, now: binding("b", "edit", annotated(helmHook)), settings: serverSide, want: refused},
		{name: "a Helm hook in Argo CD", old: old, now: binding("b", "edit", annotated(helmHook)), settings: serverSide, app: inArgoCD},
		{name: "a hook that is never applied", old: old, now: binding("b", "edit", annotated("helm.sh/hook: test"))},
		{name: "Replace", old: old, now: binding("b", "edit", withOptions("Replace=true")), want: refused},
		{name: "Replace and Force", old: old, now: binding("b", "edit", withOptions("Replace=true,Force=true"))},
		{name: "both on the old object", old: binding("b", "view", withOptions("Replace=true,Force=true")), now: binding("b", "edit")},
		{name: "Force", old: old, now: binding("b", "edit", withOptions("Force=true")), want: want("warning ... [update/forced-recreation]")},
		{name: "Force under server-side apply", old: old, now: binding("b", "edit", withOptions("Force=true,ServerSideApply=true")), want: refused},
		{name: "Force in the app's options", old: old, now: binding("b", "edit"), app: Planned("Replace=true", "Force=true"), want: refused},
		{
			name: "a replace drops a claim's volume", old: claim(oneGi), now: claim(oneGi), app: Planned("Replace=true"),
			want: want("error ... spec.volumeName: changes from a value that the cluster chose to nothing"),
		},
	})
}

func TestPartialApplies(t *testing.T) {
	whole := workload("Deployment", "", "spec:")
	partial := func(replicas string) string {
		return Document("apps/v1", "Deployment", "web", withOptions("ServerSideApply=true,Validate=false"), "spec: {replicas: "+replicas+"}")
	}
	unbound := Document("rbac.authorization.k8s.io/v1", "RoleBinding", "b", "roleRef: {kind: Role}")
	run(t, []change{
		{name: "to another's object", old: whole, now: partial("3")},
		{name: "with a wrong value", old: whole, now: partial("-1"), app: inArgoCD, want: want("error ... spec.replicas ... [server/validation]")},
		{name: "the app's option", now: unbound, app: Planned("Validate=false"), want: want("warning ... may be a partial apply")},
		{name: "no option", now: unbound, app: Planned(), want: want("error ... roleRef.name")},
	})
}

func TestWhatOnlySomeSyncsRefuse(t *testing.T) {
	twice := PodWith(", ports: [{containerPort: 80}, {containerPort: 80}]")
	run(t, []change{
		{name: "a client-side app", now: twice, app: Planned(), want: want("warning ... a client-side apply takes it")},
		{name: "a server-side app", now: twice, app: Planned("ServerSideApply=true"), want: want("error ... Duplicate value")},
		{name: "apply is client", now: twice, settings: clientSide, want: want("warning")},
		{name: "apply is server, inside Argo CD", now: twice, settings: serverSide, app: inArgoCD, want: want("error")},
		{name: "an update either way", old: twice, now: twice, want: want("warning ... Duplicate value ... (with a server-side apply)")},
		{name: "a test hook", now: binding("b", `""`, annotated("helm.sh/hook: test")), app: Planned(), want: want("warning ... no sync applies")},
	})
}

func TestOnlyAWholeSnapshotShowsThatAnObjectIsNew(t *testing.T) {
	policy := func(id string, metadata ...string) string {
		return Document("networking.k8s.io/v1", "NetworkPolicy", id, append(metadata, "spec: {ingress: [{from: [{ipBlock: {cidr: 10.1.2.3/8}}]}]}")...)
	}
	snapshot := func(whole string) config.Config {
		header := state.SnapshotHeader{KubeVersion: "v1.36.1", CompleteKinds: []kschema.GroupKind{kschema.ParseGroupKind(whole)}}
		return config.Config{Cluster: []string{testenv.Tree{config.SnapshotFile: string(header.Encode()), "held.yaml": policy("shop/live")}.Write(t)}}
	}
	whole, ofOthers := snapshot("NetworkPolicy.networking.k8s.io"), snapshot("Namespace")
	partial := Document("networking.k8s.io/v1", "NetworkPolicy", "shop/new", withOptions("Validate=false"), "spec: {ingress: [{from: [{}]}]}")
	run(t, []change{
		{name: "new", now: policy("shop/new"), settings: whole, app: inArgoCD, want: want("error ... cidr")},
		{name: "live with that value", now: policy("shop/live"), settings: whole, app: inArgoCD},
		{name: "a kind that was not saved", now: policy("shop/new"), settings: ofOthers, app: inArgoCD, want: want("warning ... may keep it")},
		{name: "partial and new", now: partial, settings: whole, app: inArgoCD, want: want("error ... must specify a peer")},
		{name: "partial and perhaps live", now: partial, settings: ofOthers, app: inArgoCD, want: want("warning ... may be a partial apply")},
	})
}
