package render

import (
	"cmp"
	"context"
	"os"
	"slices"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// KustomizeOptions are those of an Argo CD kustomize source, and two of its build options.
type KustomizeOptions struct {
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

// kustomizeTurn is held during a build, since kustomize keeps its OpenAPI schema in a global.
var kustomizeTurn = make(chan struct{}, 1)

func buildKustomization(ctx context.Context, dir string, options Options) (Result, error) {
	settings, err := buildSettings(options)
	if err != nil {
		return Result{}, err
	}
	top, err := realPath(dir)
	if err != nil {
		return Result{}, err
	}
	files := &kustomizeFiles{FileSystem: filesys.MakeFsOnDisk(), ctx: ctx, top: top, options: options, plugins: map[string]pluginList{}, secretEnvs: map[string]bool{}}

	kustomizeTurn <- struct{}{}
	defer func() { <-kustomizeTurn }()
	defer silenceKustomize()()
	defer func() {
		for _, dir := range files.scratch {
			_ = os.RemoveAll(dir)
		}
	}()
	if helm := &settings.PluginConfig.HelmConfig; helm.Enabled {
		var remove func()
		helm.Command, remove = guardedHelm(helmGuard{limit: options.MaxSize, confined: options.Root != "", offline: options.Downloads != nil})
		files.guarded = helm.Command != "helm"
		defer remove()
	}
	// A kustomization's own schema would be merged with whatever the last build left.
	openapi.ResetOpenAPI()
	objects, err := krusty.MakeKustomizer(settings).Run(files, top)
	var output []byte
	if err == nil {
		output, err = objects.AsYaml()
	}
	switch {
	case files.fault != nil:
		return Result{}, files.fault
	case err != nil:
		return Result{}, explainKustomize(dir, top, err)
	case int64(len(output)) > options.MaxSize:
		return Result{}, manifest.TooLarge(dir, options.MaxSize)
	}
	if files.recordsOrigins && files.downloadedFor != "" {
		files.notes = append(files.notes, finding.Note{Kind: finding.Incomplete, File: files.downloadedFor, Message: "the origin annotations of remote objects name a local path instead of the URL"})
	}
	slices.SortStableFunc(files.transformers, func(a, b Transformer) int { return b.listedBy - a.listedBy })
	return Result{Sources: []manifest.Source{{Name: dir, Data: output}}, Transformers: files.transformers, Notes: files.notes}, nil
}

func buildSettings(options Options) (*krusty.Options, error) {
	settings := krusty.MakeDefaultOptions()
	settings.Reorder = krusty.ReorderOptionUnspecified
	switch restrictor := options.Kustomize.LoadRestrictor; restrictor {
	case "", types.LoadRestrictionsRootOnly.String():
	case types.LoadRestrictionsNone.String():
		settings.LoadRestrictions = types.LoadRestrictionsNone
	default:
		return nil, badOption("the load restrictor is %s or %s, not %q", types.LoadRestrictionsRootOnly, types.LoadRestrictionsNone, restrictor)
	}
	kubeVersion, err := helmKubeVersion(cmp.Or(options.Kustomize.KubeVersion, options.KubeVersion))
	settings.PluginConfig.HelmConfig = types.HelmConfig{
		Enabled: options.Kustomize.EnableHelm, KubeVersion: kubeVersion, ApiVersions: listOr(options.Kustomize.APIVersions, options.APIVersions),
	}
	return settings, err
}
