package update_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/kube/state"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
	"github.com/preadmit/preadmit/internal/testenv"
)

const (
	registered = "admissionregistration.k8s.io/v1"
	live       = "  uid: u"
)

func matching(resource, operations string) string {
	return "[{apiGroups: ['*'], apiVersions: ['*'], operations: [" + operations + "], resources: [" + resource + "]}]"
}

func setting(resource, operations, path, value string) string {
	patch := fmt.Sprintf("[JSONPatch{op: 'add', path: '%s', value: %s}]", path, value)
	return Document(registered, "MutatingAdmissionPolicy", "set", fmt.Sprintf(
		"spec: {reinvocationPolicy: Never, matchConstraints: {resourceRules: %s}, mutations: [{patchType: JSONPatch, jsonPatch: {expression: %q}}]}", matching(resource, operations), patch)) +
		Document(registered, "MutatingAdmissionPolicyBinding", "set", "spec: {policyName: set}")
}

func TestMutationComesFirst(t *testing.T) {
	const both = "CREATE, UPDATE"
	renaming := func(operations, value string) string {
		return setting("rolebindings", operations, "/roleRef/name", value)
	}
	hook := func(resource string) string {
		return Document(registered, "MutatingWebhookConfiguration", "hook", "webhooks: [{name: hook.example, rules: "+matching(resource, both)+"}]")
	}
	old, now, refused := binding("b", "view", live), binding("b", "edit"), want(`error ... from "view" to "edit"`)
	kiln := func(fuel string, metadata ...string) string {
		return Document("demo.example/v1", "Kiln", "k", append(metadata, "spec: {fuel: "+fuel+"}")...)
	}
	run(t, []change{
		{name: "a policy cures it", old: renaming(both, "'view'") + old, now: now},
		{name: "one in the input", old: old, now: renaming(both, "'view'") + now, settings: config.Config{KubeVersion: "1.37"}},
		{name: "a custom resource", old: kilnCRD + setting("kilns", both, "/spec/fuel", "'gas'") + kiln("gas", live), now: kiln("wood")},
		{name: "the values are the mutated ones", old: renaming(both, "'our-' + object.roleRef.name") + binding("b", "our-view", live), now: now, want: want(`error ... from "our-view" to "our-edit"`)},
		{name: "a policy for creates", old: renaming("CREATE", "'view'") + old, now: now, want: refused},
		{name: "a policy for another field", old: setting("rolebindings", both, "/metadata/labels", "{'a': 'b'}") + old, now: now, want: refused},
		{name: "an old object as written", old: renaming(both, "'one'") + binding("b", "view"), now: now, want: want("warning ... MutatingAdmissionPolicy set may change it first")},
		{name: "one that still differs", old: renaming(both, "'our-' + object.roleRef.name") + binding("b", "view"), now: now, want: refused},
		{name: "a policy that is not evaluated", old: renaming(both, "request.userInfo.username") + old, now: now, want: want("warning ... set may change it first")},
		{name: "a webhook", old: hook("rolebindings") + old, now: now, want: want("warning ... hook.example may change it first")},
		{name: "a webhook for another kind", old: hook("pods") + old, now: now, want: refused},
	})
}

func TestUnknownOwners(t *testing.T) {
	const asks = "warning ... --show-managed-fields"
	job := func(metadata, selector, labels string) string {
		return Document("batch/v1", "Job", "j", metadata, "spec: {"+selector+"template: {metadata: {labels: {"+labels+"}}, spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}")
	}
	const generated = "batch.kubernetes.io/controller-uid: u"
	applied := annotated(`kubectl.kubernetes.io/last-applied-configuration: '{"kind": "Secret"}'`)
	run(t, []change{
		{name: "an immutable field is left out", old: SecretWith("s", live, "type: a.example/b"), now: SecretWith("s"), settings: serverSide, want: want(asks)},
		{name: "a client-side apply leaves it", old: SecretWith("s", live, "type: a.example/b"), now: SecretWith("s"), settings: clientSide},
		{name: "it was not applied", old: SecretWith("s", applied, "type: a.example/b"), now: SecretWith("s"), settings: serverSide},
		{
			name: "a field may stay", settings: serverSide, want: want(asks),
			old: workload("Deployment", ", livenessProbe: {httpGet: {port: 80}}", live, "spec:"), now: workload("Deployment", ", livenessProbe: {tcpSocket: {port: 80}}", "spec:"),
		},
		{
			name: "a Job's selector is the server's", settings: serverSide, now: job("", "", "a: b"),
			old: job(live, "selector: {matchLabels: {"+generated+"}}, ", "a: b, controller-uid: u, job-name: j, batch.kubernetes.io/job-name: j, "+generated),
		},
	})
}

func TestFieldsThatTheServerMisnames(t *testing.T) {
	volume := func(path string) string {
		return Document("v1", "PersistentVolume", "v", "spec: {accessModes: [ReadWriteMany], capacity: {storage: 1Gi}, nfs: {server: a, path: "+path+"}}")
	}
	driver := func(spec string) string { return Document("storage.k8s.io/v1", "CSIDriver", "d", "spec: "+spec) }
	run(t, []change{
		{name: "an inlined one", old: volume("/a"), now: volume("/b"), want: want(`error ... spec.nfs.path: changes from "/a" to "/b"`)},
		{name: "a misspelled one", old: driver("{attachRequired: false}"), now: driver("{}"), want: want("error ... spec.attachRequired: changes from false to true")},
	})
}

func TestIgnoredDifferencesKeepTheLiveValue(t *testing.T) {
	ignoring := func(key, value string, options ...string) deploy.App {
		spec := map[string]any{"ignoreDifferences": []any{map[string]any{"kind": "PersistentVolumeClaim", key: []any{value}}}}
		app := Planned(options...)
		argosync.Of(&app).Application.Value = map[string]any{"spec": spec}
		return app
	}
	const respect = "RespectIgnoreDifferences=true"
	old, smaller := claim("resources: {requests: {storage: 2Gi}}"), claim(oneGi)
	run(t, []change{
		{name: "a pointer", old: old, now: smaller, app: ignoring("jsonPointers", "/spec/resources", respect)},
		{name: "without the option", old: old, now: smaller, app: ignoring("jsonPointers", "/spec/resources"), want: want("error")},
		{name: "to another field", old: old, now: smaller, app: ignoring("jsonPointers", "/spec/accessModes/0", respect), want: want("error")},
		{name: "to one that only the cluster sets", old: old, now: old, app: ignoring("jsonPointers", "/spec/volumeName", respect, "Replace=true")},
		{name: "jq", old: old, now: smaller, app: ignoring("jqPathExpressions", ".spec.resources", respect)},
		{name: "a manager", old: old, now: smaller, app: ignoring("managedFieldsManagers", "resizer", respect), want: want("warning ... ignoreDifferences may keep")},
	})
}

func TestClaimsThatNameNoClass(t *testing.T) {
	const twoGi = "resources: {requests: {storage: 2Gi}}"
	class := func(fields string) string {
		return Document("storage.k8s.io/v1", "StorageClass", "usual", annotated(`storageclass.kubernetes.io/is-default-class: "true"`), "provisioner: a.example/b", fields)
	}
	snapshot := func(objects string) config.Config {
		header := state.SnapshotHeader{KubeVersion: "v1.34.3"}
		return config.Config{Cluster: []string{testenv.Tree{config.SnapshotFile: string(header.Encode()), "held.yaml": objects}.Write(t)}}
	}
	bound := strings.Replace(claim(oneGi), "\nspec:", "\n"+live+"\nstatus: {phase: Bound}\nspec:", 1)
	const none = `, storageClassName: ""`
	run(t, []change{
		{name: "live", settings: snapshot(class("allowVolumeExpansion: true") + bound), now: claim(twoGi), want: want("error ... no StorageClass")},
		{name: "an empty name", settings: snapshot(claim(oneGi + none)), now: claim(twoGi + none), want: want("error ... no StorageClass")},
		{name: "with no snapshot", old: claim(oneGi + none), now: claim(twoGi + none), want: want("warning ... no StorageClass")},
		{name: "the default cannot grow", settings: snapshot(class("") + claim(oneGi)), now: claim(twoGi), want: want("warning ... usual does not allow ... the default at its creation")},
		{name: "the default can", settings: snapshot(class("allowVolumeExpansion: true") + claim(oneGi)), now: claim(twoGi)},
	})
}
