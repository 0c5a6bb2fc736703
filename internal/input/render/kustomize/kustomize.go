// Package kustomize builds a kustomization in this process, with the result that Argo CD gets from the kustomize program.
//
// Start at [Build]. The library's only hook is its file system, so all else hangs on that (files.go). Each kustomization is
// rewritten as it is read (kustomization.go): the options are applied, paths are confined to the root, URLs are replaced
// by downloads, and preadmit's own transformer is taken out.
//
// The library has global state, which decides when builds can run side by side: see global.go.
package kustomize

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/input/render/helm/standin"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// Options are those of an Argo CD kustomize source, and two of its build options.
type Options struct {
	// These replace the kustomization's own fields, as "kustomize edit set" does.
	NamePrefix, NameSuffix, Namespace string
	Images                            []string
	// Replicas has NAME=COUNT.
	Replicas []string
	// These are added to the kustomization's own. A key that it has already needs the Force option.
	CommonLabels, CommonAnnotations           map[string]string
	ForceCommonLabels, ForceCommonAnnotations bool
	// LabelWithoutSelector keeps CommonLabels out of selectors, and out of templates unless LabelIncludeTemplates is set.
	LabelWithoutSelector, LabelIncludeTemplates bool
	// Patches has entries of "patches" as YAML. They and Components follow the kustomization's own.
	Patches, Components     []string
	IgnoreMissingComponents bool
	// KubeVersion and APIVersions replace the destination's, for helmCharts.
	KubeVersion string
	APIVersions []string
	// EnableHelm allows helmCharts.
	EnableHelm bool
	// LoadRestrictor is LoadRestrictionsRootOnly, the default, or LoadRestrictionsNone.
	LoadRestrictor string
}

// Output is what a kustomization builds to.
type Output struct {
	Manifests []byte
	// Transformers has a base's before its overlay's.
	Transformers []Transformer
	Notes        []finding.Note
	// Slips are known only of a render that is just judged.
	Slips []deploy.Slip
	// Called and Unstable are as for a chart, and cover all of its helmCharts.
	Called   []string
	Unstable manifest.Unstable
}

// respell changes the paths that the output has besides those in its manifests.
func (o *Output) respell(change func(path string) string) {
	for i := range o.Notes {
		o.Notes[i].File = change(o.Notes[i].File)
	}
	for i := range o.Slips {
		o.Slips[i].Position.File = change(o.Slips[i].Position.File)
	}
	for i, t := range o.Transformers {
		o.Transformers[i].Dir, o.Transformers[i].Config.Name = change(t.Dir), change(t.Config.Name)
	}
}

// Build builds the kustomization in dir. Once ctx ends, it fails at the next file that it reads. The library may panic.
func Build(ctx context.Context, dir string, options Options, env renderer.Env) (Output, error) {
	top, err := paths.Real(dir)
	if err != nil {
		return Output{}, err
	}
	// The file's text makes the key one that cannot be guessed. The build reports one that cannot be read.
	own, _ := paths.ReadRegular(filepath.Join(top, paths.KustomizationFile(top)), env.MaxSize)
	inputs := cache.DigestOf("kustomize", renderer.Portable(env.Root, top), string(own.Data), fmt.Sprintf("%#v", options))
	if options.EnableHelm {
		inputs = inputs.With(env.KubeVersion).With(env.APIVersions...)
	}
	output, err := renderer.Cached(ctx, env, inputs, func(trail *renderer.Trail) (Output, error) {
		noted := env
		noted.Downloads = trail.Through(env.Downloads)
		output, err := request{ctx: ctx, Env: noted, dir: dir, top: top, options: options, trail: trail}.buildAndTrace()
		output.respell(func(path string) string {
			real, _ := paths.Real(path) // It has been read.
			return renderer.Portable(env.Root, real)
		})
		return output, err
	})
	output.respell(func(path string) string { return paths.Display(paths.From(string(env.Root), path)) })
	return output, err
}

// request is what to build.
type request struct {
	renderer.Env
	ctx context.Context
	// top is the real path of dir.
	dir, top string
	options  Options
	trail    *renderer.Trail
	// fixed names the stand-ins that are fixed.
	fixed []string
}

// buildAndTrace builds again if a chart may have drawn a value, to find the fields that differ with each render.
func (r request) buildAndTrace() (Output, error) {
	output, err := r.build()
	if err != nil || !r.Helm.OnlyJudges {
		return output, err
	}
	again := func(fixed []string) ([]byte, error) {
		r.fixed = fixed
		other, err := r.build()
		return other.Manifests, err
	}
	if standin.ReadsClock(output.Called) {
		r.trail.Day()
	}
	if !slices.Contains(output.Called, ranProgram) {
		drawn := slices.DeleteFunc(slices.Clone(output.Called), func(name string) bool { return name == ksopsStandIn })
		output.Unstable = standin.Trace(r.ctx, output.Manifests, drawn, again)
		return output, nil
	}
	r.trail.Spoil()
	second, err := again(nil)
	output.Unstable = helm.UnknownDraws(r.ctx, output.Manifests, second)
	return output, err
}

func (r request) build() (Output, error) {
	output, err := r.buildOnce(false)
	if errors.Is(err, errHasOwnSchema) {
		return r.buildOnce(true)
	}
	return output, err
}

func (r request) buildOnce(mayHaveOwnSchema bool) (Output, error) {
	settings, err := librarySettings(r.options, r.Env)
	if err != nil {
		return Output{}, err
	}
	b := &build{
		FileSystem: filesys.MakeFsOnDisk(), request: r, mayHaveOwnSchema: mayHaveOwnSchema,
		plugins: map[string]pluginList{}, secretEnvs: map[string]bool{}, slips: slipFinder{valueFiles: map[string]bool{}},
	}
	output, err := b.run(settings)
	switch {
	case b.refusal != nil:
		return Output{}, b.refusal
	case err != nil:
		return Output{}, b.explain(err)
	case int64(len(output.Manifests)) > r.MaxSize:
		return Output{}, manifest.TooLarge(r.dir, r.MaxSize)
	}
	if b.recordsOrigins && b.downloadedFor != "" {
		const message = "the origin annotations of remote objects name a local path instead of the URL"
		b.notes = append(b.notes, finding.Note{Kind: finding.Incomplete, File: b.downloadedFor, Message: message})
		r.trail.Spoil()
	}
	slices.SortStableFunc(b.transformers, func(x, y Transformer) int { return y.listedBy - x.listedBy })
	output.Transformers, output.Notes = b.transformers, b.notes
	return output, nil
}

func (b *build) run(settings *krusty.Options) (output Output, err error) {
	defer takeTurn(b.mayHaveOwnSchema)()
	defer discardStderr()()
	defer b.removeScratch()
	if b.options.EnableHelm {
		settings.PluginConfig.HelmConfig.Command = b.helmProgram()
	}
	objects, err := krusty.MakeKustomizer(settings).Run(b, b.top)
	if err != nil {
		return output, err
	}
	output.Called = b.calledByCharts()
	if b.hasKsops {
		output.Called = append(output.Called, ksopsStandIn)
	}
	output.Manifests, err = objects.AsYaml()
	output.Slips = b.slips.all(objects.Resources(), output.Manifests)
	return output, err
}

// newScratch makes a folder that is removed after the build.
func (b *build) newScratch() (string, error) {
	dir, err := os.MkdirTemp("", "preadmit-helm-")
	if err == nil {
		b.scratch = append(b.scratch, dir)
	}
	return dir, err
}

func (b *build) removeScratch() {
	for _, dir := range b.scratch {
		_ = os.RemoveAll(dir)
	}
}

func librarySettings(options Options, env renderer.Env) (*krusty.Options, error) {
	settings := krusty.MakeDefaultOptions()
	settings.Reorder = krusty.ReorderOptionUnspecified
	switch options.LoadRestrictor {
	case "", types.LoadRestrictionsRootOnly.String():
	case types.LoadRestrictionsNone.String():
		settings.LoadRestrictions = types.LoadRestrictionsNone
	default:
		return nil, renderer.BadOption("the load restrictor is %s or %s, not %q",
			types.LoadRestrictionsRootOnly, types.LoadRestrictionsNone, options.LoadRestrictor)
	}
	kubeVersion, apiVersions, err := env.Capabilities(options.KubeVersion, options.APIVersions)
	settings.PluginConfig.HelmConfig = types.HelmConfig{Enabled: options.EnableHelm, KubeVersion: kubeVersion, ApiVersions: apiVersions}
	return settings, err
}

// ParseBuildFlags returns the options among the flags of "kustomize build".
func ParseBuildFlags(text string) (Options, error) {
	var o Options
	flags := pflag.NewFlagSet("kustomize", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})
	flags.BoolVar(&o.EnableHelm, "enable-helm", false, "")
	flags.StringVar(&o.LoadRestrictor, "load-restrictor", "", "")
	flags.StringVar(&o.KubeVersion, "helm-kube-version", "", "")
	flags.StringArrayVar(&o.APIVersions, "helm-api-versions", nil, "")
	// The other flags are ignored: they change no object, or are about programs that preadmit does not run.
	for _, name := range []string{"enable-alpha-plugins", "enable-exec", "network", "as-current-user", "helm-debug", "stack-trace"} {
		flags.Bool(name, false, "")
	}
	for _, name := range []string{"helm-command", "mount", "network-name", "reorder"} {
		flags.String(name, "", "")
	}
	flags.StringP("env", "e", "", "")
	if err := flags.Parse(strings.Fields(text)); err != nil {
		return o, renderer.BadOption("kustomize.buildOptions: %s", redact.Line(err.Error()))
	}
	if flags.NArg() > 0 {
		return o, renderer.BadOption("kustomize.buildOptions: a word in it belongs to no flag")
	}
	return o, nil
}
