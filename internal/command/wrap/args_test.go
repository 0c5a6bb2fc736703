package wrap

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseWrapped(t *testing.T) {
	const passes = "passes"
	for args, want := range map[string]string{
		"helm template . --name-template a --namespace shop --kube-version 1.34.3 --include-crds": ". shop 1.34.3",
		"/bin/helm3 --debug -n=shop template a ./chart -fmine.yaml --set n=1":                     "./chart shop ",
		"helm --kube-context prod template --include-crds chart --kube-version=v1.33":             "chart  v1.33",
		"helm template chart --namespace Not_A_Name":                                              "chart  ",
		"kustomize_5_8 build --enable-helm /repo/app --helm-kube-version 1.34.3":                  "/repo/app prod 1.34.3",
		"kustomize build":                    ". prod ",
		"helm show values template":          passes,
		"helm -n template list":              passes,
		"helm template -h":                   passes,
		"helm template . --output-dir=out":   passes,
		"helm dependency build":              passes,
		"kustomize build . -o out":           passes,
		"kustomize edit set namespace build": passes,
		"git template":                       passes,
	} {
		wrapped := parseWrapped(strings.Fields(args), func(name string) string { return map[string]string{"ARGOCD_APP_NAMESPACE": "prod"}[name] })
		got := passes
		if wrapped.renders {
			got = fmt.Sprint(wrapped.dir, " ", wrapped.settings.Namespace, " ", wrapped.settings.KubeVersion)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}
