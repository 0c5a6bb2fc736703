package state

import (
	"fmt"
	"strings"
	"testing"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

var configMapKind = kschema.GroupKind{Kind: "ConfigMap"}

func open(t *testing.T, settings config.Config) *Cluster {
	t.Helper()
	row := schema.TableRow{
		Groups: []string{potKind.Group}, Versions: []string{"v1"}, Kind: potKind.Kind,
		Defaults: []schema.TableDefault{{Path: "plants[].from", Value: "table"}},
	}
	cache := Cache{Assumed: apiserver.Assumptions{Defaults: []schema.TableRow{row}}}
	cluster, err := cache.Open(settings)
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

func paths(t *testing.T, tree testenv.Tree) []string {
	t.Helper()
	if tree == nil {
		return nil
	}
	return []string{tree.Write(t)}
}

func parse(t *testing.T, text string) *manifest.Object {
	t.Helper()
	o, err := manifest.ReadMap(manifest.Source{Name: "test", Data: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// configMap returns the ConfigMap a, which says where it comes from.
func configMap(namespace, from string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: %q}, data: {from: %s}}\n", namespace, from)
}

func snapshotOf(objects string, complete ...kschema.GroupKind) testenv.Tree {
	header := SnapshotHeader{KubeVersion: "v1.34.3", CompleteKinds: complete}
	return testenv.Tree{config.SnapshotFile: string(header.Encode()), "objects.yaml": objects}
}

func describe(old Old) string {
	switch {
	case old.IsAbsent:
		return "absent"
	case old.Object == nil:
		return "unknown"
	case old.Doubtful:
		return old.Object.Get("data", "from").Text() + ", " + old.Doubt
	}
	return old.Object.Get("data", "from").Text()
}

func TestFindOld(t *testing.T) {
	baseWith := func(namespace string, wasRefused bool) *Revision {
		var base Revision
		base.Add(parse(t, configMap(namespace, "overridden")), namespace, false)
		base.Add(parse(t, configMap(namespace, "base")), namespace, wasRefused)
		return &base
	}
	file := func(namespace string) testenv.Tree { return testenv.Tree{"a.yaml": configMap(namespace, "file")} }
	for name, c := range map[string]struct {
		base        Store
		live        testenv.Tree
		destination string
		want        string
	}{
		"nothing is given":                       {want: "unknown"},
		"a nil revision is no base":              {base: (*Revision)(nil), want: "unknown"},
		"a file has it":                          {live: file("shop"), want: "file"},
		"a file does not prove absence":          {live: file("other"), want: "unknown"},
		"a file's object is in the destination":  {live: file(""), destination: "shop", want: "file"},
		"a file's object has no namespace":       {live: file(""), want: "file, if this is the cluster's ConfigMap a; set namespace to be sure"},
		"a complete snapshot lacks it":           {live: snapshotOf("", configMapKind), want: "absent"},
		"a snapshot of other kinds lacks it":     {live: snapshotOf("", potKind), want: "unknown"},
		"two guesses are none":                   {live: snapshotOf(configMap("", "x")+"---\n"+configMap("", "y"), configMapKind), want: "unknown"},
		"the base goes first":                    {base: baseWith("shop", false), live: file("shop"), want: "base"},
		"the base has it with no namespace":      {base: baseWith("", false), want: "base"},
		"the base lacks it":                      {base: baseWith("other", false), want: "absent"},
		"the base lacks it, but it is live":      {base: &Revision{}, live: file("shop"), want: "file"},
		"refused in the base, and live":          {base: baseWith("shop", true), live: file("shop"), want: "file"},
		"refused in the base, and shown missing": {base: baseWith("shop", true), live: snapshotOf("", configMapKind), want: "absent"},
		"refused in the base":                    {base: baseWith("shop", true), want: "base, if it was live before the error that the base has"},
	} {
		old, err := open(t, config.Config{Cluster: paths(t, c.live)}).FindOld(c.base, parse(t, configMap("shop", "new")), c.destination)
		if got := describe(old); err != nil || got != c.want || old.IsFromBase != strings.HasPrefix(c.want, "base") {
			t.Errorf("%s: got %s (%+v), %v; want %s", name, got, old, err, c.want)
		}
	}
}

func TestTheNamespaceOfAClusterScopedObjectIsIgnored(t *testing.T) {
	const role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a, namespace: %s}}"
	cluster := open(t, config.Config{Cluster: paths(t, testenv.Tree{"a.yaml": fmt.Sprintf(role, "one")})})
	if old, err := cluster.FindLive(parse(t, fmt.Sprintf(role, "two")), ""); err != nil || old.Object == nil || old.Doubtful {
		t.Errorf("got %+v, %v", old, err)
	}
}

func TestEveryStoreListsItsObjects(t *testing.T) {
	var base Revision
	base.Add(parse(t, configMap("shop", "base")), "shop", false)
	const local = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: b, annotations: {config.kubernetes.io/local-config: 'true'}}}"
	for from, store := range map[string]Store{
		"base":     &base,
		"file":     open(t, config.Config{Cluster: paths(t, testenv.Tree{"a.yaml": configMap("shop", "file") + local})}).Live,
		"snapshot": open(t, config.Config{Cluster: paths(t, snapshotOf(configMap("shop", "snapshot"), configMapKind))}).Live,
	} {
		objects, err := store.List(configMapKind)
		if err != nil || len(objects) != 1 || objects[0].Get("data", "from").Text() != from {
			t.Errorf("%s lists %v, %v", from, objects, err)
		}
		if got := store.IsComplete(configMapKind); got != (from != "file") {
			t.Errorf("%s: IsComplete is %t", from, got)
		}
	}
}

// potCRDWith serves one version, in which size must be an integer and a plant's default says where the CRD comes from.
func potCRDWith(version, from string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pots.demo.example},
 spec: {group: demo.example, names: {kind: Pot, plural: pots}, versions: [{name: %s, served: true, schema: {openAPIV3Schema: {type: object, properties: {
  spec: {type: object, properties: {size: {type: integer}, plants: {type: array, items: {type: object, properties: {from: {type: string, default: %s}}}}}}}}}}]}}`, version, from)
}

const badPot = "{apiVersion: demo.example/v1, kind: Pot, metadata: {name: a}, spec: {size: big, plants: [{}]}}"

// judgePot says whether a kind refuses the bad Pot, and which defaults it writes.
func judgePot(t *testing.T, kind *apiserver.Kind) string {
	t.Helper()
	v := kind.Judge(apiserver.Request{Object: parse(t, badPot).Value()})
	var did []string
	if kind.Unserved != nil {
		did = append(did, "unserved")
	}
	if v.IsRefused() {
		did = append(did, "refuses")
	}
	for _, edit := range v.Edits {
		did = append(did, fmt.Sprint("writes ", edit.Value))
	}
	return strings.Join(did, ", ")
}

func TestSchemasComeFromTheFirstSourceThatHasThem(t *testing.T) {
	const jsonSchema = `{"properties": {"spec": {"properties": {"size": {"type": "integer"}}}}}`
	catalog := testenv.Tree{"demo.example/pot_v1.json": jsonSchema}
	both := testenv.Tree{"demo.example/pot_v1.json": jsonSchema, "crd.yaml": potCRDWith("v1", "schemas")}
	live := testenv.Tree{"crd.yaml": potCRDWith("v1", "cluster")}
	for name, c := range map[string]struct {
		input         string
		schemas, live testenv.Tree
		want          string
	}{
		"the input":                        {potCRDWith("v1", "input"), both, live, "input: refuses, writes input"},
		"the input lacks the version":      {potCRDWith("v2", "input"), both, live, "schemas: refuses, writes schemas"},
		"schemas":                          {"", both, live, "schemas: refuses, writes schemas"},
		"cluster":                          {"", catalog, live, "cluster: refuses, writes cluster"},
		"a JSON Schema, with the table":    {"", catalog, nil, "JSON Schema: refuses, writes table"},
		"the table":                        {"", nil, nil, "table of defaults: writes table"},
		"a CRD rules out the JSON Schemas": {potCRDWith("v2", "input"), catalog, nil, "table of defaults: unserved, writes table"},
	} {
		cluster := open(t, config.Config{Schemas: paths(t, c.schemas), Cluster: paths(t, c.live)})
		if c.input != "" {
			cluster = cluster.With([]*schema.CRD{schema.NewCRD(parse(t, c.input))})
		}
		kind, err := cluster.Kind(potKind.WithVersion("v1"))
		if err != nil {
			t.Fatal(err)
		}
		if got := kind.Origin + ": " + judgePot(t, kind); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestASchemaDoesOnlyWhatItsSourceIsTrustedWith(t *testing.T) {
	crd := schema.NewCRD(parse(t, potCRDWith("v1", "crd")))
	finder := schema.CRDFinder(func(kschema.GroupKind) ([]*schema.CRD, error) { return []*schema.CRD{crd}, nil })
	for trust, want := range map[schema.Trust]string{schema.MayRefuse: "refuses", schema.MayEdit: "writes crd"} {
		found, err := schema.Resolve([]schema.Source{{Trust: trust, Finder: finder}}, potKind.WithVersion("v1"))
		if err != nil {
			t.Fatal(err)
		}
		kind := open(t, config.Config{}).Server.Kind(potKind.WithVersion("v1"), found)
		if got := judgePot(t, kind); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
