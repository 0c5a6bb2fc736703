package render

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
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

const (
	chartFile   = "Chart.yaml"
	skipSchemas = "--skip-schema-validation"
)

// HelmOptions are those of an Argo CD Helm source.
type HelmOptions struct {
	// ReleaseName is the app's name when empty, or else Helm's own default.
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

	// These come from a Source, and before ValueFiles and SetFile.
	appValueFiles     []location
	appFileParameters []fileParameter
}

// Assignment returns an entry for Set or SetString, in which Helm reads no second assignment.
// As in Argo CD, "{a,b}" stays a list.
func Assignment(name, value string) string {
	if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") {
		value = strings.NewReplacer(`\,`, `\,`, `,`, `\,`).Replace(value)
	}
	return name + "=" + value
}

func renderChart(ctx context.Context, dir string, options Options) (Result, error) {
	template := helmCall{dir: dir, stdin: options.Helm.Values, limit: options.MaxSize, isOneOfMany: options.Cache != nil, files: map[string]namedFile{}}
	var err error
	template.args, err = templateArguments(ctx, dir, options, template.files)
	if err != nil {
		return Result{}, err
	}
	// Helm follows every symlink in a chart.
	if err := options.Root.CheckTree(dir); err != nil {
		return Result{}, err
	}
	// Helm would wait forever for a pipe with one of these names.
	for _, name := range []string{chartFile, ".helmignore"} {
		if _, err := readRegular(filepath.Join(dir, name), manifest.DefaultMaxSize); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Result{}, err
		}
	}
	render, err := runChartOnce(ctx, template, options)
	if failure, ok := errors.AsType[*helmFailure](err); ok {
		return Result{}, inputError(dir, "helm template: %s", failure)
	}
	if errors.Is(err, errTooMuchOutput) {
		return Result{}, manifest.TooLarge(dir, options.MaxSize)
	}
	if err != nil {
		return Result{}, err
	}
	result := Result{Sources: []manifest.Source{{Name: dir, Data: render.Output}}, Notes: slices.Clone(render.Notes)}
	if render.Second != nil {
		result.Second = []manifest.Source{{Name: dir, Data: render.Second}}
	}
	// Helm may have run in a copy.
	for i := range result.Notes {
		result.Notes[i].File = dir
	}
	return result, nil
}

// runChart adds dependencies only if one is missing, as Argo CD does. foreseen is false if only Helm could tell that.
func runChart(ctx context.Context, template helmCall, options Options) (render cachedRender, foreseen bool, err error) {
	downloads := options.dependencyDownloads(template.dir)
	var result Result
	if foreseen = true; downloads != nil && plainlyLacksDependencies(template.dir, options) {
		result, err = runWithDownloads(ctx, template, options, downloads)
	} else if result, err = runTemplate(ctx, template, options); lacksDependencies(err) {
		if foreseen = false; downloads != nil {
			result, err = runWithDownloads(ctx, template, options, downloads)
		} else {
			result, err = runWithDependencies(ctx, template, options)
		}
	}
	if err != nil {
		return render, false, err
	}
	return cachedRender{Output: result.Sources[0].Data, Notes: result.Notes}, foreseen, nil
}

// runTemplate checks the schemas of the chart as it is now, with any dependencies that were added.
func runTemplate(ctx context.Context, template helmCall, options Options) (Result, error) {
	// A chart at the top of a checkout could read its credentials through .Files.
	if options.Downloads != nil && isDir(filepath.Join(template.dir, ".git")) {
		scratch, err := os.MkdirTemp("", "preadmit-helm-")
		if err != nil {
			return Result{}, err
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		chart := template.dir
		template.dir = filepath.Join(scratch, "chart")
		if err := copyTree(ctx, chart, template.dir); err != nil {
			return Result{}, err
		}
	}
	var notes []finding.Note
	if (options.Root != "" || options.Downloads != nil) && !options.Helm.SkipSchemaValidation {
		remote, err := checkSchemas(template.dir, options.Root != "")
		if err != nil {
			return Result{}, err
		}
		if remote != "" && options.Downloads != nil {
			template.args, notes = append(slices.Clip(template.args), skipSchemas), []finding.Note{uncheckedValues(template.dir, remote)}
		}
	}
	output, err := template.run(ctx)
	return Result{Sources: []manifest.Source{{Data: output}}, Notes: notes}, err
}

// templateArguments joins each value to its flag, so that none can be taken for a flag. It enters those that name a file into named.
func templateArguments(ctx context.Context, dir string, options Options, named map[string]namedFile) ([]string, error) {
	helm := options.Helm
	// Without --namespace, Helm would take the one of the user's current kubectl context.
	args := []string{"template", ".", "--namespace=" + cmp.Or(helm.Namespace, options.Namespace, "default")}
	if name := cmp.Or(helm.ReleaseName, options.Variables.releaseName()); name != "" {
		// Helm runs the name as a template, which could read the environment.
		if len(name) > 53 || len(validation.IsDNS1123Subdomain(name)) > 0 {
			return nil, badOption(`%q is not a release name: use at most 53 lower-case letters, digits, "-" and "."`, name)
		}
		args = append(args, "--name-template="+name)
	}
	kubeVersion, err := helmKubeVersion(cmp.Or(helm.KubeVersion, options.KubeVersion))
	if err != nil {
		return nil, err
	}
	if kubeVersion != "" {
		args = append(args, "--kube-version="+kubeVersion)
	}
	files, err := findValueFiles(ctx, dir, options)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		// Helm reads this flag as CSV, in which a comma would start another path.
		args = append(args, `--values="`+strings.ReplaceAll(file, `"`, `""`)+`"`)
		named[args[len(args)-1]] = namedFile{path: file}
	}
	if helm.Values != "" {
		args = append(args, "--values=-")
	}
	for _, value := range helm.Set {
		args = append(args, "--set="+value)
	}
	for _, value := range helm.SetString {
		args = append(args, "--set-string="+value)
	}
	fileParameters, err := findFileParameters(ctx, dir, options)
	if err != nil {
		return nil, err
	}
	for _, file := range fileParameters {
		args = append(args, "--set-file="+file.key+"="+strings.NewReplacer(`\`, `\\`, ",", `\,`).Replace(file.path))
		named[args[len(args)-1]] = file
	}
	for _, value := range listOr(helm.APIVersions, options.APIVersions) {
		args = append(args, "--api-versions="+value)
	}
	if !helm.SkipCRDs {
		args = append(args, "--include-crds")
	}
	if helm.SkipTests {
		args = append(args, "--skip-tests")
	}
	if helm.SkipSchemaValidation {
		args = append(args, skipSchemas)
	}
	return args, nil
}

func listOr(list, fallback []string) []string {
	if len(list) > 0 {
		return list
	}
	return fallback
}

// helmKubeVersion drops a vendor's suffix as Argo CD does: a chart's version range takes it for a pre-release.
func helmKubeVersion(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	parsed, err := version.ParseGeneric(text)
	if err != nil {
		return "", badOption("%q is not a Kubernetes version", text)
	}
	return parsed.String(), nil
}
