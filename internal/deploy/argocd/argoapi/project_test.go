package argoapi

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

func installationOf(t *testing.T, text string) *Installation {
	t.Helper()
	stream, err := manifest.Load(t.Context(), manifest.Source{Data: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	i := &Installation{}
	for _, o := range stream.Objects() {
		i.Add(o, true)
	}
	return i
}

func projectOf(t *testing.T, spec, others string) Project {
	t.Helper()
	p, _ := installationOf(t, "apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: p}\nspec: "+spec+"\n---\n"+others).Project("p")
	return p
}

func TestPermitsSource(t *testing.T) {
	const url = "https://Git.example.com/team/shop.git"
	for repositories, want := range map[string]bool{
		`[]`: false, `["*"]`: true, `["https://git.example.com/team/shop"]`: true, `["git@git.example.com:team/shop"]`: false,
		`["https://git.example.com/*"]`: false, `["https://git.example.com/**"]`: true,
		`["*", "!https://git.example.com/team/*"]`: false, `["!https://other.example.com/**"]`: true,
	} {
		if got := projectOf(t, "{sourceRepos: "+repositories+"}", "").PermitsSource(url); got != want {
			t.Errorf("%s: %t", repositories, got)
		}
	}
	scoped := "apiVersion: v1\nkind: Secret\nmetadata: {name: a, labels: {" + SecretTypeLabel + ": repository}}\nstringData: {project: p, url: '" + url + "'}"
	if !projectOf(t, "{}", scoped).PermitsSource(url) {
		t.Error("a project's own repository is not permitted")
	}
}

func TestPermitsDestination(t *testing.T) {
	known, byName := Cluster{Name: "eu", Server: "https://eu"}, Cluster{Name: "eu", Server: StandInServer("eu")}
	for _, c := range []struct {
		destinations string
		cluster      Cluster
		want         bool
	}{
		{`[]`, known, false},
		{`[{name: "e*", namespace: "w*"}]`, known, true},
		{`[{server: "https://eu", namespace: db}]`, known, false},
		{`[{server: "https://us", namespace: web}]`, known, false},
		{`[{server: "https://us", namespace: web}]`, byName, true},
		{`[{name: us, namespace: web}]`, byName, false},
		{`[{server: "*", namespace: "*"}, {server: "*", namespace: "!web"}]`, known, false},
		{`[{server: "*", namespace: "*"}, {name: "!eu", namespace: db}]`, known, false},
		{`[{server: "*", namespace: "!db"}]`, known, true},
		{`[]`, Cluster{Name: "eu", Server: "https://eu", Project: "p", HasSecret: true}, true},
	} {
		if got := projectOf(t, "{destinations: "+c.destinations+"}", "").PermitsDestination(c.cluster, "web"); got != c.want {
			t.Errorf("%s for %v: %t", c.destinations, c.cluster, got)
		}
	}
}

func TestPermitsKind(t *testing.T) {
	for spec, want := range map[string][2]bool{
		`{}`: {true, false},
		`{clusterResourceWhitelist: [{group: "*", kind: "*"}], namespaceResourceBlacklist: [{group: a.io, kind: "K*"}]}`:              {false, true},
		`{clusterResourceWhitelist: [{group: a.io, kind: Kind, name: "db-*"}], namespaceResourceWhitelist: [{group: "", kind: "*"}]}`: {false, false},
	} {
		p, kind := projectOf(t, spec, ""), schema.GroupKind{Group: "a.io", Kind: "Kind"}
		if got := [2]bool{p.PermitsKind(kind, "web", true), p.PermitsKind(kind, "web", false)}; got != want {
			t.Errorf("%s: %v", spec, got)
		}
	}
}

func TestAClusterThatAControllerDeclaresMakesOthersDoubtful(t *testing.T) {
	const labels = "{labels: {" + SecretTypeLabel + ": cluster}}"
	plain := "apiVersion: v1\nkind: Secret\nmetadata: " + labels + "\nstringData: {name: eu, server: 'https://eu'}\n---\n"
	external := "apiVersion: external-secrets.io/v1\nkind: ExternalSecret\nmetadata: {name: us}\nspec: {target: {template: {metadata: " + labels + "}}}"
	if to := (Destination{Name: "us"}); !installationOf(t, plain).KnowsItsClusters(to) || installationOf(t, plain+external).KnowsItsClusters(to) {
		t.Error("only the ExternalSecret should leave room for another cluster")
	}
}
