package conformance

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
	"github.com/preadmit/preadmit/internal/testenv"
)

// installArgoCD builds Argo CD's own manifests with components of deploy/, and returns the documents.
func installArgoCD(t *testing.T, components ...string) []string {
	install := textOf(t, testenv.Shared(t, "corpus", "argo-cd-ha.yaml"))
	dir := testenv.Tree{"install.yaml": install, "kustomization.yaml": `namespace: argocd
resources: [install.yaml]
components: [` + strings.Join(components, ", ") + `]
images: [{name: preadmit, newName: registry.example.com/preadmit}]
`}.Write(t)
	check(t, os.CopyFS(dir, os.DirFS(testenv.Root("deploy"))))
	return strings.Split(call{program: testenv.Program(t, "kustomize"), args: []string{"build", dir}}.succeed(t).stdout, "\n---\n")
}

func TestDeployComponentsAreAdmitted(t *testing.T) {
	plain := installArgoCD(t)
	cluster := testcluster.Start(t)
	for components, want := range map[string]struct{ present, absent []string }{
		"sidecar":         {[]string{"name: preadmit\n", "argocd-cmp-server\n"}, []string{"/opt/preadmit"}},
		"wrapper":         {[]string{"name: preadmit-install", "value: /opt/preadmit:"}, []string{"preadmit-tmp"}},
		"sidecar wrapper": {[]string{"name: preadmit\n", "name: preadmit-install"}, nil},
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
			stored, err := cluster.DryRun(t.Context(), object.One(t, changed[0]))
			check(t, err)
			text := stored.YAML()
			expectParts(t, text, append(want.present, "image: registry.example.com/preadmit:dev", "name: copyutil", "/usr/local/bin/argocd-repo-server")...)
			for _, part := range want.absent {
				if strings.Contains(text, part) {
					t.Errorf("%q belongs to the other component:\n%s", part, text)
				}
			}
		})
	}
}
