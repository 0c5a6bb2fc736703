// Package kustomize builds a kustomization in this process, with the result that Argo CD gets from the kustomize program.
//
// Start at [Build]. The library's only hook is its file system, so all else hangs on that (files.go). Each kustomization is
// rewritten as it is read (kustomization.go): the options are applied, paths are confined to the root, URLs are replaced
// by downloads, and preadmit's own transformer is taken out.
//
// Two things are global. The library keeps its OpenAPI schema in a variable, so one lock allows one build at a time.
// It also prints to os.Stderr and the standard logger, so both are swapped for ones that discard during a build.
package kustomize

import (
	"context"
	"io"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/lib/program"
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
}

// buildLock is a channel, so that StopAbandonedBuild can wait for it with a timeout.
var buildLock = make(chan struct{}, 1)

// Build builds the kustomization in dir. Once ctx ends, it fails at the next file that it reads. The library may panic.
func Build(ctx context.Context, dir string, options Options, env renderer.Env) (Output, error) {
	settings, err := librarySettings(options, env)
	if err != nil {
		return Output{}, err
	}
	top, err := paths.Real(dir)
	if err != nil {
		return Output{}, err
	}
	b := &build{
		FileSystem: filesys.MakeFsOnDisk(), Env: env, ctx: ctx, top: top, options: options,
		plugins: map[string]pluginList{}, secretEnvs: map[string]bool{},
	}
	manifests, err := b.run(settings)
	switch {
	case b.refusal != nil:
		return Output{}, b.refusal
	case err != nil:
		return Output{}, explain(dir, top, err)
	case int64(len(manifests)) > env.MaxSize:
		return Output{}, manifest.TooLarge(dir, env.MaxSize)
	}
	if b.recordsOrigins && b.downloadedFor != "" {
		const message = "the origin annotations of remote objects name a local path instead of the URL"
		b.notes = append(b.notes, finding.Note{Kind: finding.Incomplete, File: b.downloadedFor, Message: message})
	}
	slices.SortStableFunc(b.transformers, func(x, y Transformer) int { return y.listedBy - x.listedBy })
	return Output{Manifests: manifests, Transformers: b.transformers, Notes: b.notes}, nil
}

func (b *build) run(settings *krusty.Options) ([]byte, error) {
	buildLock <- struct{}{}
	defer func() { <-buildLock }()
	restore := discardStderr()
	defer restore()
	defer b.removeScratch()
	if b.options.EnableHelm {
		settings.PluginConfig.HelmConfig.Command = b.helmProgram()
	}
	// A kustomization's own schema would be merged with whatever the last build left.
	openapi.ResetOpenAPI()
	objects, err := krusty.MakeKustomizer(settings).Run(b, b.top)
	if err != nil {
		return nil, err
	}
	return objects.AsYaml()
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

// discardStderr silences the library. Code that was given the real os.Stderr, as the commands are, can still write to it.
func discardStderr() (restore func()) {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return func() {}
	}
	stderr := os.Stderr
	logged := log.Writer()
	os.Stderr = null
	log.SetOutput(io.Discard)
	return func() {
		os.Stderr = stderr
		log.SetOutput(logged)
		_ = null.Close()
	}
}

// StopAbandonedBuild ends the helm and git that a cancelled build leaves running. It may end every other
// member of the process group, so it is only for Argo CD's plugin: see [program.StopOwnGroup].
func StopAbandonedBuild() {
	program.StopOwnGroup()
	// Give the build time to fail and remove its temporary folders, which would pile up in a sidecar.
	select {
	case buildLock <- struct{}{}:
		<-buildLock
	case <-time.After(time.Second):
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
