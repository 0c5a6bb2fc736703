package inventory_test

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	. "github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

// object returns a manifest. id is NAME or NAMESPACE/NAME, and may be followed by more entries of metadata.
func object(kind schema.GroupKind, id string, lines ...string) string {
	apiVersion := strings.TrimPrefix(kind.Group+"/v1", "/")
	head, _, _ := strings.Cut(id, ",")
	metadata := "name: " + id
	if strings.Contains(head, "/") {
		metadata = "namespace: " + strings.Replace(id, "/", ", name: ", 1)
	}
	return "---\napiVersion: " + apiVersion + "\nkind: " + kind.Kind + "\nmetadata: {" + metadata + "}\n" + strings.Join(lines, "\n") + "\n"
}

func load(t *testing.T, manifests ...string) []*manifest.Object {
	t.Helper()
	stream, err := manifest.Load(t.Context(), manifest.Source{Data: []byte(strings.Join(manifests, ""))})
	if err != nil {
		t.Fatal(err)
	}
	return stream.Objects()
}

func target(kind schema.GroupKind, namespace, name string) Target {
	return TargetAt(kind, Key{Namespace: namespace, Name: name})
}

func wantObjects(t *testing.T, query string, got []*manifest.Object, want string) {
	t.Helper()
	var ids []string
	for _, o := range got {
		ids = append(ids, strings.TrimPrefix(o.LiveNamespace()+"/"+o.Name(), "/"))
	}
	if text := strings.Join(ids, " "); text != want {
		t.Errorf("%s gave %q, want %q", query, text, want)
	}
}

func TestLookUp(t *testing.T) {
	objects := load(t, object(Service, "shop/web"), object(Service, "shop/web"), object(Service, "blog/web"), object(Service, "loose"),
		object(ClusterRole, "ignored/viewer"), object(Service, "shop/dropped"))
	objects[5].Drop()
	x := New(objects)

	if x.LookUp(Service, "shop", "web") != objects[1] {
		t.Error("LookUp did not give the last of two copies")
	}
	if x.LookUp(Service, "shop", "loose") != nil {
		t.Error("LookUp took an unknown namespace for shop")
	}
	if x.Find(target(ClusterRole, "shop", "viewer")) != objects[4] {
		t.Error("Find compared the namespaces of a cluster-scoped kind")
	}
	wantObjects(t, "Copies", x.Copies(Service, KeyOf(objects[0])), "shop/web shop/web")
	wantObjects(t, "MayBeIn blog", x.MayBeIn(Service, "blog"), "blog/web loose")
	wantObjects(t, "MayBeIn an unknown namespace", x.MayBeIn(Service, ""), "shop/web shop/web blog/web loose")
	for wanted, want := range map[Target]bool{
		target(Service, "shop", "loose"):   true,
		target(Service, "", "web"):         true,
		target(Service, "other", "web"):    false,
		target(Service, "shop", "dropped"): false,
	} {
		if got := x.MayHave(wanted); got != want {
			t.Errorf("MayHave(%v) = %v", wanted, got)
		}
	}
}

func TestUndeclaredKindPanicsEvenIfItIsIndexed(t *testing.T) {
	x := New(load(t, object(Secret, "shop/db"), object(Service, "shop/web")))
	x.LookUp(Secret, "shop", "db")
	view := x.Only(Deployment, []schema.GroupKind{Service})
	wantObjects(t, "a declared kind", view.OfKind(Service), "shop/web")
	defer func() {
		if recover() == nil {
			t.Error("the view gave a kind that was not declared")
		}
	}()
	view.LookUp(Secret, "shop", "db")
}

func TestMemoKeepsNamesAndTypesApart(t *testing.T) {
	x := New(nil)
	Memo(x, "a", func() int { return 1 })
	if got := Memo(x.Only(Service, nil), "a", func() int { return 2 }); got != 1 {
		t.Errorf("a view built the table again: %d", got)
	}
	if got := Memo(x, "b", func() int { return 2 }); got != 2 {
		t.Errorf("another name gave %d", got)
	}
	if got := Memo(x, "a", func() string { return "text" }); got != "text" {
		t.Errorf("another type gave %q", got)
	}
}

func TestLabelIndex(t *testing.T) {
	index := New(load(t,
		object(Service, "shop/web, labels: {app: web, tier: front}"), object(Service, "shop/db, labels: {app: db}"),
		object(Service, "blog/web, labels: {app: web}"), object(Service, "loose, labels: {app: web}"),
	)).ByLabel(Service)
	for _, c := range []struct {
		selector   string
		namespaces []string
		want       string
	}{
		{"app=web", []string{"shop"}, "shop/web"},
		{"app=web", PossibleNamespaces("shop"), "loose shop/web"},
		{"app=web", PossibleNamespaces(""), "shop/web blog/web loose"},
		{"app in (db,web),!tier", []string{"shop", "blog"}, "shop/db blog/web"},
		{"tier", []string{EveryNamespace}, "shop/web"},
		{"app!=web", []string{EveryNamespace}, "shop/db"},
		{"", []string{"shop"}, "shop/web shop/db"},
		{"app=cache", []string{EveryNamespace}, ""},
	} {
		selector, err := labels.Parse(c.selector)
		if err != nil {
			t.Fatal(err)
		}
		var got []*manifest.Object
		for match := range index.Matching(selector, c.namespaces...) {
			got = append(got, match.Object)
		}
		wantObjects(t, c.selector, got, c.want)
		first := index.First(selector, c.namespaces...)
		if (first == nil) != (len(got) == 0) || (first != nil && first.Object != got[0]) {
			t.Errorf("%s: First gave %v", c.selector, first)
		}
	}
}

func TestScopedSelectorReachesNamespaces(t *testing.T) {
	x := New(load(t, object(Namespace, "shop, labels: {team: a}"), object(Namespace, "blog")))
	for _, c := range []struct {
		namespaces, namespace string
		want                  Certainty
	}{
		{"null", "home", Certainly},
		{"null", "shop", CertainlyNot},
		{"null", "", Possibly},
		{"{}", "", Certainly},
		{"{matchLabels: {team: a}}", "shop", Certainly},
		{"{matchLabels: {team: a}}", "blog", CertainlyNot},
		{"{matchLabels: {team: a}}", "absent", Possibly},
		{"{matchLabels: {kubernetes.io/metadata.name: absent}}", "absent", Certainly},
	} {
		spec := load(t, object(Gateway, "home/g", "spec: {objects: {}, namespaces: "+c.namespaces+"}"))[0].Get("spec")
		selector, selects := ScopedSelectorAt(spec.Get("objects"), spec.Get("namespaces"), "home")
		if got := x.Searches(selector, c.namespace); !selects || got != c.want {
			t.Errorf("%s in %q: %v, want %v", c.namespaces, c.namespace, got, c.want)
		}
	}
}

func TestIsTypo(t *testing.T) {
	for pair, want := range map[string]bool{
		"frontend fronted": true, "frontend frotnend": true, "web-token webtoken": true, "cache cachr": true,
		"same same": false, "east west": false, "db-ro db-rw": false, "shard1 shard2": false, "frontend fronts": false,
	} {
		a, b, _ := strings.Cut(pair, " ")
		if IsTypo(a, b) != want || IsTypo(b, a) != want {
			t.Errorf("IsTypo(%s) is not %v in both orders", pair, want)
		}
	}
}

func TestSimilarlyNamed(t *testing.T) {
	x := New(load(t,
		object(Secret, "shop/web-token"), object(Secret, "blog/web-token"), object(Secret, "shop/usera"), object(Secret, "shop/settings-5k2b9m7c4f"),
		object(Certificate, "shop/cert", "spec: {secretName: shop-certs}"), object(ClusterIssuer, "letsencrypt"),
	))
	for wanted, want := range map[Target]string{
		target(Secret, "shop", "web-tokens"):        "web-token",
		target(Secret, "shop", "userb"):             "",
		target(Secret, "shop", "settings"):          "settings-5k2b9m7c4f",
		target(Secret, "shop", "shop-cert"):         "shop-certs",
		target(ClusterIssuer, "shop", "letsencypt"): "letsencrypt",
	} {
		if got := strings.Join(slices.Compact(x.SimilarlyNamed(wanted)), " "); got != want {
			t.Errorf("%s gave %q, want %q", wanted.Name, got, want)
		}
	}
}

func TestReferencesOf(t *testing.T) {
	for text, want := range map[string]string{
		object(Deployment, "shop/web", `spec: {template: {spec: {serviceAccountName: web, imagePullSecrets: [{name: pull}],
  containers: [{envFrom: [{configMapRef: {name: env, optional: true}}], volumeMounts: [{name: a}]}],
  volumes: [{name: a, secret: {secretName: mounted}}, {name: b, secret: {secretName: unmounted}}]}}}`): "ServiceAccount shop/web, Secret shop/pull?, ConfigMap shop/env?, Secret shop/mounted, Secret shop/unmounted?",
		object(HTTPRoute, "shop/r", "spec: {parentRefs: [{name: g, namespace: edge}], rules: [{backendRefs: [{name: web}]}]}"):             "Gateway edge/g, Service shop/web",
		object(BindingKinds[0], "shop/b", "roleRef: {kind: ClusterRole, name: reader}", "subjects: [{kind: User, name: u}]"):               "ClusterRole /reader",
		object(BindingKinds[0], "shop/b", "roleRef: {kind: ClusterRole, name: view}", "subjects: [{kind: ServiceAccount, name: default}]"): "",
		object(ScaledObject, "shop/s", "spec: {scaleTargetRef: {name: web}}"):                                                              "Deployment shop/web",
		object(Ingress, "shop/i", "spec: {rules: 5, tls: [x]}"):                                                                            "",
	} {
		var got []string
		for _, r := range ReferencesOf(load(t, text)[0]) {
			mark := map[bool]string{true: "?"}[r.IsOptional]
			got = append(got, r.Kind.Kind+" "+r.Namespace+"/"+r.Name+mark)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%sgave %q, want %q", text, got, want)
		}
	}
}

func TestProductsOf(t *testing.T) {
	for text, want := range map[string]string{
		object(ExternalSecret, "shop/db"):                                                                        "Secret shop/db",
		object(ExternalSecret, "shop/db", "spec: {target: {name: login}}"):                                       "Secret shop/login",
		object(ExternalSecret, "shop/db", "spec: {target: {creationPolicy: None}}"):                              "",
		object(ExternalSecret, "shop/db", "spec: {target: {manifest: {kind: ConfigMap}}}"):                       "ConfigMap shop/db",
		object(Certificate, "shop/web", "spec: {secretName: [5]}"):                                               "",
		object(Ingress, "shop/web", "spec: {tls: [{secretName: a}]}"):                                            "",
		object(Ingress, "shop/web, annotations: {cert-manager.io/issuer: ca}", "spec: {tls: [{secretName: a}]}"): "Secret shop/a",
		object(ConfigMap, "shop/ca, annotations: {replicator.v1.mittwald.de/replicate-to: blog}"):                "ConfigMap */ca",
		object(ScaledObject, "shop/web"):                                                                         "HorizontalPodAutoscaler shop/keda-hpa-web",
	} {
		var got []string
		for _, p := range ProductsOf(load(t, text)[0]) {
			got = append(got, p.Kind.Kind+" "+p.Namespace+"/"+p.Name)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%sgave %q, want %q", text, got, want)
		}
	}
}

func TestKeysOfProduct(t *testing.T) {
	for spec, want := range map[string][]string{
		"data: [{secretKey: a}]":                                                         {"a"},
		"data: [{secretKey: a}], target: {template: {data: {b: x}}}":                     {"b"},
		"data: [{secretKey: a}], target: {template: {data: {b: x}, mergePolicy: Merge}}": {"b", "a"},
		"data: [{secretKey: a}], dataFrom: [{}]":                                         nil,
		"data: [{secretKey: a}], target: {creationPolicy: Merge}":                        nil,
	} {
		keys, isComplete := ProductsOf(load(t, object(ExternalSecret, "s", "spec: {"+spec+"}"))[0])[0].Keys()
		if isComplete != (want != nil) || (isComplete && !slices.Equal(keys, want)) {
			t.Errorf("%s gave %q, complete: %v", spec, keys, isComplete)
		}
	}
}

func TestIsMentioned(t *testing.T) {
	x := New(load(t,
		object(schema.GroupKind{Group: "demo.example", Kind: "Pot"}, "p", "spec: {token: in-spec, labels: {a: in-label}}"),
		object(Deployment, "d", "spec: {template: {spec: {containers: [{args: [--tls-secret=shop/in-flag, --name=in-other-flag]}]}}}"),
	))
	for name, want := range map[string]bool{"in-spec": true, "in-flag": true, "in-label": false, "in-other-flag": false} {
		if got := x.IsMentioned(target(Secret, "shop", name)); got != want {
			t.Errorf("IsMentioned(%s) = %v", name, got)
		}
	}
}

// Every index is built on first use, so the goroutines race to build each one.
func TestConcurrentUse(t *testing.T) {
	x := New(load(t,
		object(Deployment, "shop/web", "spec: {template: {metadata: {labels: {app: web}}}}"),
		object(Namespace, "shop, labels: {team: a}"), object(Secret, "shop/web-token"),
		object(Certificate, "shop/cert", "spec: {secretName: tls, keystore: web-token}"),
	))
	web := labels.Set{"app": "web"}.AsSelector()
	namespaceLabels := load(t, object(Gateway, "g", "spec: {matchLabels: {team: b}}"))[0].Get("spec")
	var builds atomic.Int32
	queries := map[string]func() bool{
		"LookUp":             func() bool { return x.LookUp(Secret, "shop", "web-token") != nil },
		"MayBeIn":            func() bool { return len(x.MayBeIn(Secret, "shop")) == 1 },
		"PodsByLabel":        func() bool { return x.PodsByLabel().First(web, "shop") != nil },
		"MaySelectNamespace": func() bool { return !x.MaySelectNamespace(namespaceLabels, "shop") },
		"SimilarlyNamed":     func() bool { return len(x.SimilarlyNamed(target(Secret, "shop", "web-tokens"))) > 0 },
		"MakersOf":           func() bool { return len(x.MakersOf(target(Secret, "shop", "tls"))) == 1 },
		"IsMentioned":        func() bool { return x.IsMentioned(target(Secret, "shop", "web-token")) },
		"Memo":               func() bool { return Memo(x, "builds", func() int32 { return builds.Add(1) }) == 1 },
	}
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			for name, isRight := range queries {
				if !isRight() {
					t.Errorf("%s gave a wrong answer", name)
				}
			}
		})
	}
	group.Wait()
}
