// Package linked does what "helm template" does, with Helm's libraries.
// It reads no file and asks no cluster: a [Job] has all that it needs.
//
// The engine is Helm 4's, since Helm 3's takes no other functions. To behave as Helm 3, it merges values and splits
// documents with Helm 3's code (version.go), and makes .Chart a struct (chartstruct.go).
package linked

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/input/render/helm/standin"
	"github.com/preadmit/preadmit/internal/input/render/helm/usage"
	"github.com/preadmit/preadmit/internal/input/render/worker"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// Task renders one chart.
var Task = worker.Task[Job, Result]{Name: "preadmit-helm", Run: Job.run}

// File is one of a chart, by its path from the chart's folder.
type File struct {
	Name string
	Data []byte
}

// Job is a chart and the flags of "helm template".
type Job struct {
	Files []File
	// Values are in the order in which they override each other.
	Values                              []Values
	ReleaseName, Namespace, KubeVersion string
	APIVersions                         []string

	SkipCRDs, SkipTests, SkipHooks, SkipSchemaValidation bool

	IsVersion3 bool
	// UsesStandIns replaces the random functions and the clock. Fixed is that of their [standin.Set].
	UsesStandIns bool
	Fixed        []string
	// Examines asks for the result's Unstable and Values. It needs stand-ins.
	Examines bool
	// HasCluster says that lookup finds objects. Live has those of the kinds that it has asked for so far.
	HasCluster bool
	Live       []LiveKind
	MaxSize    int64
}

// Result is what came of a [Job].
type Result struct {
	Manifests []byte
	// Failure is Helm's error, redacted.
	Failure    string
	IsTooLarge bool
	// Wanted are the kinds to add to the job's Live. If there are any, nothing else in the result counts.
	Wanted []schema.GroupKind

	// Called names the stand-ins that were used.
	Called   []string
	Unstable manifest.Unstable
	// Values has an entry for each of the job's.
	Values []usage.Verdict
}

// release is a job with its chart loaded.
type release struct {
	Job
	chart        *chart.Chart
	capabilities *common.Capabilities
	cluster      cluster
	// yamlOf has the results of toYaml, by the JSON of its argument.
	yamlOf    map[string]string
	documents map[output][]document
}

func (j Job) run() (Result, error) {
	r := &release{Job: j, cluster: cluster{job: j}, yamlOf: map[string]string{}, documents: map[output][]document{}}
	result, err := r.result()
	switch {
	case len(r.cluster.wanted) > 0:
		return Result{Wanted: r.cluster.wanted}, nil
	case err != nil:
		return Result{Failure: redact.Helm(err.Error())}, nil //nolint:nilerr // The chart's failure is the job's result.
	case int64(len(result.Manifests)) > j.MaxSize:
		return Result{IsTooLarge: true}, nil
	}
	return result, nil
}

func (r *release) result() (result Result, err error) {
	values, err := mergeValues(r.Values)
	if err != nil {
		return result, err
	}
	if r.chart, err = load(r.Files); err != nil {
		return result, err
	}
	if r.capabilities, err = r.version().capabilities(r.KubeVersion, r.APIVersions); err != nil {
		return result, err
	}
	// This comes first, since a subchart that is turned off counts as a reader too.
	if r.Examines {
		result.Values = judgeValues(r.chart, r.Values, values)
	}
	if err := r.prepare(values); err != nil {
		return result, err
	}
	standIns := r.standIns(r.Fixed)
	if result.Manifests, err = r.render(values, standIns, !r.SkipSchemaValidation); err != nil {
		return result, err
	}
	result.Called = standIns.Called
	if r.Examines && int64(len(result.Manifests)) <= r.MaxSize {
		r.examine(values, &result)
	}
	return result, nil
}

func (r *release) examine(values map[string]any, result *Result) {
	result.Unstable = standin.Trace(context.Background(), result.Manifests, result.Called, func(fixed []string) ([]byte, error) {
		return r.render(values, r.standIns(fixed), false)
	})
	// Reading the templates can miss a way in which a value is used. Leaving the keys out must change nothing.
	if rest, hasUnread := usage.WithoutUnread(values, result.Values); hasUnread {
		if without, err := r.render(rest, r.standIns(nil), false); err != nil || !bytes.Equal(without, result.Manifests) {
			result.Values = nil
		}
	}
}

func (r *release) standIns(fixed []string) *standin.Set {
	return &standin.Set{Seed: r.Namespace + "/" + r.ReleaseName + "/" + r.chart.Name(), Fixed: fixed}
}

func load(files []File) (*chart.Chart, error) {
	buffered := make([]*archive.BufferedFile, len(files))
	for i, file := range files {
		buffered[i] = &archive.BufferedFile{Name: file.Name, Data: file.Data}
	}
	loaded, err := loader.LoadFiles(buffered)
	if err != nil {
		return nil, err
	}
	if kind := loaded.Metadata.Type; kind != "" && kind != "application" {
		return nil, fmt.Errorf("%s charts are not installable", kind)
	}
	sortSubcharts(loaded)
	return loaded, checkDependencies(loaded)
}

// sortSubcharts makes the order of their CRDs repeatable. Helm loads them in the order of a map.
func sortSubcharts(c *chart.Chart) {
	slices.SortFunc(c.Dependencies(), func(a, b *chart.Chart) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Metadata.Version, b.Metadata.Version))
	})
	for _, subchart := range c.Dependencies() {
		sortSubcharts(subchart)
	}
}

// MissingDependencies is how Helm's error for them goes on, in the program too.
const MissingDependencies = "found in Chart.yaml, but missing in charts/ directory"

func checkDependencies(c *chart.Chart) error {
	var missing []string
	for _, wanted := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Dependencies(), func(subchart *chart.Chart) bool { return subchart.Name() == wanted.Name }) {
			missing = append(missing, wanted.Name)
		}
	}
	if missing != nil {
		return errors.New(MissingDependencies + ": " + strings.Join(missing, ", "))
	}
	return nil
}

// prepare drops the subcharts that are turned off, and checks what the chart asks of the release and the cluster.
func (r *release) prepare(values map[string]any) error {
	if err := chartutil.ValidateReleaseName(r.ReleaseName); err != nil {
		return fmt.Errorf("release name %q: %w", r.ReleaseName, err)
	}
	if api := r.chart.Metadata.APIVersion; !r.IsVersion3 && api != chart.APIVersionV1 && api != chart.APIVersionV2 {
		return errors.New("unsupported chart version")
	}
	if err := chartutil.ProcessDependencies(r.chart, values); err != nil {
		return err
	}
	dropCopiesOfLibraries(r.chart, r.chart)
	cluster := r.capabilities.KubeVersion
	if wanted := r.chart.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, cluster.String()) {
		return fmt.Errorf("chart requires kubeVersion: %s which is incompatible with Kubernetes %s", wanted, cluster.Version)
	}
	return nil
}

// render may be called again, since the templates get a copy of the values.
func (r *release) render(given map[string]any, standIns *standin.Set, checksSchemas bool) ([]byte, error) {
	values, err := r.version().coalesce(r.chart, given)
	if err != nil {
		return nil, err
	}
	if checksSchemas {
		if err := util.ValidateAgainstSchema(r.chart, values); err != nil {
			return nil, fmt.Errorf("values don't meet the specifications of the schema(s) in the following chart(s):\n%w", err)
		}
	}
	functions := template.FuncMap{}
	if r.UsesStandIns {
		functions = standIns.Functions()
	}
	r.addShortcuts(functions)
	functions["lookup"] = r.cluster.lookup
	for _, name := range r.version().lacks {
		functions[name] = func(any) (string, error) { return "", fmt.Errorf("function %q not defined", name) }
	}
	rendered := r.chart
	if r.IsVersion3 {
		rendered = addChartStructs(r.chart, functions)
	}
	files, err := engine.Engine{CustomTemplateFuncs: functions}.Render(rendered, common.Values{
		"Values": values, "Capabilities": r.capabilities,
		"Release": map[string]any{
			"Name": r.ReleaseName, "Namespace": r.Namespace, "Service": "Helm", "Revision": 1, "IsInstall": true, "IsUpgrade": false,
		},
	})
	if err != nil {
		return nil, err
	}
	return r.print(files)
}
