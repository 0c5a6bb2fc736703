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

	"github.com/preadmit/preadmit/internal/testenv"
)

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
