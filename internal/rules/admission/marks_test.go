package admission_test

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func TestPoliciesSeeWhatTheSenderAdds(t *testing.T) {
	const trackingID, lastApplied = "argocd.argoproj.io/tracking-id", "kubectl.kubernetes.io/last-applied-configuration"
	has := func(key string) string { return "'" + key + "' in object.metadata.?annotations.orValue({})" }
	guarded := func(expression string, apply config.Config, objects ...string) config.Config {
		return holding(t, append(objects, policy("configmaps", requiring(expression), ""))...).Merge(apply)
	}
	unset, client, server := config.Config{}, config.Config{Apply: config.ClientSide}, config.Config{Apply: config.ServerSide}
	inArgoCD, inPlan := deploy.App{GatesSync: true}, Planned()
	tracked := flow("v1", "ConfigMap", "shop/settings, uid: u, annotations: {"+trackingID+": a}", "")
	annotating := holding(t, mutation("configmaps", "", "[JSONPatch{op: 'add', path: '/metadata/annotations/owner', value: 'a'}]"))
	cases := []Case{
		{Name: "client-side", Settings: guarded(has(lastApplied), client)},
		{Name: "server-side", Settings: guarded(has(lastApplied), server), Want: want("error")},
		{Name: "only client-side passes", Settings: guarded(has(lastApplied), unset), Want: want("warning ... a client-side apply")},
		{Name: "only server-side passes", Settings: guarded("!has(object.metadata.annotations)", unset), Want: want("warning ... only a client-side apply is refused")},
		{Name: "neither passes", Settings: guarded(has("owner"), unset), Want: want("error")},
		{Name: "a patch needs the map", Settings: annotating.Merge(client)},
		{Name: "and fails without", Settings: annotating.Merge(server), Want: want("error")},
		{Name: "in plan", Settings: guarded(has(trackingID), server), App: inPlan},
		{Name: "inside Argo CD", Settings: guarded(has(trackingID), server), App: inArgoCD},
		{Name: "the live object is tracked", Settings: guarded(has(trackingID), client, tracked)},
		{Name: "a plain apply", Settings: guarded(has(trackingID), client), Want: want("error")},
		{Name: "any sender", Settings: guarded(has(trackingID), unset), Want: want("warning ... Argo CD, if it deploys this")},
		{Name: "its value", Settings: guarded("object.metadata.annotations['"+trackingID+"'] == 'a'", unset), App: inArgoCD, Want: want("warning ... value is not known")},
		{Name: "the label", Settings: guarded("'app.kubernetes.io/instance' in object.metadata.labels", unset), App: inPlan, Want: want("warning ... track by the label")},
		{Name: "another label", Settings: guarded("['team', 'app.kubernetes.io/instance'].all(k, k in object.metadata.labels)", unset), App: inPlan, Want: want("error")},
	}
	for i := range cases {
		cases[i].Input = settings
	}
	RunCases(t, only, append(cases, Case{
		Name: "a controller adds nothing", Input: deployment("shop/a", 1, plain), App: inPlan, Want: want("error ... its Pods"),
		Settings: holding(t, policy("pods", requiring("has(object.metadata.annotations)"), "")),
	}))
}

func TestPoliciesThatReadWhatTheServerFillsIn(t *testing.T) {
	inRange := holding(t, policy("services", requiring("object.spec.ports.all(p, p.nodePort >= 31000)"), ""))
	service := func(port string) string {
		return flow("v1", "Service", "a", "spec: {type: NodePort, ports: [{port: 80"+port+"}]}")
	}
	RunCases(t, only, []Case{
		{Name: "a node port", Settings: inRange, Input: service(""), Want: want("warning ... allocates")},
		{Name: "one that is stated", Settings: inRange, Input: service(", nodePort: 30000"), Want: want("error")},
		{Name: "managed fields", Settings: holding(t, policy("configmaps", requiring("has(object.metadata.managedFields)"), "")), Input: settings, Want: want("warning ... the server fills in")},
		{
			Name: "a claim's finalizer", Settings: holding(t, policy("persistentvolumeclaims", requiring("'kubernetes.io/pvc-protection' in object.metadata.finalizers"), "")),
			Input: flow("v1", "PersistentVolumeClaim", "a", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"),
		},
	})
}

func TestABrokenPolicyIsNotSilentlyOff(t *testing.T) {
	sound := policy("configmaps", requiring("true"), "")
	var cases []Case
	for _, c := range [][3]string{
		{"validationActions:", "validationAction:", `unknown field spec.validationAction; did you mean "validationActions"?`},
		{"[Deny]", "[deny]", "must be some of Deny, Warn and Audit"},
		{"policyName: rule", "policyName: rules", `the policyName "rules"`},
		{"policyName:", "policyname:", "unknown field spec.policyname;"},
		{"validations:", "validation:", "unknown field spec.validation;"},
		{"matchConstraints:", "other:", "no matchConstraints"},
		{"policyName: rule", "policyName: elsewhere", ""},
		{"policyName: rule", "policyName: rule, fromTheFuture: true", ""},
	} {
		one := Case{Name: c[1], Settings: holding(t, strings.Replace(sound, c[0], c[1], 1)), Input: settings}
		if c[2] != "" {
			one.Want = want("warning ... ValidatingAdmissionPolicy rule is not evaluated ... " + c[2])
		}
		cases = append(cases, one)
	}
	RunCases(t, only, cases)
}
