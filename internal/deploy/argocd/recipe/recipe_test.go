package recipe

import (
	"reflect"
	"testing"

	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/render/argosource"
)

func shell(script string) Definition { return Definition{generate: []string{"sh", "-c", script}} }

func TestAScriptThatOnlyRenders(t *testing.T) {
	variables := argosource.Variables{"ARGOCD_APP_NAME": "web", "ARGOCD_ENV_ARGS": "-f a.yaml --set size=2"}
	for script, want := range map[string]Recipe{
		"kustomize build": {Kind: render.Kustomization},
		"set -e; kustomize build --enable-helm . 2>/dev/null": {Kind: render.Kustomization, BuildOptions: "--enable-helm"},
		"kubectl kustomize . | envsubst":                      {Kind: render.Kustomization, Placeholders: true},
		"argocd-vault-plugin generate ./":                     {Kind: render.Directory, Recurses: true, Placeholders: true},
		"helm template . --include-crds":                      {Kind: render.Chart, Helm: argosource.HelmSource{ReleaseName: "release-name", Namespace: "default"}},
		`helm dep build && helm template "$ARGOCD_APP_NAME" . -n shop $ARGOCD_ENV_ARGS`: {Kind: render.Chart, Helm: argosource.HelmSource{
			ReleaseName: "web", Namespace: "shop", SkipCRDs: true, ValueFiles: []string{"a.yaml"},
			Parameters: []argosource.HelmParameter{{Name: "size", Value: "2"}},
		}},
	} {
		if got, isUnderstood := shell(script).Recipe(variables); !isUnderstood || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v (%t), want %+v", script, got, isUnderstood, want)
		}
	}
}

func TestAScriptThatDoesMoreIsNotUnderstood(t *testing.T) {
	for _, script := range []string{
		"", "kustomize build overlays/prod", "kustomize build | sed s/a/b/", "kustomize build > all.yaml", "kustomize build || true",
		"kustomize build; kustomize build", "cd sub && kustomize build", "A=b kustomize build", "kustomize build $(cat flags)",
		"kustomize build {1..999999999}", "if true; then kustomize build; fi", "helm template . --post-renderer x", "helm template web other",
		"helm template . --set a=1,b=2", "helm template . -f <(cat secret)", "kustomize build 'unclosed",
	} {
		if got, isUnderstood := shell(script).Recipe(nil); isUnderstood {
			t.Errorf("%q is taken for %+v", script, got)
		}
	}
	edited := Definition{init: []string{"sh", "-c", "kustomize edit set image a=b"}, generate: []string{"kustomize", "build"}}
	if _, isUnderstood := edited.Recipe(nil); isUnderstood {
		t.Error("an init that edits is passed over")
	}
}

func TestWhereADefinitionIsFound(t *testing.T) {
	const own = "kind: ConfigManagementPlugin\nmetadata: {name: a}\nspec: {version: v1, discover: {fileName: x}, generate: {command: [x]}}\n"
	found := inText([]byte("kind: Other\n---\n" + own))
	if len(found) != 1 || !found[0].Serves("a-v1") || !found[0].Serves("") || found[0].Serves("a") {
		t.Errorf("got %+v", found)
	}
}
