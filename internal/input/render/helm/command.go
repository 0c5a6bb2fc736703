package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/program"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// WrappedVariable is set for programs that preadmit starts. A "preadmit wrap" that stands in for
// one of them then leaves the output alone, so that only the final objects are normalized.
const WrappedVariable = "PREADMIT_WRAPPED"

// SkipSchemasFlag makes "helm template" ignore values.schema.json.
const SkipSchemasFlag = "--skip-schema-validation"

// baseMemory is several times what the largest public charts take.
const baseMemory = 640 << 20

var errTooLarge = errors.New("helm printed too much")

// failure is Helm's own error message, redacted, as opposed to a failure to run Helm.
type failure struct{ message string }

func (f *failure) Error() string { return f.message }

// template runs "helm template" on the chart in dir.
func (c Chart) template(ctx context.Context, dir string, r request) ([]byte, error) {
	command := program.Command{Dir: dir, Args: r.arguments(), Stdin: strings.NewReader(r.values), MaxOutput: c.MaxSize}
	if c.Cache != nil {
		// A run with a cache renders on every core, and then these save a sixth of Helm's CPU time. The user's own values win.
		command.Env = append([]string{"GOMAXPROCS=1", "GOGC=400", "GOMEMLIMIT=256MiB"}, os.Environ()...)
	}
	return run(ctx, command)
}

// arguments joins each value to its flag, so that none can be taken for a flag.
func (r request) arguments() []string {
	args := []string{"template", ".", "--namespace=" + r.namespace}
	add := func(flag string, values ...string) {
		for _, value := range values {
			args = append(args, flag+"="+value)
		}
	}
	if r.releaseName != "" {
		add("--name-template", r.releaseName)
	}
	if r.kubeVersion != "" {
		add("--kube-version", r.kubeVersion)
	}
	for _, file := range r.valueFiles {
		// Helm reads this flag as CSV, in which a comma would start another path.
		add("--values", `"`+strings.ReplaceAll(file, `"`, `""`)+`"`)
	}
	if r.values != "" {
		add("--values", "-")
	}
	add("--set", r.set...)
	add("--set-string", r.setString...)
	for _, file := range r.setFiles {
		add("--set-file", file.key+"="+strings.NewReplacer(`\`, `\\`, ",", `\,`).Replace(file.path))
	}
	add("--api-versions", r.apiVersions...)
	if !r.skipCRDs {
		args = append(args, "--include-crds")
	}
	if r.skipTests {
		args = append(args, "--skip-tests")
	}
	if r.skipSchemaValidation {
		args = append(args, SkipSchemasFlag)
	}
	return args
}

// dependencyBuild runs "helm dependency build" in dir, with a repositories.yaml and a cache that are in scratch and not the user's.
func dependencyBuild(ctx context.Context, dir, scratch string, refresh bool) error {
	cache := filepath.Join(scratch, "cache")
	command := program.Command{Dir: dir, Args: []string{"dependency", "build"}}
	command.Env = append(os.Environ(),
		"HELM_REPOSITORY_CONFIG="+filepath.Join(scratch, repositoriesFile), "HELM_CACHE_HOME="+cache, "HELM_REPOSITORY_CACHE="+cache)
	if !refresh {
		command.Args = append(command.Args, "--skip-refresh")
	}
	progress, err := run(ctx, command)
	// Helm prints the real cause as progress.
	match := failedUpdate.FindStringSubmatch(string(progress))
	if _, failed := errors.AsType[*failure](err); failed && match != nil {
		cause := redact.HelmCause(strings.ReplaceAll(match[2], "index.yaml", ""))
		return &failure{strings.TrimSuffix(redact.Line("the chart repository "+match[1]+" cannot be reached: "+cause), ":")}
	}
	return err
}

var failedUpdate = regexp.MustCompile(`Unable to get an update from the "[^"]*" chart repository \((\S+)\):\s+([^\n]*)`)

// Run runs Helm with the arguments of another program, within a limit on its output. Its error is redacted.
func Run(ctx context.Context, limit int64, args ...string) ([]byte, error) {
	output, err := run(ctx, program.Command{Args: args, MaxOutput: limit})
	if errors.Is(err, errTooLarge) {
		return nil, manifest.TooLarge("", limit)
	}
	return output, err
}

func run(ctx context.Context, command program.Command) ([]byte, error) {
	command.Name = "helm"
	if command.Env == nil {
		command.Env = os.Environ()
	}
	command.Env = append(command.Env, WrappedVariable+"=1")
	command.MaxOutput = cmp.Or(command.MaxOutput, manifest.DefaultMaxSize)
	// Helm finishes a render before it prints any of it, so a limit on its output alone would come too late.
	command.MaxMemory = baseMemory + 8*min(command.MaxOutput, 1<<50)
	output, err := command.Output(ctx)
	_, didNotStart := errors.AsType[*program.StartError](err)
	exit, failed := errors.AsType[*program.ExitError](err)
	switch {
	case err == nil:
		return output, nil
	case ctx.Err() != nil:
		return nil, renderer.Stopped(ctx)
	case didNotStart:
		return nil, fmt.Errorf("rendering a chart needs Helm 3 or 4: %w", err)
	case errors.Is(err, program.ErrTooMuchOutput), errors.Is(err, program.ErrOutOfMemory):
		return nil, errTooLarge
	case failed && exit.ExitCode() > 0:
		return output, &failure{cmp.Or(ErrorMessage(exit.Stderr), exit.Error())}
	}
	return nil, fmt.Errorf("helm: %w", err)
}

// ErrorMessage returns the redacted error in Helm's standard error. It drops the warnings before it, which quote tables of values.
func ErrorMessage(stderr string) string {
	if _, message, found := strings.Cut("\n"+stderr, "\nError: "); found {
		stderr = message
	}
	stderr, _, _ = strings.Cut(stderr, "\nUse --debug flag to render out invalid YAML")
	return redact.Helm(stderr)
}

func isMissingDependencies(err error) bool {
	failed, ok := errors.AsType[*failure](err)
	return ok && strings.Contains(failed.message, "found in Chart.yaml, but missing in charts/ directory")
}
