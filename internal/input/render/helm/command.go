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

	"github.com/preadmit/preadmit/internal/input/render/helm/linked"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/input/render/worker"
	"github.com/preadmit/preadmit/internal/lib/program"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// WrappedVariable is set for programs that preadmit starts. A "preadmit wrap" that stands in for
// one of them then leaves the output alone, so that only the final objects are normalized.
const WrappedVariable = "PREADMIT_WRAPPED"

// SkipSchemasFlag makes "helm template" ignore values.schema.json.
const SkipSchemasFlag = "--skip-schema-validation"

// maxMemory is what Helm may take for an output of that size. It finishes a render before any of it can be counted.
func maxMemory(maxOutput int64) int64 {
	const base = 640 << 20 // That is several times what the largest public charts take.
	return base + 8*min(maxOutput, 1<<50)
}

var errTooLarge = errors.New("helm printed too much")

// failure is Helm's own error message, redacted, as opposed to a failure to run Helm.
type failure struct{ message string }

func (f *failure) Error() string { return f.message }

// renderByProgram cannot know what a chart draws. A render that is only judged is made twice, and is kept for this run alone.
func (c Chart) renderByProgram(ctx context.Context, r request, addsDependencies bool) (Output, error) {
	all, err := c.readFiles(ctx, addsDependencies)
	if err != nil {
		return Output{}, err
	}
	notes, _, err := c.screenSchemas(all, &r.Job)
	if err != nil {
		return Output{}, err
	}
	if !r.Examines {
		manifests, err := c.template(ctx, all, r)
		return Output{Manifests: manifests, Notes: notes}, err
	}
	return renderer.Once(c.Cache, inputsOf(all.digest(), r.Job), func() (Output, error) {
		first, err := c.templateInTime(ctx, all, r)
		if err != nil {
			return Output{}, err
		}
		second, err := c.templateInTime(ctx, all, r)
		return Output{Manifests: first, Notes: notes, Unstable: UnknownDraws(ctx, first, second)}, err
	})
}

// UnknownDraws returns the fields that differ between two renders by a program, of whose values nothing can be compared.
func UnknownDraws(ctx context.Context, first, second []byte) manifest.Unstable {
	unstable := manifest.CompareRenders(ctx, first, second)
	for _, fields := range unstable {
		for i := range fields {
			fields[i].Fixed = []byte(`"(differs with each render)"`)
		}
	}
	return unstable
}

func (c Chart) templateInTime(ctx context.Context, all files, r request) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, worker.MaxTime, &worker.DiedError{IsTooSlow: true})
	defer cancel()
	return c.template(ctx, all, r)
}

// template runs "helm template" on a copy that has only the files that were checked.
func (c Chart) template(ctx context.Context, all files, r request) ([]byte, error) {
	dir, err := os.MkdirTemp("", "preadmit-helm-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := all.writeTo(dir); err != nil {
		return nil, err
	}
	inline := strings.NewReader(c.Options.Values)
	return run(ctx, program.Command{Name: c.Helm.Program, Dir: dir, Args: r.arguments(), Stdin: inline, MaxOutput: c.MaxSize})
}

// arguments joins each value to its flag, so that none can be taken for a flag.
func (r request) arguments() []string {
	args := []string{"template", ".", "--namespace=" + r.Namespace, "--name-template=" + r.ReleaseName}
	if r.KubeVersion != "" {
		args = append(args, "--kube-version="+r.KubeVersion)
	}
	for i, values := range r.Values {
		args = append(args, string(values.Flag)+"="+argumentOf(values, r.valueFiles[i]))
	}
	for _, api := range r.APIVersions {
		args = append(args, "--api-versions="+api)
	}
	if !r.SkipCRDs {
		args = append(args, "--include-crds")
	}
	if r.SkipTests {
		args = append(args, "--skip-tests")
	}
	if r.SkipSchemaValidation {
		args = append(args, SkipSchemasFlag)
	}
	return args
}

func argumentOf(values linked.Values, file string) string {
	switch {
	case values.Flag == linked.SetFile:
		return values.Key + "=" + strings.NewReplacer(`\`, `\\`, ",", `\,`).Replace(file)
	case values.Flag != linked.ValueFile:
		return values.Text
	case file == "":
		return "-"
	}
	// Helm reads this flag as CSV, in which a comma would start another path.
	return `"` + strings.ReplaceAll(file, `"`, `""`) + `"`
}

// dependencyBuild runs "helm dependency build" in dir, with a repositories.yaml and a cache that are in scratch and not the user's.
func dependencyBuild(ctx context.Context, helm, dir, scratch string) error {
	cache := filepath.Join(scratch, "cache")
	command := program.Command{Name: helm, Dir: dir, Args: []string{"dependency", "build"}}
	command.Env = append(os.Environ(),
		"HELM_REPOSITORY_CONFIG="+filepath.Join(scratch, repositoriesFile), "HELM_CACHE_HOME="+cache, "HELM_REPOSITORY_CACHE="+cache)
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

// Run runs a helm program, or with "" the one on PATH, within a limit on its output. Its error is redacted.
func Run(ctx context.Context, helm string, limit int64, args ...string) ([]byte, error) {
	output, err := run(ctx, program.Command{Name: helm, Args: args, MaxOutput: limit})
	if errors.Is(err, errTooLarge) {
		return nil, manifest.TooLarge("", limit)
	}
	return output, err
}

func run(ctx context.Context, command program.Command) ([]byte, error) {
	command.Name = cmp.Or(command.Name, "helm")
	if command.Env == nil {
		command.Env = os.Environ()
	}
	command.Env = append(command.Env, WrappedVariable+"=1")
	command.MaxOutput = cmp.Or(command.MaxOutput, manifest.DefaultMaxSize)
	command.MaxMemory = maxMemory(command.MaxOutput)
	output, err := command.Output(ctx)
	_, didNotStart := errors.AsType[*program.StartError](err)
	exit, failed := errors.AsType[*program.ExitError](err)
	switch {
	case err == nil:
		return output, nil
	case ctx.Err() != nil:
		return nil, renderer.Stopped(ctx)
	case didNotStart:
		return nil, fmt.Errorf("this needs the helm program, version 3 or 4: %w", err)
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
	return ok && strings.Contains(failed.message, linked.MissingDependencies)
}
