// Package testcluster runs a real kube-apiserver and etcd on loopback for tests.
package testcluster

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/preadmit/preadmit/internal/testenv"
)

// Cluster is a running API server. It admits objects in namespaces that do not exist.
type Cluster struct {
	// Kubeconfig is the path of a file that gives full access.
	Kubeconfig string
	// Version is the server's, such as v1.34.3.
	Version string

	client *dynamic.DynamicClient
	mapper *restmapper.DeferredDiscoveryRESTMapper
}

// Start runs the servers from PATH until the test ends.
func Start(t *testing.T) *Cluster {
	t.Helper()
	etcd, apiserver := testenv.Program(t, "etcd"), testenv.Program(t, "kube-apiserver")
	dir, token := t.TempDir(), rand.Text()
	addresses := freeAddresses(t, 3)
	store, peer := "http://"+addresses[0], "http://"+addresses[1]
	_, port, _ := net.SplitHostPort(addresses[2])
	check(t, os.WriteFile(filepath.Join(dir, "signing.pem"), signingKey(t), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "users.csv"), []byte(token+",tester,tester,system:masters\n"), 0o600))
	spawn(t, dir, etcd, "--listen-client-urls", store, "--advertise-client-urls", store,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	spawn(t, dir, apiserver, "--etcd-servers", store, "--secure-port", port, "--cert-dir", dir,
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none",
		"--token-auth-file", "users.csv", "--service-account-issuer", "tests", "--service-account-key-file", "signing.pem",
		"--service-account-signing-key-file", "signing.pem", "--service-cluster-ip-range", "10.96.0.0/16", "--allow-privileged",
		"--disable-admission-plugins", "NamespaceLifecycle,ServiceAccount,Priority,DefaultTolerationSeconds,StorageObjectInUseProtection")

	access := &rest.Config{Host: "https://" + addresses[2], BearerToken: token, QPS: -1, WarningHandler: rest.NoWarnings{}}
	access.Insecure = true // The server makes up its own certificate.
	discoverer := discovery.NewDiscoveryClientForConfigOrDie(access)
	check(t, wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, 3*time.Minute, true, func(ctx context.Context) (bool, error) {
		return discoverer.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() == nil, nil
	}))
	version, err := discoverer.ServerVersion()
	check(t, err)
	c := &Cluster{
		Kubeconfig: filepath.Join(dir, "kubeconfig"), Version: version.GitVersion, client: dynamic.NewForConfigOrDie(access),
		mapper: restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(discoverer)),
	}
	check(t, clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"test": {Server: access.Host, InsecureSkipTLSVerify: true}},
		AuthInfos:      map[string]*api.AuthInfo{"test": {Token: token}},
		Contexts:       map[string]*api.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, c.Kubeconfig))
	return c
}

// Apply sends a server-side apply as a dry run, and returns the object as it would be stored.
func (c *Cluster) Apply(ctx context.Context, object map[string]any) (map[string]any, error) {
	return c.apply(ctx, object, []string{metav1.DryRunAll})
}

// InstallCRD applies a CRD for real, and waits until its kind is served.
func (c *Cluster) InstallCRD(t *testing.T, crd map[string]any) {
	t.Helper()
	_, err := c.apply(t.Context(), crd, nil)
	check(t, err)
	var kind schema.GroupKind
	kind.Group, _, _ = unstructured.NestedString(crd, "spec", "group")
	kind.Kind, _, _ = unstructured.NestedString(crd, "spec", "names", "kind")
	check(t, wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		c.mapper.Reset()
		_, err := c.mapper.RESTMapping(kind)
		return err == nil, nil
	}))
}

func (c *Cluster) apply(ctx context.Context, object map[string]any, dryRun []string) (map[string]any, error) {
	u := &unstructured.Unstructured{Object: object}
	mapping, err := c.mapper.RESTMapping(u.GroupVersionKind().GroupKind(), u.GroupVersionKind().Version)
	if err != nil {
		return nil, err
	}
	namespace := ""
	if mapping.Scope == meta.RESTScopeNamespace {
		namespace = cmp.Or(u.GetNamespace(), metav1.NamespaceDefault)
	}
	stored, err := c.client.Resource(mapping.Resource).Namespace(namespace).
		Apply(ctx, u.GetName(), u, metav1.ApplyOptions{FieldManager: "tests", Force: true, DryRun: dryRun})
	if err != nil {
		return nil, err
	}
	return stored.Object, nil
}

func spawn(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
}

func freeAddresses(t *testing.T, count int) []string {
	t.Helper()
	addresses := make([]string, count)
	for i := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		defer listener.Close() // Held until all are chosen, so that they differ.
		addresses[i] = listener.Addr().String()
	}
	return addresses
}

func signingKey(t *testing.T) []byte {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	encoded, err := x509.MarshalECPrivateKey(key)
	check(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encoded})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
