// Package helm renders a chart as Argo CD does, with the helm program on PATH.
//
// Start at [Chart.Render]. It checks the options and resolves them into a request, in which every file is
// an absolute path inside the root. The cache key is made from the request. Only command.go knows Helm's command line.
//
// A chart that lacks dependencies is completed in a temporary copy: from Downloads if there are any (dependencies.go),
// and otherwise by "helm dependency build" (dependencybuild.go).
//
// The files scan.go, traits.go and volatile.go read a chart's text without rendering it. That tells which of the cluster's
// APIs belong in the cache key, and whether two renders can differ.
package helm

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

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
	// Dependencies, if set without Downloads, fetches the chart's dependencies unless one needs a Helm plugin.
	Dependencies renderer.Downloads
	// Cache may be nil.
	Cache *Cache
	// Twice renders the chart a second time if its templates can use random values or the clock.
	Twice bool
}

// Output is what a chart renders to.
type Output struct {
	Manifests []byte
	// Second is the second render, if Twice led to one.
	Second []byte
	Notes  []finding.Note

	// lackedDependencies says that Helm asked for a dependency although charts/ looked complete. The cache key then misses it.
	lackedDependencies bool
	// isRepeatable says that a later run would get the same output.
	isRepeatable bool
}

// request is a chart's options, checked and with their defaults and files resolved.
type request struct {
	releaseName, namespace, kubeVersion string
	apiVersions                         []string
	// Of the values, the later override the earlier.
	valueFiles     []string
	values         string
	set, setString []string
	setFiles       []keyedFile

	skipCRDs, skipTests, skipSchemaValidation bool
}

// keyedFile is a file whose text becomes the value of a key.
type keyedFile struct{ key, path string }

// Render renders the chart. It changes none of its files.
func (c Chart) Render(ctx context.Context) (Output, error) {
	r, err := c.resolve(ctx)
	if err != nil {
		return Output{}, err
	}
	if err := c.checkFiles(); err != nil {
		return Output{}, err
	}
	output, err := c.renderCached(ctx, r)
	if failed, ok := errors.AsType[*failure](err); ok {
		return Output{}, paths.Errorf(c.Dir, "helm template: %s", failed)
	}
	if errors.Is(err, errTooLarge) {
		return Output{}, manifest.TooLarge(c.Dir, c.MaxSize)
	}
	// The output may come from the cache, and so from the same chart in another folder.
	output.Notes = slices.Clone(output.Notes)
	for i := range output.Notes {
		output.Notes[i].File = c.Dir
	}
	return output, err
}

func (c Chart) resolve(ctx context.Context) (r request, err error) {
	o := c.Options
	r = request{
		releaseName: o.ReleaseName,
		// Without a namespace, Helm would take the one of the user's current kubectl context.
		namespace: cmp.Or(o.Namespace, "default"),
		values:    o.Values, set: o.Set, setString: o.SetString,
		skipCRDs: o.SkipCRDs, skipTests: o.SkipTests, skipSchemaValidation: o.SkipSchemaValidation,
	}
	// Helm runs the name as a template, which could read the environment.
	if name := r.releaseName; name != "" && (len(name) > 53 || len(validation.IsDNS1123Subdomain(name)) > 0) {
		return r, renderer.BadOption(`%q is not a release name: use at most 53 lower-case letters, digits, "-" and "."`, name)
	}
	if r.kubeVersion, r.apiVersions, err = c.Capabilities(o.KubeVersion, o.APIVersions); err != nil {
		return r, err
	}
	if r.valueFiles, err = c.findValueFiles(ctx); err != nil {
		return r, err
	}
	r.setFiles, err = c.findFileParameters(ctx)
	return r, err
}

func (c Chart) checkFiles() error {
	// Helm follows every symlink in a chart.
	if err := c.Root.CheckTree(c.Dir); err != nil {
		return err
	}
	// Helm would wait for ever if one of these were a pipe.
	for _, name := range []string{paths.ChartFile, ".helmignore"} {
		_, err := paths.ReadRegular(filepath.Join(c.Dir, name), manifest.DefaultMaxSize)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// renderOnce adds dependencies only if one is missing, as Argo CD does.
func (c Chart) renderOnce(ctx context.Context, r request) (Output, error) {
	downloads := c.dependencyDownloads()
	isIncomplete := downloads != nil && c.hasTooFewSubcharts()
	if !isIncomplete {
		if output, err := c.renderInPlace(ctx, r); !isMissingDependencies(err) {
			return output, err
		}
	}
	output, err := c.renderCopy(ctx, r, func(scratch string) (string, error) {
		if downloads == nil {
			return c.buildDependencies(ctx, scratch)
		}
		return c.addDependencies(ctx, scratch, downloads)
	})
	output.lackedDependencies = !isIncomplete
	return output, err
}

// renderInPlace makes one exception: a chart at the top of a checkout could read Git's credentials through .Files.
func (c Chart) renderInPlace(ctx context.Context, r request) (Output, error) {
	if c.Downloads == nil || !paths.IsDir(filepath.Join(c.Dir, ".git")) {
		return c.renderFolder(ctx, c.Dir, r)
	}
	return c.renderCopy(ctx, r, func(scratch string) (string, error) { return scratch, Copy(ctx, c.Dir, scratch) })
}

// renderCopy renders the chart that fill puts into a temporary folder.
func (c Chart) renderCopy(ctx context.Context, r request, fill func(scratch string) (chart string, err error)) (Output, error) {
	scratch, err := os.MkdirTemp("", "preadmit-helm-")
	if err != nil {
		return Output{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	dir, err := fill(scratch)
	if err != nil {
		return Output{}, err
	}
	return c.renderFolder(ctx, dir, r)
}

// renderFolder checks the schemas last, since those of added dependencies count too.
func (c Chart) renderFolder(ctx context.Context, dir string, r request) (output Output, err error) {
	if (c.Root != "" || c.Downloads != nil) && !r.skipSchemaValidation {
		remote, err := CheckSchemas(dir, c.Root != "")
		if err != nil {
			return output, err
		}
		if remote != "" && c.Downloads != nil {
			r.skipSchemaValidation = true
			output.Notes = []finding.Note{UncheckedValues(dir, remote)}
		}
	}
	output.Manifests, err = c.template(ctx, dir, r)
	return output, err
}
