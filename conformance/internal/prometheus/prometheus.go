// Package prometheus runs a real Prometheus Operator against a test cluster, and reads the configuration that it writes.
package prometheus

import (
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/relabel"
	"go.yaml.in/yaml/v2"

	"github.com/preadmit/preadmit/conformance/internal/object"
	"github.com/preadmit/preadmit/conformance/internal/process"
	"github.com/preadmit/preadmit/conformance/internal/testcluster"
)

// InstallCRDs installs those that the operator's program prints.
func InstallCRDs(t *testing.T, program string, cluster *testcluster.Cluster) {
	t.Helper()
	text, err := exec.CommandContext(t.Context(), program, "crds").Output()
	if err != nil {
		t.Fatal(err)
	}
	cluster.InstallCRDs(t, object.Parse(t, string(text))...)
}

// Start runs the operator until the test ends. It lists all objects before it writes, so its first configuration is complete.
func Start(t *testing.T, program string, cluster *testcluster.Cluster) {
	t.Helper()
	cmd := exec.Command(program, "--web.listen-address", "127.0.0.1:0")
	cmd.Env = []string{"KUBECONFIG=" + cluster.Kubeconfig}
	process.Start(t, "prometheus-operator", cmd)
}

// Config is what the operator has written for one Prometheus.
type Config struct {
	Jobs []Job `yaml:"scrape_configs"`
	// RuleFiles are named NAMESPACE-NAME-UID.yaml.
	RuleFiles []string `yaml:"-"`
}

// Job is one endpoint of a monitor.
type Job struct {
	Name      string `yaml:"job_name"`
	Discovery []struct {
		Namespaces struct{ Names []string }
	} `yaml:"kubernetes_sd_configs"`
	// Relabelings are decoded only for [Config.Scrapes], since a test may give a regex that does not compile.
	Relabelings []yaml.MapSlice `yaml:"relabel_configs"`
}

// ConfigOf waits for the configuration of a Prometheus.
func ConfigOf(t *testing.T, cluster *testcluster.Cluster, server object.Object) (config Config) {
	t.Helper()
	name := "prometheus-" + server.Name()
	process.Await(t, "the configuration of "+server.String(), func() error {
		secret, err := cluster.Get(t.Context(), object.Ref("v1", "Secret", server.Namespace(), name))
		if err != nil {
			return err
		}
		packed := strings.NewReader(secret.At("data").Get("prometheus.yaml.gz").Text())
		text, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, packed))
		if err != nil {
			return err
		}
		return yaml.NewDecoder(text).Decode(&config)
	})
	process.Await(t, "the rules of "+server.String(), func() error {
		rules, err := cluster.Get(t.Context(), object.Ref("v1", "ConfigMap", server.Namespace(), name+"-rulefiles-0"))
		for _, file := range rules.At("data").Entries() {
			config.RuleFiles = append(config.RuleFiles, file.Key())
		}
		return err
	})
	return config
}

func (c Config) jobsOf(monitor object.Object) []Job {
	prefix := strings.ToLower(fmt.Sprintf("%s/%s/%s/", monitor.Kind(), monitor.Namespace(), monitor.Name()))
	return slices.DeleteFunc(slices.Clone(c.Jobs), func(j Job) bool { return !strings.HasPrefix(strings.ToLower(j.Name)+"/", prefix) })
}

// Has reports whether the operator has taken in a monitor or a PrometheusRule.
func (c Config) Has(o object.Object) bool {
	isOwnFile := func(file string) bool { return strings.HasPrefix(file, o.Namespace()+"-"+o.Name()+"-") }
	return len(c.jobsOf(o)) > 0 || slices.ContainsFunc(c.RuleFiles, isOwnFile)
}

// Scrapes reports whether a monitor's jobs keep the first port of a Service or Pod. It gives Prometheus's own relabelling the labels
// that discovery would, since no Prometheus runs.
func (c Config) Scrapes(t *testing.T, monitor, target object.Object) bool {
	t.Helper()
	return slices.ContainsFunc(c.jobsOf(monitor), func(j Job) bool {
		namespaces := j.Discovery[0].Namespaces.Names
		isWatched := len(namespaces) == 0 || slices.Contains(namespaces, target.Namespace())
		return isWatched && monitor.Kind() == target.Kind()+"Monitor" && relabel.ProcessBuilder(discovered(target), j.relabelings(t)...)
	})
}

func (j Job) relabelings(t *testing.T) (configs []*relabel.Config) {
	t.Helper()
	// The operator's reloader fills in the shard.
	text, err := yaml.Marshal(j.Relabelings)
	if err == nil {
		err = yaml.Unmarshal([]byte(strings.ReplaceAll(string(text), "$(SHARD)", "0")), &configs)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, config := range configs {
		config.NameValidationScheme = model.UTF8Validation
	}
	return configs
}

func discovered(target object.Object) *labels.Builder {
	const meta = "__meta_kubernetes_"
	found := labels.NewBuilder(labels.FromStrings("__address__", "target:80", meta+"namespace", target.Namespace()))
	role := meta + strings.ToLower(target.Kind())
	for key, value := range target.At("metadata.labels").TextMap() {
		found.Set(role+"_label_"+key, value).Set(role+"_labelpresent_"+key, "true")
	}
	for _, name := range target.At("spec").Select("ports[].name") {
		found.Set(meta+"endpoint_port_name", name.Text())
	}
	for _, name := range target.At("spec").Select("containers[].ports[].name") {
		found.Set(meta+"pod_container_port_name", name.Text())
	}
	return found
}
