package conformance

import (
	"fmt"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
	"github.com/preadmit/preadmit/internal/testenv"
)

// Each app in this file has an object that looks refused, and yet syncs natively. preadmit must not block it.

const plainConfigMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n"

// syncsEitherWay proves first that the app syncs natively.
func (s argoSuite) syncsEitherWay(t *testing.T, name, text string, plugin object.Edit, edits ...object.Edit) {
	t.Helper()
	app, _ := s.newApp(t, name, testcluster.ServerSide, testenv.Tree{"app/objects.yaml": text})
	app.Edit(t, edits...)
	syncs(t, app)
	app.Edit(t, plugin)
	syncs(t, app)
	expectSynced(t, app, "Plugin")
}

// A new object with this CIDR is refused from 1.36 on, so the parameter stands in for an upgrade of the cluster.
func (s argoSuite) looseCIDRSyncs(t *testing.T) {
	s.syncsEitherWay(t, "loose-cidr", `
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: mill}
spec: {podSelector: {}, ingress: [{from: [{ipBlock: {cidr: 10.1.2.3/8}}]}]}
`, withPlugin("kubeVersion", "1.36.1"))
}

func (s argoSuite) ratchetedValueSyncs(t *testing.T) {
	const bell = "apiVersion: demo.example/v1\nkind: Bell\nmetadata: {name: desk, namespace: ratchet}\nspec: {tone: a}\n"
	crdWith := func(minLength int) string {
		return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bells.demo.example}
spec:
  group: demo.example
  scope: Namespaced
  names: {kind: Bell, plural: bells}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties: {spec: {type: object, properties: {tone: {type: string, minLength: %d}}}}
`, minLength)
	}
	s.Cluster.InstallCRDs(t, object.One(t, crdWith(1)))
	s.Apply(t, object.One(t, bell))
	s.syncsEitherWay(t, "ratchet", crdWith(2)+"---\n"+bell, withPlugin())
}

func (s argoSuite) partialObjectSyncs(t *testing.T) {
	foreign := object.One(t, `
apiVersion: apps/v1
kind: Deployment
metadata: {name: foreign, namespace: partial}
spec:
  selector: {matchLabels: {app: foreign}}
  template:
    metadata: {labels: {app: foreign}}
    spec: {containers: [{name: main, image: registry.example/foreign:1}]}
`)
	s.Apply(t, foreign)
	s.syncsEitherWay(t, "partial", `
apiVersion: apps/v1
kind: Deployment
metadata:
  name: foreign
  annotations: {argocd.argoproj.io/sync-options: "ServerSideApply=true,Validate=false"}
spec: {replicas: 3}
`, withPlugin())
	if replicas, _ := s.live(t, foreign).At("spec.replicas").Int(); replicas != 3 {
		t.Errorf("the live object has %d replicas", replicas)
	}
}

func (s argoSuite) unappliedHooksDoNotBlock(t *testing.T) {
	s.syncsEitherWay(t, "hooks", plainConfigMap+`---
apiVersion: v1
kind: Pod
metadata: {name: smoke, annotations: {helm.sh/hook: test}}
spec: {containers: [{name: main, image: registry.example/smoke:1, restartpolicy: Never}]}
---
apiVersion: v1
kind: Service
metadata: {name: skipped, annotations: {argocd.argoproj.io/hook: Skip}}
spec: {ports: [{port: 80000}]}
`, withPlugin())
}

func (s argoSuite) wildcardNamespaceSyncs(t *testing.T) {
	s.syncsEitherWay(t, "wildcard", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings, namespace: wildcard}\n",
		withPlugin(), object.Set("spec.destination.namespace", "*"))
}

func (s argoSuite) wrapperPassesBrokenConfig(t *testing.T) {
	s.Wrap(t)
	app, _ := s.newApp(t, "typo", testcluster.ClientSide, testenv.Tree{
		"app/kustomization.yaml": "resources: [settings.yaml]\n",
		"app/settings.yaml":      plainConfigMap,
		"app/.preadmit.yaml":     "disabel: [server/defaults]\n",
	})
	settles(t, app)
	s.live(t, object.Ref("v1", "ConfigMap", "typo", "settings"))
}
