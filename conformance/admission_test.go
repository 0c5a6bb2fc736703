package conformance

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/process"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
	"github.com/preadmit/preadmit/internal/testenv"
)

const (
	plainContainer = `name: main, image: "registry.example/app:1"`
	lockedDown     = `securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}`
)

// guardedPods are the specs of valid Pods, each of which some guard refuses.
var guardedPods = []string{
	`containers: [{` + plainContainer + `}]`,
	`containers: [{name: main, image: "elsewhere.example/app:1"}]`,
	`containers: [{` + plainContainer + `, ` + lockedDown + `}}]`,
	`containers: [{` + plainContainer + `, ` + lockedDown + `, seccompProfile: {type: RuntimeDefault}}}]`,
	`containers: [{` + plainContainer + `}], hostNetwork: true`,
	`containers: [{` + plainContainer + `}], automountServiceAccountToken: false`,
	`containers: [{` + plainContainer + `, resources: {limits: {cpu: 100m, memory: 256Mi}}}]`,
	`containers: [{` + plainContainer + `, resources: {limits: {cpu: 100m, memory: 256Mi}}}], initContainers: [{name: wait, image: wait}]`,
	`containers: [{` + plainContainer + `, resources: {limits: {cpu: 100m, memory: 256Mi}}}], runtimeClassName: sandboxed`,
	`containers: [{` + plainContainer + `, resources: {limits: {cpu: 1m, memory: 900Mi}}}]`,
	`containers: [{` + plainContainer + `, resources: {requests: {cpu: 100m, memory: 128Mi}}}]`,
	`containers: [{` + plainContainer + `}], priorityClassName: batch-low`,
	`containers: [{` + plainContainer + `}], priorityClassName: batch-low, priority: 7`,
	`containers: [{` + plainContainer + `}], priorityClassName: batch-lwo`,
	`containers: [{` + plainContainer + `}], runtimeClassName: missing`,
	`containers: [{` + plainContainer + `}], preemptionPolicy: Never`,
	`containers: [{` + plainContainer + `}], overhead: {cpu: 100m}`,
	`containers: [{` + plainContainer + `}], runtimeClassName: sandboxed, overhead: {cpu: "0.1"}`,
	`containers: [{` + plainContainer + `}], runtimeClassName: sandboxed, overhead: {cpu: 200m}`,
	`containers: [{` + plainContainer + `}], runtimeClassName: pooled, nodeSelector: {pool: general}`,
	`containers: [{` + plainContainer + `}], runtimeClassName: pooled, nodeSelector: {zone: north}`,
}

// podHolders make an object of a Pod's spec.
var podHolders = []string{
	`apiVersion: v1, kind: Pod, spec: {%s}`,
	`apiVersion: apps/v1, kind: Deployment, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {%s}}}`,
	`apiVersion: apps/v1, kind: StatefulSet, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {%s}}}`,
	`apiVersion: batch/v1, kind: CronJob, spec: {schedule: "@daily", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, %s}}}}}`,
}

const autoscaler = `apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a},
  maxReplicas: %d, metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: %d}}}]}`

var guardedOthers = []string{
	`apiVersion: v1, kind: Service, spec: {ports: [{port: 80}]}`,
	`apiVersion: v1, kind: Service, spec: {type: NodePort, ports: [{port: 80}]}`,
	`apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 9Gi}}}`,
	fmt.Sprintf(autoscaler, 5, 90),
	`apiVersion: demo.example/v1, kind: Nothing`,
}

func placedObject(t *testing.T, namespace, name, fields string) object.Object {
	return object.One(t, fmt.Sprintf("{metadata: {name: %s, namespace: %s}, %s}", name, namespace, fields))
}

// installGuards does the controllers' part too, and returns the namespaces.
func installGuards(t *testing.T, cluster *testcluster.Cluster) (namespaces []string) {
	apply := func(o object.Object) {
		_, err := cluster.Apply(t.Context(), testcluster.ServerSide, o)
		check(t, err)
	}
	for _, o := range object.Parse(t, textOf(t, "testdata/admission/plugins.yaml")+"---\n"+textOf(t, "testdata/admission/policies.yaml")) {
		apply(o)
		switch o.Kind() {
		case "Namespace":
			namespaces = append(namespaces, o.Name())
			apply(placedObject(t, o.Name(), "default", "apiVersion: v1, kind: ServiceAccount"))
		case "ResourceQuota":
			used := map[string]any{}
			for name := range o.At("spec.hard").Map() {
				used[name] = "0"
			}
			check(t, cluster.UpdateStatus(t.Context(), o, object.Set("status", map[string]any{"hard": o.At("spec.hard").Value, "used": used})))
		}
	}
	// The server loads policies in the background, each kind on its own.
	for _, probe := range []struct {
		object    object.Object
		isRefused bool
	}{
		{placedObject(t, "frozen", "probe", fmt.Sprintf(autoscaler, 5, 90)), true},
		{placedObject(t, "listed", "probe", fmt.Sprintf(podHolders[0], guardedPods[0])), false},
		{placedObject(t, "injected", "probe", fmt.Sprintf(podHolders[0], guardedPods[9])), true},
		{placedObject(t, "injected", "probe", fmt.Sprintf(podHolders[0], guardedPods[0])), false},
	} {
		process.Await(t, "the policies", func() error {
			if _, err := cluster.DryRun(t.Context(), probe.object); (err != nil) != probe.isRefused {
				return errors.Join(errors.New("they are not in force"), err)
			}
			return nil
		})
	}
	return namespaces
}

func TestAdmission(t *testing.T) {
	cluster := testcluster.StartGuarded(t)
	namespaces := installGuards(t, cluster)
	dir := t.TempDir()
	call{args: []string{"snapshot", dir, "--kubeconfig", cluster.Kubeconfig}}.succeed(t)
	preadmit := tool{"--cluster", dir, "--only", "server/*,repair/*,admission/*"}

	t.Run("verdicts", func(t *testing.T) {
		var objects []object.Object
		refusals := map[string]error{}
		add := func(namespace, fields, podSpec string) {
			o := placedObject(t, namespace, fmt.Sprint("case-", len(objects)), fields)
			_, err := cluster.DryRun(t.Context(), o)
			if err == nil && podSpec != "" {
				_, err = cluster.DryRun(t.Context(), placedObject(t, namespace, "pod", fmt.Sprintf(podHolders[0], podSpec)))
			}
			objects, refusals[o.Name()] = append(objects, o), err
		}
		for i, namespace := range namespaces {
			for j, spec := range guardedPods {
				add(namespace, fmt.Sprintf(podHolders[(i+j)%len(podHolders)], spec), spec)
			}
			for _, fields := range guardedOthers {
				add(namespace, fields, "")
			}
		}
		compareVerdicts(t, preadmit, objects, refusals)
	})

	t.Run("updates", func(t *testing.T) {
		live, err := cluster.Apply(t.Context(), testcluster.ServerSide, placedObject(t, "frozen", "live", fmt.Sprintf(autoscaler, 5, 50)))
		check(t, err)
		held := testenv.Tree{"live.yaml": live.YAML()}.Write(t)
		for most, isRefused := range map[int]bool{4: true, 6: false} {
			changed := placedObject(t, "frozen", "live", fmt.Sprintf(autoscaler, most, 50))
			_, err := cluster.DryRun(t.Context(), changed)
			if got := preadmit.with("--cluster", held).filter(changed.YAML()).run(t); (err != nil) != isRefused || (got.code == 1) != isRefused {
				t.Errorf("with maxReplicas %d the server says %v, and preadmit %+v", most, err, got)
			}
		}
	})

	t.Run("warnings", func(t *testing.T) { compareWarnings(t, cluster, preadmit) })
	t.Run("the shipped role", func(t *testing.T) { checkSnapshotRole(t, cluster, dir) })
}

func compareWarnings(t *testing.T, cluster *testcluster.Cluster, preadmit tool) {
	for _, fields := range []string{
		fmt.Sprintf(podHolders[1], `containers: [{`+plainContainer+`, resources: {limits: {memory: 1.2Gi}}}], nodeSelector: {beta.kubernetes.io/os: linux}`),
		fmt.Sprintf(podHolders[3], `containers: [{`+plainContainer+`, ports: [{containerPort: 80}]}, {name: other, image: other, ports: [{containerPort: 80}]}]`),
		`apiVersion: v1, kind: Endpoints`,
		`apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {egress: [{to: [{ipBlock: {cidr: 10.0.0.1/8}}]}]}`,
	} {
		o := placedObject(t, "frozen", "warned", fields)
		want, got := cluster.Warnings(t, o), preadmit.records(t, o.YAML()).where(func(r record) bool { return r.Rule == "admission/server-warnings" })
		isSame := len(want) > 0 && len(want) == len(got)
		for _, r := range got {
			isSame = isSame && slices.ContainsFunc(want, func(text string) bool { return strings.HasSuffix(text, r.Message) })
		}
		if !isSame {
			t.Errorf("%s: the server warns %q, and preadmit %+v", o, want, got)
		}
	}
}

func compareVerdicts(t *testing.T, preadmit tool, objects []object.Object, refusals map[string]error) {
	var text strings.Builder
	for _, o := range objects {
		text.WriteString("---\n" + o.YAML())
	}
	stopped := preadmit.records(t, text.String()).where(func(r record) bool { return r.Severity == "error" })
	rules := map[string]int{}
	for _, o := range objects {
		got := stopped.of(o)
		if (refusals[o.Name()] != nil) != (len(got) > 0) {
			t.Errorf("the server says %v, and preadmit %+v, of\n%s", refusals[o.Name()], got, o.YAML())
		} else if len(got) > 0 {
			rules[got[0].Rule]++
		}
	}
	t.Logf("%d objects, stopped by %v", len(objects), rules)
	for _, name := range []string{"priority-class", "runtime-class", "limit-range", "pod-security", "validating-policy", "quota"} {
		if rules["admission/"+name] == 0 {
			t.Errorf("no case reaches admission/%s", name)
		}
	}
}

// checkSnapshotRole takes snapshots with the shipped ClusterRole, and with the permission that older releases asked for.
func checkSnapshotRole(t *testing.T, cluster *testcluster.Cluster, whole string) {
	shipped := object.One(t, textOf(t, testenv.Root("deploy", "snapshot", "rbac.yaml")))
	take := func(user string, rules any) (files map[string]string, stderr string) {
		binding := fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %s},
  roleRef: {kind: ClusterRole, name: %[1]s}, subjects: [{kind: User, name: %[1]s}]}`, user)
		for _, o := range []object.Object{shipped.With(object.Set("metadata.name", user), object.Set("rules", rules)), object.One(t, binding)} {
			_, err := cluster.Apply(t.Context(), testcluster.ServerSide, o)
			check(t, err)
		}
		dir := t.TempDir()
		process.Await(t, "the role", func() error {
			got := call{args: []string{"snapshot", dir, "--kubeconfig", cluster.Kubeconfig, "--as", user}}.run(t)
			stderr = got.stderr
			if got.code != 0 {
				return errors.New(got.stderr)
			}
			return nil
		})
		return filesBelow(t, dir), stderr
	}
	want := filesBelow(t, whole)
	got, stderr := take("shipped", shipped.At("rules").Value)
	expectParts(t, stderr, "the parameters of the binding registries")
	// Only the parameter is missing, and the header's word that it was saved.
	got["/guards/configmap.yaml"], got["/preadmit-snapshot.yaml"] = want["/guards/configmap.yaml"], want["/preadmit-snapshot.yaml"]
	if strings.Count(stderr, "not saved") != 1 || !reflect.DeepEqual(got, want) {
		t.Errorf("the shipped role saves %v, and says: %s", slices.Sorted(maps.Keys(got)), stderr)
	}
	got, stderr = take("older", []any{shipped.At("rules").Items()[0].Value})
	expectParts(t, stderr, "not saved", "namespaces", "validatingadmissionpolicies")
	if len(got) != 1 {
		t.Errorf("with no more than CRDs to list, it saves %v", slices.Sorted(maps.Keys(got)))
	}
}
