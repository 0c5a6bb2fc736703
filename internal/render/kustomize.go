package render

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/preadmit/preadmit/internal/manifest"
)

// KustomizeOptions are those of an Argo CD kustomize source, and two of its build options.
type KustomizeOptions struct {
	// These replace the kustomization's own fields, as "kustomize edit set" does.
	NamePrefix, NameSuffix, Namespace string
	Images                            []string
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
	if helm := &settings.PluginConfig.HelmConfig; helm.Enabled {
		var remove func()
		helm.Command, remove = guardedHelm(helmGuard{limit: options.MaxSize, confined: options.Root != ""})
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
	slices.SortStableFunc(files.transformers, func(a, b Transformer) int { return b.listedBy - a.listedBy })
	return Result{Sources: []manifest.Source{{Name: dir, Data: output}}, Transformers: files.transformers}, nil
}

func buildSettings(options Options) (*krusty.Options, error) {
	settings := krusty.MakeDefaultOptions()
	settings.Reorder = krusty.ReorderOptionUnspecified
	switch restrictor := options.Kustomize.LoadRestrictor; restrictor {
	case "", types.LoadRestrictionsRootOnly.String():
	case types.LoadRestrictionsNone.String():
		settings.LoadRestrictions = types.LoadRestrictionsNone
	default:
		return nil, fmt.Errorf("the load restrictor is %s or %s, not %q", types.LoadRestrictionsRootOnly, types.LoadRestrictionsNone, restrictor)
	}
	kubeVersion, err := helmKubeVersion(options.KubeVersion)
	settings.PluginConfig.HelmConfig = types.HelmConfig{
		Enabled: options.Kustomize.EnableHelm, KubeVersion: kubeVersion, ApiVersions: options.APIVersions,
	}
	return settings, err
}
