package server_test

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
	"github.com/preadmit/preadmit/internal/testenv"
)

// queueSchema has what the tools that make catalogs leave: additionalProperties wherever there are properties, and int-or-string as oneOf.
const queueSchema = `{"type": "object", "required": ["spec", "status"], "properties": {
  "metadata": {"type": "object"},
  "status": {"type": "object", "properties": {"depth": {"type": "integer"}}, "additionalProperties": false},
  "spec": {"type": "object", "additionalProperties": false, "required": ["topic", "mode"],
    "x-kubernetes-validations": [
      {"rule": "!has(self.replicas) || self.mode != 'single' || self.replicas == 1", "message": "a single queue has one replica"},
      {"rule": "self.topic == oldSelf.topic", "optionalOldSelf": true}, {"rule": "self.nothing.futureFunction()"}],
    "properties": {
      "topic": {"type": "string", "pattern": "^[a-z]+$", "maxLength": 12},
      "mode": {"type": "string", "default": "single", "enum": ["single", "fanout"]},
      "replicas": {"type": "integer", "minimum": 1, "maximum": 9223372036854775807},
      "retention": {"type": "string", "pattern": "(?=perl)"},
      "cpu": {"x-kubernetes-int-or-string": true, "anyOf": [{"type": "integer"}, {"type": "string"}]},
      "port": {"oneOf": [{"type": "string"}, {"type": "integer"}]},
      "host": {"type": "string"},
      "consumers": {"type": "array", "maxItems": 2, "items": {"type": "string"}},
      "targetRef": {"type": "object", "properties": {"name": {"type": "string"}}, "additionalProperties": false},
      "routes": {"type": "array", "items": {"type": "object", "properties": {"weight": {"type": "integer"}}, "additionalProperties": false,
        "x-kubernetes-validations": [{"rule": "self.weight != 13", "message": "is unlucky"}]}},
      "free": {"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"level": {"type": "string"}}, "additionalProperties": false},
      "groups": {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], "items": {"type": "object"}},
      "lax": {"type": "object", "properties": {"level": {"type": "string"}}},
      "tags": {"type": "object", "additionalProperties": {"type": "string"}},
      "odd": {"type": "object", "properties": {"properties": {"type": "string"}, "additionalProperties": false}, "additionalProperties": false}
    }}}}`

var catalogFiles = fstest.MapFS{
	"queues.example.com/queue_v1.json":                       {Data: []byte(queueSchema)},
	"queues.example.com/broken_v1.json":                      {Data: []byte("{\n\"type\": [}")},
	"queues.example.com/misshapen_v1.json":                   {Data: []byte(`{"type": "object", "properties": 3}`)},
	"queues.example.com/marked_v1.json":                      {Data: []byte("\uFEFF" + queueSchema)},
	"topics.example.com/topic_v1.json":                       {Data: []byte(`{"type": "object"}`)},
	"cert-manager.io/certificate_v1.json":                    {Data: []byte(`{"properties": {"spec": {"required": ["secretName"]}}}`)},
	"demo.example/pot_v1.json":                               {Data: []byte(queueSchema)},
	"openshift/v4.15-strict/queue_apps.openshift.io_v1.json": {Data: []byte(queueSchema)},
}

func openFiles() (fs.FS, string, error) { return catalogFiles, "", nil }

func judgeWithCatalog(t *testing.T, open state.OpenCatalog, app deploy.App, input string) *pipeline.Result {
	t.Helper()
	p := pipeline.New()
	p.Clusters.Catalog = state.NewCatalog(open, p.Clusters.Assumed)
	app.Settings.Only = []string{"server/*", "repair/*", "cert-manager/certificate"}
	app.Sources = []manifest.Source{{Name: "input.yaml", Data: []byte(input), Route: manifest.Route{IsAuthored: true}}}
	result, err := p.Normalize(t.Context(), app)
	if err != nil {
		t.Fatal(err)
	}
	if slices.ContainsFunc(result.Objects, (*manifest.Object).Changed) {
		t.Error("the catalog has led to an edit")
	}
	return result
}

func runWithCatalog(t *testing.T, cases []Case) {
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			c.App.Settings = c.Settings
			got := Outcome{Records: judgeWithCatalog(t, openFiles, c.App, c.Input).Records()}
			if !slices.EqualFunc(got.Records, c.Want, RecordMatches) {
				t.Errorf("records:\n%swant:\n  %s", got, strings.Join(c.Want, "\n  "))
			}
		})
	}
}

func queue(fields string) string {
	return Document("queues.example.com/v1", "Queue", "q", "spec: {topic: orders, "+fields+"}")
}

func TestACatalogRefusesOnlyWhatNoReleaseTakes(t *testing.T) {
	runWithCatalog(t, Findings(queue,
		"cpu: 1, port: http, retention: 7d, replicas: 1, host: null, odd: {properties: a}, free: {levl: [1]}", "",
		"retension: 7d", `error Queue q spec.retension: unknown field; did you mean "retention"? (by the catalog's queues.example.com/queue_v1.json)`,
		"retension: 7d, retention: 8d", "error Queue q spec.retension",
		"routes: [{wieght: 1}]", "error Queue q spec.routes[0].wieght",
		"consumer: [a]", "error Queue q spec.consumer",
		"replica: 1", "error Queue q spec.replica",
		"consumers: a", "error Queue q spec.consumers: Invalid value: must be a list, not a string (by the catalog's",
		"consumers: [1], tags: {a: true}", "error Queue q spec.consumers[0] AND error Queue q spec.tags.a",
		`replicas: "1"`, "error Queue q spec.replicas",
		"cpu: 0.5, port: [1]", "error Queue q spec.cpu AND error Queue q spec.port",
		// A newer CRD may have each of these.
		"encryption: true, targetRefs: [{name: a}], host6: a", "",
		"cpu: 1, gpu: 1", "",
		"gpu: 1", `warning Queue q spec.gpu: unknown field; did you mean "cpu"?`,
		"consumer: a, hosts: 'a,b'", "warning Queue q spec.consumer AND warning Queue q spec.hosts",
		"lax: {levl: a}", "warning Queue q spec.lax.levl",
		"mode: stream", `warning Queue q spec.mode: Unsupported value: "stream": supported values: "single", "fanout" (by the catalog's`,
		"replicas: 0, consumers: [a, b, c]", "warning Queue q spec.consumers ... at most 2 items AND warning Queue q spec.replicas ... must be at least 1",
		"replicas: 2", "warning Queue q spec: ... a single queue has one replica",
		"replicas: 2, encryption: true", "",
		"groups: [{name: a}, {}, {}, {name: b}, {name: a}]", "warning Queue q spec.groups[4]: Duplicate value",
		"routes: [{}, {weight: 13}]", "warning Queue q spec.routes[1]: ... is unlucky",
	))
	bare := func(rest string) string { return Document("queues.example.com/v1", "Queue", "q", rest) }
	runWithCatalog(t, Findings(bare,
		"spec: {}", "warning Queue q spec.topic: Required value",
		"spec: {topic: Orders}", "warning Queue q spec.topic ... must match '^[a-z]+$'",
		"spec: {topci: a}", "error Queue q spec.topci",
		"spce: {topic: a}", "error Queue q spce",
		"spec: {topic: a}\nstatus: {depth: none}", "",
	))
}

func TestACatalogMindsTheSettings(t *testing.T) {
	runWithCatalog(t, []Case{
		{Name: "no field is dropped", Settings: config.Config{UnknownFields: config.DropUnknown}, Input: queue("retension: 7d"), Want: []string{"warning"}},
		{Name: "placeholders", Settings: config.Config{Placeholders: config.On}, Input: queue(`replicas: "${N}", mode: "${MODE}"`), Want: []string{"info ... not judged"}},
		{Name: "it is a schema", Settings: config.Config{RequireSchemas: config.On}, Input: queue("")},
		{Name: "a partial apply", App: Planned("Validate=false"), Input: Document("queues.example.com/v1", "Queue", "q", "spec: {}")},
		{Name: "an operator's rule says it better", Input: Document("cert-manager.io/v1", "Certificate", "c", "spec: {dnsNames: [a.example], issuerRef: {name: a}}"), Want: []string{"[cert-manager/certificate]"}},
		{Name: "a CRD goes first", Input: PotWith("{}")},
		{Name: "a byte order mark", Input: Document("queues.example.com/v1", "Marked", "q", "spec: 1"), Want: []string{"error Marked q spec"}},
		{Name: "OpenShift", Input: Document("apps.openshift.io/v1", "Queue", "system:q", "spec: {topic: 1, cpu: 0.5}"), Want: []string{"error ... spec.topic ... openshift/v4.15-strict"}},
		{Name: "a name", Input: Document("queues.example.com/v1", "Queue", "Q", "spec: {topic: a}"), Want: []string{"error Queue Q metadata.name"}},
	})
}

func TestASlipFailsOnlyAServerSideSync(t *testing.T) {
	for option, want := range map[string]finding.Facts{"ServerSideApply=true": finding.FailsSync, "Prune=true": finding.Drifts} {
		if got := judgeWithCatalog(t, openFiles, Planned(option), queue("retension: 7d")).Records(); len(got) != 1 || got[0].Facts != want {
			t.Errorf("%s: %+v", option, got)
		}
	}
}

func TestAKindThatTheCatalogHasNearby(t *testing.T) {
	object := func(name string) string {
		apiVersion, kind, _ := strings.Cut(name, " ")
		return Document(apiVersion, kind, "a")
	}
	runWithCatalog(t, Findings(object,
		"queue.example.com/v1 Queue", "warning Queue a apiVersion ... did you mean queues.example.com/v1?",
		"queues.example.io/v1 Queue", "warning Queue a apiVersion ... did you mean queues.example.com/v1?",
		"queues.example.com/v1 Topic", "warning Topic a apiVersion ... did you mean topics.example.com/v1?",
		"queues.example.com/v1 Qeueu", "",
		"queues.example.com/v1 Queues", "warning Queues a kind ... queues.example.com/queue_v1.json",
		"queues.example.com/v2 Queue", "",
		"streams.example.com/v1 Queue", "",
		"queues.example.com/v1 ../topics.example.com/Topic", "",
	))
}

func TestABrokenSchemaIsNamedAndStopsNothingElse(t *testing.T) {
	others := Document("queues.example.com/v1", "Broken", "a") + Document("queues.example.com/v1", "Misshapen", "a")
	runWithCatalog(t, []Case{{Name: "in a catalog", Input: others + queue("host: 1"), Want: []string{
		"info ... queues.example.com/broken_v1.json:2", "info ... misshapen_v1.json is not a JSON Schema: properties", "error Queue q spec.host",
	}}})
	schemas := testenv.Tree{
		"a.yaml": "kind: Vase\na: b: c\n", "demo.example/vase_v1.json": vaseSchema, "demo.example/urn_v1.json": "{",
		"pot.yaml": "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pots.demo.example}, " +
			"spec: {group: demo.example, names: {kind: Pot}, versions: [{name: v1, served: true}]}}",
	}.Write(t)
	runWithCatalog(t, []Case{{
		Name: "in schemas", Settings: config.Config{Schemas: []string{schemas}},
		Input: vase("{height: 0}") + Document("demo.example/v1", "Urn", "u") + Document("demo.example/v1", "Pot", "p", "spec: {topic: 1}"),
		Want: []string{
			"warning ... a.yaml:2", "warning ... urn_v1.json", "warning ... pot.yaml ... cannot be used",
			"error Vase v spec.height", "error Pot p spec.topic ... by the catalog's",
		},
	}})
}

func TestACatalogIsOpenedOnlyForAKindThatNeedsIt(t *testing.T) {
	opened := 0
	unreachable := func() (fs.FS, string, error) {
		opened++
		return nil, "", errors.New("no route")
	}
	if got := judgeWithCatalog(t, unreachable, deploy.App{}, PotWith("{}")+Document("v1", "ConfigMap", "c")); opened > 0 || len(got.Notes()) > 0 {
		t.Errorf("it was opened %d times: %v", opened, got.Notes())
	}
	got := judgeWithCatalog(t, unreachable, deploy.App{}, queue("host: 1")+vase("{}"))
	want := []finding.Note{{Kind: finding.NoCatalog, Message: "the catalog of schemas was not available: no route"}}
	if opened != 1 || got.Failed() || !slices.Equal(got.Notes(), want) {
		t.Errorf("it was opened %d times: %v", opened, got.Records())
	}
}

func TestMetadataNeedsNoSchema(t *testing.T) {
	widget := func(metadata string) string {
		return "{apiVersion: example.com/v1, kind: Widget, metadata: {" + metadata + "}}"
	}
	RunCases(t, "server/*,repair/*", Findings(widget,
		"name: a, labels: {a: null}, annotations: null, creationTimestamp: null", "",
		"generateName: a-", "",
		"name: a, namesapce: b", `error Widget a metadata.namesapce: unknown field; did you mean "namespace"?`,
		"name: a, labels: {version: 1}", "error Widget a metadata.labels.version ... must be a string",
		"name: a, labels: {a: 'b c'}", "error Widget a metadata.labels",
		"name: a, annotations: [a]", "error Widget a metadata.annotations",
		"name: a, namespace: B", "error ... metadata.namespace",
		"name: A_b", "warning Widget A_b metadata.name ... if a CRD defines the kind",
	))
	RunCases(t, "server/*", []Case{
		{Name: "inside Argo CD", App: deploy.App{GatesSync: true}, Input: widget("name: a, lables: {}"), Want: []string{"warning Widget a metadata.lables"}},
		{Name: "no object", Input: "{apiVersion: backstage.io/v1alpha1, kind: Component, metadata: {name: a, tags: [b]}}"},
		{Name: "nothing is dropped", Settings: config.Config{UnknownFields: config.DropUnknown}, Input: widget("name: a, lables: {}"), Want: []string{"warning"}},
	})
}
