package e2e

import (
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/testcluster"
	"github.com/preadmit/preadmit/internal/testenv"
)

// installArgoCD builds Argo CD's own manifests with components of deploy/, and returns the documents.
func installArgoCD(t *testing.T, components ...string) []string {
	install, err := os.ReadFile(testenv.Shared(t, "corpus", "argo-cd-ha.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	dir := testenv.Tree{"install.yaml": string(install), "kustomization.yaml": `namespace: argocd
resources: [install.yaml]
components: [` + strings.Join(components, ", ") + `]
images: [{name: preadmit, newName: registry.example.com/preadmit}]
`}.Write(t)
	if err := os.CopyFS(dir, os.DirFS(testenv.Root("deploy"))); err != nil {
		t.Fatal(err)
	}
	return strings.Split(call{program: testenv.Program(t, "kustomize"), args: []string{"build", dir}}.succeed(t).stdout, "\n---\n")
}

func TestDeployComponentsAreAdmitted(t *testing.T) {
	plain := installArgoCD(t)
	cluster := testcluster.Start(t)
	for components, want := range map[string][]string{
		"sidecar":         {"name: preadmit\n", "argocd-cmp-server\n", "!/opt/preadmit"},
		"wrapper":         {"name: preadmit-install", "value: /opt/preadmit:", "!preadmit-tmp"},
		"sidecar wrapper": {"name: preadmit\n", "name: preadmit-install"},
	} {
		t.Run(components, func(t *testing.T) {
			patched := installArgoCD(t, strings.Fields(components)...)
			changed := slices.DeleteFunc(slices.Clone(patched), func(document string) bool { return slices.Contains(plain, document) })
			if strings.Contains(components, "wrapper") {
				expectParts(t, changed[0], "name: preadmit-config", "monitorNamespace: select")
				patched, changed = patched[1:], changed[1:]
			}
			if len(patched) != len(plain) || len(changed) != 1 {
				t.Fatalf("%d objects became %d, of which %d changed", len(plain), len(patched), len(changed))
			}
			var object map[string]any
			if err := yaml.Unmarshal([]byte(changed[0]), &object); err != nil {
				t.Fatal(err)
			}
			stored, err := cluster.Apply(t.Context(), object)
			if err != nil {
				t.Fatal(err)
			}
			text, _ := yaml.Marshal(stored)
			expectParts(t, string(text), append(want, "image: registry.example.com/preadmit:dev", "name: copyutil", "/usr/local/bin/argocd-repo-server")...)
		})
	}
}

func TestDeployValuesSayWhatTheComponentsSay(t *testing.T) {
	type repoServer struct {
		ExtraContainers, InitContainers []corev1.Container
		Env                             []corev1.EnvVar
		VolumeMounts                    []corev1.VolumeMount
		Volumes                         []corev1.Volume
	}
	for _, name := range []string{"sidecar", "wrapper"} {
		var patch appsv1.Deployment
		readYAMLInto(t, testenv.Root("deploy", name, "repo-server.yaml"), &patch)
		var values struct{ RepoServer repoServer }
		readYAMLInto(t, testenv.Root("deploy", name, "values.yaml"), &values)
		pod := patch.Spec.Template.Spec
		own := pod.Containers[0]
		want := repoServer{append([]corev1.Container(nil), pod.Containers[1:]...), pod.InitContainers, own.Env, own.VolumeMounts, pod.Volumes}
		if !reflect.DeepEqual(values.RepoServer, want) {
			t.Errorf("%s: the values have %+v, the component %+v", name, values.RepoServer, want)
		}
	}
}

// The files that deploy/ expects in the image must be those that the Dockerfile puts there.
func TestDeployFitsTheImage(t *testing.T) {
	dockerfile, err := os.ReadFile(testenv.Root("Dockerfile"))
	if err != nil {
		t.Fatal(err)
	}
	copied := map[string]bool{}
	for line := range strings.Lines(string(dockerfile)) {
		if words := strings.Fields(line); len(words) > 2 && words[0] == "COPY" {
			copied[words[len(words)-1]] = true
		}
	}
	var patch appsv1.Deployment
	readYAMLInto(t, testenv.Root("deploy", "wrapper", "repo-server.yaml"), &patch)
	needed := []string{"/home/argocd/cmp-server/config/plugin.yaml"}
	for line := range strings.Lines(patch.Spec.Template.Spec.InitContainers[0].Args[0]) {
		needed = append(needed, strings.Fields(line)[1])
	}
	for _, path := range needed {
		if !copied[path] {
			t.Errorf("the image has no %s, only %v", path, slices.Sorted(maps.Keys(copied)))
		}
	}
}
