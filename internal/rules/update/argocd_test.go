package update_test

import (
	"testing"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rule"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func annotated(entries string) string { return "  annotations: {" + entries + "}" }

func withOptions(options string) string {
	return annotated(`argocd.argoproj.io/sync-options: "` + options + `"`)
}

func underPlan(options ...string) rule.Host { return rule.Host{Plan: &rule.Plan{SyncOptions: options}} }

func TestHooksReplaceAndForce(t *testing.T) {
	old, refused := binding("b", "x"), want("error ... roleRef.name")
	const hook, helmHook = "argocd.argoproj.io/hook: PreSync", "helm.sh/hook: pre-upgrade"
	run(t, []change{
		{name: "a hook", old: old, now: binding("b", "y", annotated(hook)), settings: serverSide},
		{name: "a hook that goes on success", old: old, now: binding("b", "y", annotated(hook+", argocd.argoproj.io/hook-delete-policy: HookSucceeded"))},
		{name: "a hook that stays", old: old, now: binding("b", "y", annotated(hook+", argocd.argoproj.io/hook-delete-policy: HookFailed")), want: refused},
		{name: "a Helm hook", old: old, now: binding("b", "y", annotated(helmHook))},
		{name: "a Helm hook in a plain apply", old: old, now: binding("b", "y", annotated(helmHook)), settings: serverSide, want: refused},
		{name: "a Helm hook in Argo CD", old: old, now: binding("b", "y", annotated(helmHook)), settings: serverSide, host: inArgoCD},
		{name: "a hook that is never applied", old: old, now: binding("b", "y", annotated("helm.sh/hook: test"))},
		{name: "Replace", old: old, now: binding("b", "y", withOptions("Replace=true")), want: refused},
		{name: "Replace and Force", old: old, now: binding("b", "y", withOptions("Replace=true,Force=true"))},
		{name: "both on the old object", old: binding("b", "x", withOptions("Replace=true,Force=true")), now: binding("b", "y")},
		{name: "Force", old: old, now: binding("b", "y", withOptions("Force=true")), want: want("warning ... [update/forced-recreation]")},
		{name: "Force in the app's options", old: old, now: binding("b", "y"), host: underPlan("Replace=true", "Force=true"), want: refused},
		{
			name: "a replace drops a claim's volume", old: claim(oneGi), now: claim(oneGi), host: underPlan("Replace=true"),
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
	emptyBase := rule.Host{Plan: &rule.Plan{SyncOptions: []string{"Validate=false"}, Before: func(*manifest.Object) *manifest.Object { return nil }}}
	run(t, []change{
		{name: "to another's object", old: whole, now: partial("3")},
		{name: "with a wrong value", old: whole, now: partial("-1"), host: inArgoCD, want: want("error ... spec.replicas ... [server/validation]")},
		{name: "the app's option", now: unbound, host: underPlan("Validate=false"), want: want("warning ... may be a partial apply")},
		{name: "no option", now: unbound, host: underPlan(), want: want("error ... roleRef.name")},
		{name: "new since the base", now: unbound, host: emptyBase, want: want("error ... roleRef.name")},
	})
}

func TestWhatOnlySomeSyncsRefuse(t *testing.T) {
	twice := PodWith(", ports: [{containerPort: 80}, {containerPort: 80}]")
	run(t, []change{
		{name: "a client-side app", now: twice, host: underPlan(), want: want("warning ... a client-side apply takes it")},
		{name: "a server-side app", now: twice, host: underPlan("ServerSideApply=true"), want: want("error ... Duplicate value")},
		{name: "apply is client", now: twice, settings: clientSide, want: want("warning")},
		{name: "apply is server, inside Argo CD", now: twice, settings: serverSide, host: inArgoCD, want: want("error")},
		{name: "an update either way", old: twice, now: twice, want: want("warning ... Duplicate value ... (with a server-side apply)")},
		{name: "a test hook", now: binding("b", `""`, annotated("helm.sh/hook: test")), host: underPlan(), want: want("warning ... no sync applies")},
	})
}
