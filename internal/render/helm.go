package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/preadmit/preadmit/internal/manifest"
)

const chartFile = "Chart.yaml"

// HelmOptions are those of an Argo CD Helm source.
type HelmOptions struct {
	// ReleaseName is Helm's own default when empty.
	ReleaseName string
	// ValueFiles are paths or globs, looked for from the working directory and then from the chart.
	ValueFiles              []string
	IgnoreMissingValueFiles bool
	// Values is YAML that overrides ValueFiles.
	Values string
	// Set and SetString are in the syntax of Helm's flags, and override Values.
	Set, SetString       []string
	SkipCRDs             bool
	SkipTests            bool
	SkipSchemaValidation bool
}

func renderChart(ctx context.Context, dir string, options Options) ([]manifest.Source, error) {
	args, err := templateArguments(dir, options)
	if err != nil {
		return nil, err
	}
	// Helm follows every symlink in a chart.
	if err := options.Root.CheckTree(dir); err != nil {
		return nil, err
	}
	template := helmCall{dir: dir, args: args, stdin: options.Helm.Values, limit: options.MaxSize}
	output, err := runTemplate(ctx, template, options)
	if lacksDependencies(err) {
		output, err = runWithDependencies(ctx, template, options)
	}
	if failure, ok := errors.AsType[*helmFailure](err); ok {
		return nil, inputError(dir, "helm template: %s", failure)
	}
	if errors.Is(err, errTooMuchOutput) {
		return nil, manifest.TooLarge(dir, options.MaxSize)
	}
	if err != nil {
		return nil, err
	}
	return []manifest.Source{{Name: dir, Data: output}}, nil
}

// runTemplate checks the schemas of the chart as it is now, with any dependencies that were added.
func runTemplate(ctx context.Context, template helmCall, options Options) ([]byte, error) {
	if options.Root != "" && !options.Helm.SkipSchemaValidation {
		if err := confineSchemas(template.dir); err != nil {
			return nil, err
		}
	}
	return template.run(ctx)
}

// templateArguments joins each value to its flag, so that none can be taken for a flag.
func templateArguments(dir string, options Options) ([]string, error) {
	helm := options.Helm
	// Without --namespace, Helm would take the one of the user's current kubectl context.
	args := []string{"template", ".", "--namespace=" + cmp.Or(options.Namespace, "default")}
	if name := helm.ReleaseName; name != "" {
		// Helm runs the name as a template, which could read the environment.
		if len(name) > 53 || len(validation.IsDNS1123Subdomain(name)) > 0 {
			return nil, fmt.Errorf(`%q is not a release name: use at most 53 lower-case letters, digits, "-" and "."`, name)
		}
		args = append(args, "--name-template="+name)
	}
	kubeVersion, err := helmKubeVersion(options.KubeVersion)
	if err != nil {
		return nil, err
	}
	if kubeVersion != "" {
		args = append(args, "--kube-version="+kubeVersion)
	}
	files, err := findValueFiles(dir, options)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		// Helm reads this flag as CSV, in which a comma would start another path.
		args = append(args, `--values="`+strings.ReplaceAll(file, `"`, `""`)+`"`)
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
	for _, value := range options.APIVersions {
		args = append(args, "--api-versions="+value)
	}
	if !helm.SkipCRDs {
		args = append(args, "--include-crds")
	}
	if helm.SkipTests {
		args = append(args, "--skip-tests")
	}
	if helm.SkipSchemaValidation {
		args = append(args, "--skip-schema-validation")
	}
	return args, nil
}

// helmKubeVersion drops a vendor's suffix as Argo CD does: a chart's version range takes it for a pre-release.
func helmKubeVersion(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	parsed, err := version.ParseGeneric(text)
	if err != nil {
		return "", fmt.Errorf("%q is not a Kubernetes version", text)
	}
	return parsed.String(), nil
}
