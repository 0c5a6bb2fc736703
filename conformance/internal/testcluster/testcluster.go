// Package testcluster runs a real kube-apiserver and etcd on loopback for tests.
package testcluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/preadmit/preadmit/conformance/internal/process"
	"github.com/preadmit/preadmit/internal/testenv"
)

// These plugins make one object's fate depend on others, or call the addresses that a manifest names.
var disabledPlugins = []string{
	"NamespaceLifecycle", "ServiceAccount", "Priority", "DefaultTolerationSeconds", "StorageObjectInUseProtection",
	"LimitRanger", "ResourceQuota", "PodSecurity", "RuntimeClass", "DefaultStorageClass", "DefaultIngressClass",
	"MutatingAdmissionWebhook", "ValidatingAdmissionWebhook", "ValidatingAdmissionPolicy",
}

// Cluster is a running API server with no controllers. It admits objects in namespaces that do not exist.
type Cluster struct {
	// Kubeconfig is the path of a file that gives full access.
	Kubeconfig string
	// Version is the server's, such as v1.34.3.
	Version string

	client     *dynamic.DynamicClient
	discoverer *discovery.DiscoveryClient
	mapper     *restmapper.DeferredDiscoveryRESTMapper

	schemasLock sync.Mutex
	schemas     map[schema.GroupVersionKind]*Schema
}

// Start runs the servers from PATH until the test ends.
func Start(t *testing.T) *Cluster {
	t.Helper()
	return start(t, "--disable-admission-plugins", strings.Join(disabledPlugins, ","))
}

func start(t *testing.T, flags ...string) *Cluster {
	t.Helper()
	etcd, apiserver := testenv.Program(t, "etcd"), testenv.Program(t, "kube-apiserver")
	dir, token := t.TempDir(), rand.Text()
	addresses := freeAddresses(t, 3)
	store, peer := "http://"+addresses[0], "http://"+addresses[1]
	_, port, _ := net.SplitHostPort(addresses[2])
	check(t, os.WriteFile(filepath.Join(dir, "signing.pem"), signingKey(t), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "users.csv"), []byte(token+",tester,tester,system:masters\n"), 0o600))
	spawn(t, dir, etcd, "--unsafe-no-fsync", "--listen-client-urls", store, "--advertise-client-urls", store,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	spawn(t, dir, apiserver, append(flags, "--etcd-servers", store, "--secure-port", port, "--cert-dir", dir,
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none",
		"--token-auth-file", "users.csv", "--service-account-issuer", "tests", "--service-account-key-file", "signing.pem",
		"--service-account-signing-key-file", "signing.pem", "--service-cluster-ip-range", "10.96.0.0/12", "--allow-privileged")...)

	access := &rest.Config{Host: "https://" + addresses[2], BearerToken: token, QPS: -1, WarningHandler: rest.NoWarnings{}}
	access.Insecure = true // The server makes up its own certificate.
	discoverer := discovery.NewDiscoveryClientForConfigOrDie(access)
	process.Await(t, "the API server", func() error { return discoverer.RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error() })
	version, err := discoverer.ServerVersion()
	check(t, err)
	c := &Cluster{
		Kubeconfig: filepath.Join(dir, "kubeconfig"), Version: version.GitVersion,
		client: dynamic.NewForConfigOrDie(access), discoverer: discoverer,
		mapper:  restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(discoverer)),
		schemas: map[schema.GroupVersionKind]*Schema{},
	}
	check(t, clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"test": {Server: access.Host, InsecureSkipTLSVerify: true}},
		AuthInfos:      map[string]*api.AuthInfo{"test": {Token: token}},
		Contexts:       map[string]*api.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, c.Kubeconfig))
	c.createSystemNamespaces(t)
	return c
}

func spawn(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	process.Start(t, filepath.Base(program), cmd)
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
