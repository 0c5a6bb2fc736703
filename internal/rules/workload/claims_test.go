package workload_test

import (
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

const mounts = "volumes: [{name: data, persistentVolumeClaim: {claimName: uploads}}]"

func claim(class, mode string) string {
	return Document("v1", "PersistentVolumeClaim", "shop/uploads", "spec: {"+class+"accessModes: ["+mode+"]}")
}

func defaultClass(provisioner string) string {
	return Document("storage.k8s.io/v1", "StorageClass", "usual", "  annotations: {storageclass.kubernetes.io/is-default-class: 'true'}",
		"provisioner: "+provisioner, "volumeBindingMode: WaitForFirstConsumer")
}

func TestRollingClaim(t *testing.T) {
	disk := claim("storageClassName: gp2, ", "ReadWriteOnce")
	RunCases(t, "workload/rolling-claim", Findings(func(spec string) string { return disk + deployment(spec, mounts) },
		"replicas: 1, ", "on another node the new Pod",
		"replicas: 0, ", "",
		"strategy: {type: Recreate}, ", "",
		"strategy: {rollingUpdate: {maxSurge: 0}}, ", "",
		"strategy: {rollingUpdate: {maxUnavailable: 1}}, ", "",
		"strategy: {rollingUpdate: {maxUnavailable: 100%}}, ", "",
		"strategy: {rollingUpdate: {maxUnavailable: 50%}}, ", "the new Pod",
		"replicas: 2, strategy: {type: Recreate}, ", "a second replica",
	))
	web := deployment("", mounts)
	RunCases(t, "workload/rolling-claim", []Case{
		{Name: "default class", Input: defaultClass("rook-ceph.rbd.csi.ceph.com") + claim("", "ReadWriteOnce") + web, Want: []string{"disk"}},
		{Name: "NFS", Input: defaultClass("nfs.csi.k8s.io") + claim("", "ReadWriteOnce") + web},
		{Name: "unknown class", Input: claim("", "ReadWriteOnce") + web},
		{Name: "shared", Input: claim("storageClassName: longhorn, ", "ReadWriteMany") + web},
		{Name: "one Pod", Input: claim("", "ReadWriteOncePod") + web, Want: []string{"is ReadWriteOncePod"}},
		{Name: "one node", Input: disk + deployment("", "nodeSelector: {kubernetes.io/hostname: a}, "+mounts)},
		{Name: "any Linux node", Input: disk + deployment("", "nodeSelector: {kubernetes.io/os: linux}, "+mounts), Want: []string{"disk"}},
	})
}

func TestUnusedClaim(t *testing.T) {
	waiting := defaultClass("example.com/disk") + claim("", "ReadWriteOnce")
	application := Document("argoproj.io/v1alpha1", "Application", "argocd/web", `spec: {source: {helm: {values: "a: 1\nexistingClaim: uploads\n"}}}`)
	RunCases(t, "workload/unused-claim", []Case{
		{Name: "unused", App: Planned(), Input: waiting, Want: []string{`"usual" binds a claim only once`}},
		{Name: "outside plan", Input: waiting},
		{Name: "mounted", App: Planned(), Input: waiting + deployment("", mounts)},
		{Name: "binds at once", App: Planned(), Input: claim("storageClassName: longhorn, ", "ReadWriteOnce")},
		{Name: "live", App: Planned(), Settings: Holding(t, waiting), Input: waiting},
		{Name: "in a custom resource", App: Planned(), Input: waiting + Document("example.com/v1", "Backup", "shop/a", "spec: {claim: uploads}")},
		{Name: "in values", App: Planned(), Input: waiting + application},
		{
			Name: "of a StatefulSet", App: Planned(),
			Input: Document("v1", "PersistentVolumeClaim", "shop/data-db-10", "spec: {storageClassName: gp2}") +
				Document("apps/v1", "StatefulSet", "shop/db", "spec: {volumeClaimTemplates: [{metadata: {name: data}}]}"),
		},
	})
}

func TestClaimAccess(t *testing.T) {
	RunCases(t, "workload/claim-access", Findings(func(spec string) string { return claim(spec, "ReadWriteMany") },
		"storageClassName: gp3, ", "ebs.csi.aws.com",
		"storageClassName: gp3, volumeMode: Block, ", "",
		"storageClassName: local-path, volumeName: shared, ", "",
		"storageClassName: longhorn, ", "",
	))
}

func TestNodePort(t *testing.T) {
	service := func(id, spec string) string { return Document("v1", "Service", id, "spec: {type: NodePort, "+spec+"}") }
	RunCases(t, "workload/node-port", Findings(func(spec string) string { return service("shop/web", spec) },
		"ports: [{nodePort: 30000}, {nodePort: 32767}, {nodePort: 0}, {port: 80}]", "",
		"ports: [{nodePort: 29999}, {nodePort: 32768}]", "29999 is outside AND 32768 is outside",
		"ports: [{nodePort: 30053}, {nodePort: 30053, protocol: UDP}]", "",
	))
	const port = "ports: [{nodePort: 30080}]"
	RunCases(t, "workload/node-port", []Case{
		{Name: "taken", Input: service("shop/web", port) + service("store/web", port), Want: []string{"Service store/web ... Service shop/web has"}},
		{Name: "stated twice", Input: service("shop/web", port) + service("shop/web", port)},
		{Name: "wider range", Settings: Holding(t, service("a/b", "ports: [{nodePort: 80}]")), Input: service("shop/web", "ports: [{nodePort: 443}]")},
	})
}
