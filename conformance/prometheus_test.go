package conformance

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/prometheus"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
	"github.com/preadmit/preadmit/internal/manifest"
)

// operatorSuite is a cluster with the operator's CRDs. Each comparison applies its objects, and returns what to check once the operator runs.
type operatorSuite struct {
	cluster *testcluster.Cluster
	// shared has the Namespaces, the Secret and the ConfigMap that every input has.
	shared []object.Object
}

// TestPrometheusOperator holds the prometheus rules to the configuration that a real operator writes.
func TestPrometheusOperator(t *testing.T) {
	program := os.Getenv("CONFORMANCE_PROMETHEUS_OPERATOR")
	if program == "" {
		t.Skip("the operator takes minutes to build; CONFORMANCE_PROMETHEUS_OPERATOR names the program")
	}
	s := operatorSuite{cluster: testcluster.Start(t), shared: sharedObjects(t)}
	prometheus.InstallCRDs(t, fromRoot(program), s.cluster)
	s.apply(t, s.shared...)
	skips, selects, moves := s.skips(t), s.selects(t), s.moves(t)
	prometheus.Start(t, fromRoot(program), s.cluster)
	t.Run("skipped", skips)
	t.Run("unselected", selects)
	t.Run("moved", moves)
}

func (s operatorSuite) apply(t *testing.T, objects ...object.Object) {
	t.Helper()
	for _, o := range objects {
		_, err := s.cluster.Apply(t.Context(), testcluster.ServerSide, o)
		check(t, err)
	}
}

func streamOf(objects ...object.Object) string {
	var text strings.Builder
	for _, o := range objects {
		text.WriteString("---\n" + o.YAML())
	}
	return text.String()
}

func sharedObjects(t *testing.T) []object.Object {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	check(t, err)
	private, err := x509.MarshalECPrivateKey(key)
	check(t, err)
	return object.Parse(t, fmt.Sprintf(`
{apiVersion: v1, kind: Namespace, metadata: {name: monitoring}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: store, labels: {team: shop}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: trust, namespace: shop}, data: {ca.crt: %[1]q}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: shop}, stringData: {user: someone, password: made-up, tls.crt: %[1]q, tls.key: %[2]q}}
`, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: private})))
}

// monitoring returns one of the operator's objects, with the label suite.
func monitoring(t *testing.T, kind, namespace, name, suite, spec string) object.Object {
	version := "v1"
	if kind == "ScrapeConfig" {
		version = "v1alpha1"
		spec = strings.Replace(spec, "interval:", "scrapeInterval:", 1)
	}
	const text = "{apiVersion: monitoring.coreos.com/%s, kind: %s, metadata: {namespace: %s, name: %s, labels: {suite: %s}}, spec: {%s}}"
	return object.One(t, fmt.Sprintf(text, version, kind, namespace, name, suite, spec))
}

// serverOf returns a Prometheus that selects the objects of a suite in every namespace.
func serverOf(t *testing.T, name, suite, settings string) object.Object {
	var spec string
	for _, kind := range []string{"serviceMonitor", "podMonitor", "probe", "scrapeConfig", "rule"} {
		spec += fmt.Sprintf("%[1]sSelector: {matchLabels: {suite: %[2]s}}, %[1]sNamespaceSelector: {}, ", kind, suite)
	}
	return monitoring(t, "Prometheus", "monitoring", name, suite, spec+settings)
}

func skipCases(t *testing.T) (cases []object.Object) {
	add := func(kind, spec string) {
		cases = append(cases, monitoring(t, kind, "shop", fmt.Sprint("case", len(cases)), "skips", spec))
	}
	settings := slices.Clone(endpointSettings)
	for _, config := range relabelings {
		settings = append(settings, "metricRelabelings: [{"+config+"}]")
	}
	for _, setting := range settings {
		add("ServiceMonitor", "selector: {}, endpoints: [{port: metrics, "+setting+"}]")
		add("PodMonitor", "selector: {}, podMetricsEndpoints: [{port: metrics, "+setting+"}]")
		add("Probe", "prober: {url: 'prober:9115'}, "+probeTargets+", "+setting)
		add("ScrapeConfig", "staticConfigs: [{targets: [example.com]}], "+setting)
	}
	for _, whole := range wholeSpecs {
		add(whole[0], whole[1])
	}
	for _, entry := range alertRules {
		add("PrometheusRule", "groups: [{name: web, rules: [{"+entry+"}]}]")
	}
	return cases
}

// skips checks that preadmit says of exactly those objects that they are skipped which the configuration lacks.
func (s operatorSuite) skips(t *testing.T) func(*testing.T) {
	cases := skipCases(t)
	total := len(cases)
	// What the CRD refuses never reaches the operator.
	cases = slices.DeleteFunc(cases, func(o object.Object) bool {
		_, err := s.cluster.Apply(t.Context(), testcluster.ServerSide, o)
		return err != nil
	})
	var servers []object.Object
	for _, name := range slices.Sorted(maps.Keys(serverSettings)) {
		servers = append(servers, serverOf(t, name, "skips", serverSettings[name]))
	}
	s.apply(t, servers...)
	return func(t *testing.T) {
		var skipped, falseAlarms, missed int
		for _, server := range servers {
			config := prometheus.ConfigOf(t, s.cluster, server)
			said := tool{"--only", "prometheus/*"}.records(t, streamOf(slices.Concat(s.shared, cases, []object.Object{server})...)).
				where(func(r record) bool { return strings.Contains(r.Message, " skip") })
			for _, o := range cases {
				isSkipped, describe := !config.Has(o), fmt.Sprint(server.Name(), ": ", o.Kind(), " ", manifest.Inline(o["spec"]))
				switch own := said.of(o); {
				case server.Name() == "old" && strings.Contains(describe, "keep_firing_for"):
					// The operator drops this field for a Prometheus before 2.42. Its webhook, which would refuse it, does not run here.
				case !isSkipped && len(own) > 0:
					falseAlarms++
					t.Errorf("false alarm under %s\n%s", describe, own[0].Message)
				case isSkipped && len(own) == 0:
					missed++
					t.Errorf("missed under %s", describe)
				case isSkipped:
					skipped++
				}
			}
		}
		t.Logf("%d objects, of which the CRDs admit %d, under %d servers: %d skipped as said, %d false alarms, %d missed",
			total, len(cases), len(servers), skipped, falseAlarms, missed)
		if skipped == 0 || skipped == len(cases)*len(servers) {
			t.Error("the cases do not show both outcomes")
		}
	}
}

// selects checks prometheus/unselected-monitor.
func (s operatorSuite) selects(t *testing.T) func(*testing.T) {
	var monitors, servers []object.Object
	for _, namespace := range []string{"monitoring", "shop", "store"} {
		plain := monitoring(t, "ServiceMonitor", namespace, "plain-"+namespace, "selects", "selector: {}, endpoints: [{port: metrics}]")
		monitors = append(monitors, plain, plain.With(object.Set("metadata.name", "main-"+namespace), object.Set("metadata.labels.release", "main")))
	}
	for i, selection := range selections {
		servers = append(servers, monitoring(t, "Prometheus", "monitoring", fmt.Sprint("selects", i), "selects", selection))
	}
	s.apply(t, slices.Concat(monitors, servers)...)
	return func(t *testing.T) {
		unselected := 0
		for i, server := range servers {
			config := prometheus.ConfigOf(t, s.cluster, server)
			said := tool{"--only", "prometheus/unselected-monitor"}.records(t, streamOf(slices.Concat(s.shared, monitors, servers[i:i+1])...))
			for _, o := range monitors {
				if isSaid := len(said.of(o)) > 0; isSaid == config.Has(o) {
					t.Errorf("%s under %s: preadmit warns: %t, the operator selects it: %t", o, selections[i], isSaid, config.Has(o))
				} else if isSaid {
					unselected++
				}
			}
		}
		t.Logf("%d pairs of a monitor and a server: %d unselected as said", len(monitors)*len(servers), unselected)
	}
}

// move is a monitor in the namespace shop whose targets are elsewhere, as it is written and as preadmit prints it.
type move struct {
	written, edited object.Object
	// own are the targets of the input. foreign is another app's, in the monitor's namespace.
	own     []object.Object
	foreign object.Object
}

func targetOf(t *testing.T, kind, namespace, name string) object.Object {
	spec := map[string]string{
		"Service": "ports: [{name: metrics, port: 80}]",
		"Pod":     "containers: [{name: web, image: web, ports: [{name: metrics, containerPort: 80}]}]",
	}[kind]
	const text = "{apiVersion: v1, kind: %s, metadata: {namespace: %s, name: %s, labels: {app: %[3]s}}, spec: {%s}}"
	return object.One(t, fmt.Sprintf(text, kind, namespace, name, spec))
}

func (s operatorSuite) newMove(t *testing.T, name, kind, setting string, p tool, spec string, namespaces ...string) move {
	endpoints := map[string]string{"Service": "endpoints", "Pod": "podMetricsEndpoints"}[kind]
	spec = fmt.Sprintf("selector: {matchLabels: {app: %s}}, %s: [{port: metrics, %s}], %s", name, endpoints, setting, spec)
	m := move{written: monitoring(t, kind+"Monitor", "shop", name, "moves", spec), foreign: targetOf(t, kind, "shop", name)}
	for _, namespace := range namespaces {
		m.own = append(m.own, targetOf(t, kind, namespace, name))
	}
	printed := p.with("--only", "prometheus/*").filter(streamOf(append([]object.Object{m.written}, m.own...)...)).succeed(t)
	m.edited = object.Parse(t, printed.stdout)[0].With(object.Set("metadata.name", name+"-edited"))
	return m
}

// moves checks that an edited monitor gains its targets and loses none, and that a port of which preadmit warns has no target.
func (s operatorSuite) moves(t *testing.T) func(*testing.T) {
	var moves []move
	for _, kind := range []string{"Service", "Pod"} {
		for _, p := range []tool{{"--monitor-namespace", "move"}, {"--monitor-namespace", "select"}} {
			add := func(setting, spec string, namespaces ...string) {
				m := s.newMove(t, fmt.Sprint("move", len(moves)), kind, setting, p, spec, namespaces...)
				s.apply(t, m.written, m.edited)
				moves = append(moves, m)
			}
			add("", "", "store")
			add("", "", "store", "monitoring")
			add("", "namespaceSelector: {matchNames: [shop]}", "store")
			add("", "namespaceSelector: {any: false}", "store")
			add("authorization: {credentials: "+password+"}", "", "store")
		}
	}
	service := targetOf(t, "Service", "shop", "ports")
	var byPort []object.Object
	for i, port := range []string{"metrics", "'80'", "http", "'metrics|http'"} {
		spec := "selector: {matchLabels: {app: ports}}, endpoints: [{port: " + port + "}]"
		byPort = append(byPort, monitoring(t, "ServiceMonitor", "shop", fmt.Sprint("port", i), "moves", spec))
	}
	server := serverOf(t, "moves", "moves", "")
	s.apply(t, append(byPort, server)...)
	return func(t *testing.T) {
		config := prometheus.ConfigOf(t, s.cluster, server)
		relocated := 0
		for _, m := range moves {
			m.check(t, config)
			if m.edited.Namespace() != m.written.Namespace() {
				relocated++
			}
		}
		said := tool{"--only", "prometheus/monitor-port"}.records(t, streamOf(append(byPort, service)...))
		for _, o := range byPort {
			if isSaid := len(said.of(o)) > 0; isSaid == config.Scrapes(t, o, service) {
				t.Errorf("preadmit warns of the port: %t, and so is the Service scraped, by:\n%s", isSaid, o.YAML())
			}
		}
		t.Logf("%d monitors that miss their targets: %d moved, %d made to select; %d ports", len(moves), relocated, len(moves)-relocated, len(byPort))
	}
}

func (m move) check(t *testing.T, config prometheus.Config) {
	for _, target := range m.own {
		if before, after := config.Scrapes(t, m.written, target), config.Scrapes(t, m.edited, target); before || !after {
			t.Errorf("%s is scraped before the edit: %t, and after it: %t, by:\n%s", target, before, after, m.edited.YAML())
		}
	}
	if before, after := config.Scrapes(t, m.written, m.foreign), config.Scrapes(t, m.edited, m.foreign); !before || !after {
		t.Errorf("another app's %s is scraped before the edit: %t, and after it: %t, by:\n%s", m.foreign, before, after, m.edited.YAML())
	}
}
