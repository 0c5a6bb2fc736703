// Package argocd runs a real Argo CD for tests, without containers: its one program is each of its servers.
package argocd

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/preadmit/preadmit/conformance/internal/netns"
	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/process"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
	"github.com/preadmit/preadmit/internal/testenv"
)

// Namespace holds Argo CD's settings and its Applications.
const Namespace = "argocd"

// The network namespace is the test's own, so these ports are free.
const (
	redisPort      = "6379"
	serverPort     = "8080"
	repoServerPort = "8081"
	controllerPort = "8082"
	loopback       = "127.0.0.1"
)

// programs maps what Argo CD runs to its name on the test's PATH. Argo CD 3.4 needs Helm 3.
var programs = map[string]string{
	"argocd": "argocd", "redis-server": "redis-server", "git": "git", "helm": "helm3", "kustomize": "kustomize",
}

// ArgoCD is a running Argo CD with preadmit as a plugin. It deploys to the cluster that it runs in.
type ArgoCD struct {
	Cluster *testcluster.Cluster

	dir string
}

// Start runs everything until the test ends. The test must run under netns.Run,
// because the application controller listens on every interface.
func Start(t *testing.T, preadmit string, startCluster func(*testing.T) *testcluster.Cluster) *ArgoCD {
	t.Helper()
	netns.RequireIsolation(t)
	a := &ArgoCD{dir: shortTempDir(t)}
	a.layOut(t, preadmit)
	a.startRenderers(t)
	a.Cluster = startCluster(t)
	a.configure(t)

	redis, repoServer := net.JoinHostPort(loopback, redisPort), net.JoinHostPort(loopback, repoServerPort)
	awaitPort(t, repoServerPort)
	a.startServer(t, "application-controller", a.path("bin"), "--redis", redis, "--repo-server", repoServer,
		"--repo-server-plaintext", "--metrics-port", controllerPort)
	a.startServer(t, "applicationset-controller", a.path("bin"), "--argocd-repo-server", repoServer, "--repo-server-plaintext",
		"--metrics-addr", loopback+":8090", "--probe-addr", loopback+":8091", "--webhook-addr", loopback+":8092")
	a.startServer(t, "server", a.path("bin"), "--redis", redis, "--repo-server", repoServer, "--repo-server-plaintext",
		"--insecure", "--disable-auth", "--address", loopback, "--port", serverPort, "--metrics-address", loopback)
	awaitPort(t, controllerPort)
	return a
}

// RequirePrograms ends the test unless all that Start needs is on PATH.
func RequirePrograms(t *testing.T) {
	t.Helper()
	for _, name := range programs {
		testenv.Program(t, name)
	}
	testenv.Program(t, "etcd")
	testenv.Program(t, "kube-apiserver")
}

// TakeAsHealthy lets a sync get past kinds, named as GROUP_KIND, whose controllers do not run.
func (a *ArgoCD) TakeAsHealthy(t *testing.T, kinds ...string) {
	t.Helper()
	data := map[string]any{}
	for _, kind := range kinds {
		data["resource.customizations.health."+kind] = `return {status = "Healthy"}`
	}
	check(t, a.Cluster.Update(t.Context(), object.Ref("v1", "ConfigMap", Namespace, "argocd-cm"), object.Set("data", data)))
}

// Wrap puts the stand-ins of deploy/wrapper before helm and kustomize, until the test ends.
// It reaches every app at its next Refresh, so no other test may run meanwhile.
func (a *ArgoCD) Wrap(t *testing.T) {
	t.Helper()
	script, err := os.ReadFile(testenv.Root("deploy", "wrapper", "stand-in.sh"))
	check(t, err)
	for _, name := range []string{"helm", "kustomize"} {
		path := a.path("stand-ins", name)
		check(t, os.WriteFile(path, script, 0o755))
		t.Cleanup(func() { check(t, os.Remove(path)) })
	}
}

func (a *ArgoCD) path(elements ...string) string {
	return filepath.Join(append([]string{a.dir}, elements...)...)
}

// shortTempDir leaves room for the plugin's socket, whose path may have 108 bytes.
func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "argocd")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (a *ArgoCD) layOut(t *testing.T, preadmit string) {
	for _, folder := range []string{"bin", "stand-ins", "plugin", "sockets"} {
		check(t, os.Mkdir(a.path(folder), 0o755))
	}
	for name, installed := range programs {
		check(t, os.Symlink(testenv.Program(t, installed), a.path("bin", name)))
	}
	check(t, os.Symlink(preadmit, a.path("bin", "preadmit")))
	check(t, os.Symlink(preadmit, a.path("stand-ins", "preadmit")))
	check(t, os.Symlink(testenv.Root("plugin.yaml"), a.path("plugin", "plugin.yaml")))
}

func (a *ArgoCD) startRenderers(t *testing.T) {
	redis := exec.Command(a.path("bin", "redis-server"), "--bind", loopback, "--port", redisPort, "--save", "")
	redis.Dir = a.dir
	process.Start(t, "redis-server", redis)
	a.startServer(t, "cmp-server", a.path("bin"), "--config-dir-path", a.path("plugin"))
	a.startServer(t, "repo-server", a.path("stand-ins")+":"+a.path("bin"), "--disable-tls", "--redis", net.JoinHostPort(loopback, redisPort),
		"--address", loopback, "--port", repoServerPort, "--metrics-address", loopback)
	process.Await(t, "the plugin's socket", func() error {
		_, err := os.Stat(a.path("sockets", "preadmit.sock"))
		return err
	})
}

// startServer gives each server folders of its own, as a container has, and nothing of the test's environment.
func (a *ArgoCD) startServer(t *testing.T, name, path string, args ...string) {
	home := a.path(name)
	check(t, os.Mkdir(home, 0o755))
	cmd := exec.Command(a.path("bin", "argocd"), args...)
	cmd.Dir, cmd.Env = home, []string{
		"ARGOCD_BINARY_NAME=argocd-" + name, "PATH=" + path + ":/usr/bin:/bin", "HOME=" + home, "TMPDIR=" + home,
		"ARGOCD_PLUGINSOCKFILEPATH=" + a.path("sockets"), "ARGOCD_GPG_ENABLED=false", "PREADMIT_PROGRAMS=" + a.path("bin"),
		"ARGOCD_ASK_PASS_SOCK=" + filepath.Join(home, "ask-pass.sock"),
		// This makes https://kubernetes.default.svc mean the kubeconfig's cluster.
		"ARGOCD_FAKE_IN_CLUSTER=true", "KUBECONFIG=" + a.path("kubeconfig"),
		// A failed render becomes a condition at once, and not after three minutes.
		"ARGOCD_REPO_ERROR_GRACE_PERIOD_SECONDS=0",
	}
	process.Start(t, name, cmd)
}

func (a *ArgoCD) configure(t *testing.T) {
	kubeconfig, err := clientcmd.LoadFromFile(a.Cluster.Kubeconfig)
	check(t, err)
	kubeconfig.Contexts[kubeconfig.CurrentContext].Namespace = Namespace
	check(t, clientcmd.WriteToFile(*kubeconfig, a.path("kubeconfig")))
	a.Cluster.InstallCRDs(t, freeFormCRD(t, "Application", "applications", "{}"), freeFormCRD(t, "AppProject", "appprojects", "{}"),
		freeFormCRD(t, "ApplicationSet", "applicationsets", "{status: {}}"))
	a.Apply(t, object.Parse(t, settings)...)
}

const settings = `
apiVersion: v1
kind: Namespace
metadata: {name: argocd}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: signs-nothing}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default, namespace: argocd}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
`

// freeFormCRD serves for Argo CD's own kinds, since it checks them by itself.
func freeFormCRD(t *testing.T, kind, plural, subresources string) object.Object {
	return object.One(t, fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: %[3]s
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`, kind, plural, subresources))
}

func awaitPort(t *testing.T, port string) {
	t.Helper()
	process.Await(t, "port "+port, func() error {
		connection, err := net.Dial("tcp", net.JoinHostPort(loopback, port))
		if err != nil {
			return err
		}
		return connection.Close()
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
