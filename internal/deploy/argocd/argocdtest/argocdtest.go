// Package argocdtest makes small Argo CD repositories for tests.
package argocdtest

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/testenv"
)

// RepoURL is the remote of a [Checkout].
const RepoURL = "https://git.example.com/shop.git"

// Application deploys a folder to the namespace of its name. Pairs of old and new text change it.
func Application(name, path string, edits ...string) string {
	return strings.NewReplacer(edits...).Replace(fmt.Sprintf(`---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s, namespace: argocd}
spec:
  project: default
  source: {repoURL: %[3]q, path: %[2]s}
  destination: {name: in-cluster, namespace: %[1]s}
`, name, path, RepoURL))
}

// Parent deploys a folder of Applications.
func Parent(name, path string, edits ...string) string {
	return Application(name, path, append(edits, "namespace: "+name+"}", "namespace: argocd}")...)
}

// Object returns a document of the core API group.
func Object(kind, name, rest string) string {
	return "---\napiVersion: v1\nkind: " + kind + "\nmetadata: {name: " + name + "}\n" + rest + "\n"
}

// Checkout commits the files on main, enters the repository, and returns an offline store for it.
func Checkout(t *testing.T, files testenv.Tree) *fetch.Store {
	t.Helper()
	t.Chdir(files.Write(t))
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	for _, command := range []string{
		"init -qb main", "remote add origin " + RepoURL, "add -A", "-c user.name=test -c user.email=test@example.com commit -qm Start",
	} {
		if output, err := exec.Command(testenv.Program(t, "git"), strings.Fields(command)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", command, err, output)
		}
	}
	disk := cache.New(t.TempDir(), cache.DefaultSize)
	t.Cleanup(disk.Close)
	store, err := fetch.Open(t.Context(), fetch.Options{Dir: ".", Offline: true, Cache: disk})
	if err != nil {
		t.Fatal(err)
	}
	return store
}
