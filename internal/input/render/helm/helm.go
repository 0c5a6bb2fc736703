// Package helm renders a chart as Argo CD does.
//
// Start at [Chart.Render]. It resolves the options into a request, and reads the chart's files from inside the root (files.go).
// A chart that lacks dependencies gets them from Downloads if there are any (dependencies.go), and otherwise from
// "helm dependency build" (dependencybuild.go). The linked Helm then renders it in a worker (library.go), or a program does (command.go).
//
// Package linked is the worker's side, standin replaces random values there, and usage finds the values that do nothing.
package helm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render/helm/linked"
	"github.com/preadmit/preadmit/internal/input/render/helm/usage"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/input/render/worker"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// DefaultReleaseName is that of "helm template".
const DefaultReleaseName = "release-name"

// Options are those of an Argo CD Helm source.
type Options struct {
	// ReleaseName is Helm's own default when empty.
	ReleaseName string
	// Namespace, KubeVersion and APIVersions replace the destination's, for the chart alone.
	Namespace, KubeVersion string
	APIVersions            []string
	// ValueFiles are paths or globs, looked for from the working directory and then from the chart.
	// Under a Root they start at the chart.
	ValueFiles              []string
	IgnoreMissingValueFiles bool
	// Values is YAML that overrides ValueFiles.
	Values string
	// Set and SetString are in the syntax of Helm's flags, and override Values.
	Set, SetString []string
	// SetFile has KEY=PATH for values that are the text of a file. The paths are like ValueFiles.
	SetFile              []string
	SkipCRDs             bool
	SkipTests            bool
	SkipSchemaValidation bool

	// SourceValueFiles and SourceFileParameters come from an Application's source, whose paths may start in another repository.
	// ValueFiles and SetFile override them.
	SourceValueFiles     []Location
	SourceFileParameters []FileParameter
}

// Assignment returns an entry for Set or SetString, with commas escaped so that Helm reads no second assignment.
// As in Argo CD, "{a,b}" stays a list.
func Assignment(name, value string) string {
	if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") {
		value = strings.NewReplacer(`\,`, `\,`, `,`, `\,`).Replace(value)
	}
	return name + "=" + value
}

// Chart is a chart's folder and how to render it.
type Chart struct {
	Dir string
	renderer.Env
	Options Options
	// Lookup, if set, gives the templates' lookup the cluster's objects. A helm program does not get them.
	Lookup Lookup

	// pass is set by [Template].
	pass *pass
}

// Lookup returns the live objects of a kind.
type Lookup func(schema.GroupKind) ([]*manifest.Object, error)

// Output is what a chart renders to.
type Output struct {
	Manifests []byte
	Notes     []finding.Note
	// The rest is known only of a render that is just judged. Called names the stand-ins that it has used.
	Called   []string
	Unstable manifest.Unstable
	Values   []GivenValues
	Slips    []deploy.Slip
}

// GivenValues is one file or parameter of values, with what the chart reads of it.
type GivenValues struct {
	// File is an absolute path, or "" for inline values and parameters.
	File string
	usage.Verdict
}

// request is a chart's options, checked and with their defaults and files resolved.
type request struct {
	// Job lacks only the chart's files.
	linked.Job
	// valueFiles has the absolute path of each of the job's Values, or "".
	valueFiles []string
}

// Render renders the chart. It changes none of its files.
func (c Chart) Render(ctx context.Context) (Output, error) {
	r, err := c.resolve(ctx)
	if err != nil {
		return Output{}, err
	}
	// As in Argo CD, dependencies are added only if one is missing.
	mayAdd := c.pass == nil
	adds := mayAdd && c.hasTooFewSubcharts()
	output, err := c.render(ctx, r, adds)
	if mayAdd && !adds && isMissingDependencies(err) {
		output, err = c.render(ctx, r, true)
	}
	if err != nil {
		return Output{}, c.blame(err)
	}
	// The output may come from the cache, and so from the same chart in another folder.
	output.Notes = slices.Clone(output.Notes)
	for i := range output.Notes {
		output.Notes[i].File = c.Dir
	}
	if r.Examines {
		output.Slips = c.slips(ctx, r)
	}
	return output, nil
}

func (c Chart) render(ctx context.Context, r request, addsDependencies bool) (Output, error) {
	if c.Helm.Program != "" {
		return c.renderByProgram(ctx, r, addsDependencies)
	}
	return c.renderByLibrary(ctx, r, addsDependencies)
}

// blame makes what Helm could not render an error of the chart.
func (c Chart) blame(err error) error {
	failed, hasFailed := errors.AsType[*failure](err)
	died, hasDied := errors.AsType[*worker.DiedError](err)
	switch {
	case hasFailed:
		return paths.Errorf(c.Dir, "helm template: %s", failed)
	case errors.Is(err, errTooLarge):
		return manifest.TooLarge(c.Dir, c.MaxSize)
	case hasDied && died.MaxMemory > 0:
		return paths.Errorf(c.Dir, "the chart's templates %s; --max-size raises that", died)
	case hasDied:
		return paths.Errorf(c.Dir, "the chart's templates %s; look for a loop or an include that does not end", died)
	}
	return err
}

func (c Chart) resolve(ctx context.Context) (r request, err error) {
	o := c.Options
	r.Job = linked.Job{
		// Without a namespace, Helm would take the one of the user's current kubectl context.
		ReleaseName: cmp.Or(o.ReleaseName, DefaultReleaseName), Namespace: cmp.Or(o.Namespace, "default"),
		SkipCRDs: o.SkipCRDs, SkipTests: o.SkipTests, SkipSchemaValidation: o.SkipSchemaValidation,
		IsVersion3: c.Helm.IsVersion3, UsesStandIns: c.Helm.OnlyJudges, Examines: c.Helm.OnlyJudges && c.pass == nil,
		HasCluster: c.Lookup != nil, MaxSize: c.MaxSize,
	}
	if c.pass != nil {
		r.SkipHooks, r.Fixed = c.pass.skipHooks, c.pass.fixed
	}
	// The program runs the name as a template, which could read the environment.
	if name := r.ReleaseName; len(name) > 53 || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return r, renderer.BadOption(`%q is not a release name: use at most 53 lower-case letters, digits, "-" and "."`, name)
	}
	if r.KubeVersion, r.APIVersions, err = c.Capabilities(o.KubeVersion, o.APIVersions); err != nil {
		return r, err
	}
	err = c.addValues(ctx, &r)
	return r, err
}

// screenSchemas keeps Helm from following a schema out of the root, and off the network if it must stay off.
// needsNetwork says that Helm will download a schema.
func (c Chart) screenSchemas(all files, job *linked.Job) (notes []finding.Note, needsNetwork bool, err error) {
	if job.SkipSchemaValidation {
		return nil, false, nil
	}
	remote, err := all.checkSchemas(c.Root != "")
	if remote == "" || c.Downloads == nil {
		return nil, remote != "", err
	}
	job.SkipSchemaValidation = true
	return []finding.Note{UncheckedValues(c.Dir, remote)}, false, err
}
