package render

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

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

func buildKustomization(ctx context.Context, dir string, options Options) ([]manifest.Source, error) {
	settings, err := buildSettings(options)
	if err != nil {
		return nil, err
	}
	top, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	files := &kustomizeFiles{FileSystem: filesys.MakeFsOnDisk(), ctx: ctx, top: top, options: options, plugins: map[string]pluginList{}}

	kustomizeTurn <- struct{}{}
	defer func() { <-kustomizeTurn }()
	if helm := &settings.PluginConfig.HelmConfig; helm.Enabled {
		var remove func()
		helm.Command, remove = guardedHelm(options.MaxSize)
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
		return nil, files.fault
	case err != nil:
		return nil, explainKustomize(dir, top, err)
	case int64(len(output)) > options.MaxSize:
		return nil, manifest.TooLarge(dir, options.MaxSize)
	}
	if options.OnTransformer != nil {
		slices.SortStableFunc(files.transformers, func(a, b Transformer) int { return b.listedBy - a.listedBy })
		for _, transformer := range files.transformers {
			options.OnTransformer(transformer)
		}
	}
	return []manifest.Source{{Name: dir, Data: output}}, nil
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

var (
	externalPlugin = regexp.MustCompile(`unable to load external plugin '([^']*)'`)
	// kustomize tries each entry as a file and as a folder, and reports both at every level.
	detours = regexp.MustCompile(`accumulating resources: |accumulation err='accumulating resources from '[^']*': (?:'[^']*' must resolve to a file|read [^']*: is a directory)': |accumulating components: accumulateDirectory: \\*"`)
	base    = regexp.MustCompile(`recursed accumulation of path '([^']*)': `)
	helmRun = regexp.MustCompile(`(?s): unable to run: '.*`)
)

func explainKustomize(dir, top string, err error) error {
	message := err.Error()
	if match := externalPlugin.FindStringSubmatch(message); match != nil {
		return inputError(dir, "%s", refusedFunction(match[1]))
	}
	if strings.Contains(message, "must specify --enable-helm") {
		return inputError(dir, "helmCharts needs --enable-helm, or the parameter enableHelm in Argo CD")
	}
	if helmRun.MatchString(message) {
		if _, err := exec.LookPath("helm"); err != nil {
			return fmt.Errorf("helmCharts needs Helm 3 or 4: %w", err)
		}
		message = helmRun.ReplaceAllString(strings.Replace(message, "Error: ", "\nError: ", 1), "")
		return inputError(dir, "helmCharts: %s", helmMessage(message, "helm failed"))
	}
	message = base.ReplaceAllStringFunc(message, func(step string) string { return "in " + displayPath(base.FindStringSubmatch(step)[1]) + ": " })
	message = strings.ReplaceAll(detours.ReplaceAllString(message, ""), top+string(filepath.Separator), "")
	return inputError(dir, "kustomize: %s", redactKustomize(message))
}
