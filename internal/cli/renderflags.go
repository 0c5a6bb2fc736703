package cli

import (
	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/render/argosource"
)

// renderFlags are the flags of every command that renders.
type renderFlags struct {
	options   render.Options
	isOffline bool
}

func defineRenderFlags(flags *pflag.FlagSet) *renderFlags {
	r := &renderFlags{}
	helm, kustomize, directory := &r.options.Helm, &r.options.Kustomize, &r.options.Directory
	flags.BoolVar(&r.isOffline, "offline", false, offlineHelp)
	defineHelmFlag(flags, &r.options.HelmSetup)
	flags.StringVar(&helm.ReleaseName, "release-name", "", "Helm: the release's `NAME`")
	flags.StringArrayVarP(&helm.ValueFiles, "values", "f", nil, "Helm: a value `FILE` or glob, from here or else from the chart; repeatable")
	flags.BoolVar(&helm.IgnoreMissingValueFiles, "ignore-missing-value-files", false, "Helm: skip value files that do not exist")
	flags.StringVar(&helm.Values, "inline-values", "", "Helm: values as `YAML`, which override the files")
	flags.StringArrayVar(&helm.Set, "set", nil, "Helm: set `KEY=VALUE`; repeatable")
	flags.StringArrayVar(&helm.SetString, "set-string", nil, "Helm: set `KEY=VALUE` as a string; repeatable")
	flags.StringArrayVar(&helm.SetFile, "set-file", nil, "Helm: set a key to the text of a file, as `KEY=FILE`; repeatable")
	flags.StringVar(&helm.Namespace, "helm-namespace", "", "Helm: the release's namespace, if that `NAME` is not the destination's")
	flags.StringSliceVar(&r.options.APIVersions, "api-versions", nil, "Helm: the cluster's `APIS`, as group/version or group/version/Kind")
	flags.BoolVar(&helm.SkipCRDs, "skip-crds", false, "Helm: leave out the crds folder")
	flags.BoolVar(&helm.SkipTests, "skip-tests", false, "Helm: leave out test hooks")
	flags.BoolVar(&helm.SkipSchemaValidation, "skip-schema-validation", false, "Helm: ignore values.schema.json")
	flags.StringVar(&kustomize.NamePrefix, "name-prefix", "", "kustomize: replace namePrefix with `TEXT`")
	flags.StringVar(&kustomize.NameSuffix, "name-suffix", "", "kustomize: replace nameSuffix with `TEXT`")
	flags.StringVar(&kustomize.Namespace, "kustomize-namespace", "", "kustomize: replace namespace with `NAME`")
	flags.StringArrayVar(&kustomize.Images, "image", nil, "kustomize: set an `IMAGE`, as NAME:TAG or NAME=NEW_NAME[:TAG]; repeatable")
	flags.StringArrayVar(&kustomize.Replicas, "replicas", nil, "kustomize: set a workload's replicas, as `NAME=COUNT`; repeatable")
	flags.Func("common-label", "kustomize: add the label `KEY=VALUE`; repeatable", argosource.SetPair(&kustomize.CommonLabels))
	flags.BoolVar(&kustomize.ForceCommonLabels, "force-common-labels", false, "kustomize: replace a label that the kustomization has")
	flags.BoolVar(&kustomize.LabelWithoutSelector, "label-without-selector", false,
		"kustomize: keep added labels out of selectors and templates")
	flags.BoolVar(&kustomize.LabelIncludeTemplates, "label-include-templates", false,
		"kustomize: with --label-without-selector, still label templates")
	flags.Func("common-annotation", "kustomize: add the annotation `KEY=VALUE`; repeatable", argosource.SetPair(&kustomize.CommonAnnotations))
	flags.BoolVar(&kustomize.ForceCommonAnnotations, "force-common-annotations", false,
		"kustomize: replace an annotation that the kustomization has")
	flags.StringArrayVar(&kustomize.Patches, "patch", nil, "kustomize: add an entry of patches, as `YAML`; repeatable")
	flags.StringArrayVar(&kustomize.Components, "component", nil, "kustomize: add the component at `PATH`, from the kustomization; repeatable")
	flags.BoolVar(&kustomize.IgnoreMissingComponents, "ignore-missing-components", false, "kustomize: skip added components that do not exist")
	flags.BoolVar(&kustomize.EnableHelm, "enable-helm", false, "kustomize: allow helmCharts")
	flags.StringVar(&kustomize.LoadRestrictor, "load-restrictor", "",
		"kustomize: the `MODE` LoadRestrictionsNone allows files outside the kustomization's folder")
	flags.BoolVar(&directory.Recurse, "recurse", false, "directory: read the folders below it too")
	flags.StringVar(&directory.Include, "include", "", "directory: read only the files that match `GLOB`")
	flags.StringArrayVar(&directory.MoreExcludes, "exclude", nil, "directory: skip the files that match `GLOB`; repeatable")
	flags.BoolVar(&directory.DisableExtensionFilter, "disable-extension-filter", false, "directory: read files of any name")
	jsonnet := &r.options.Jsonnet
	flags.Func("jsonnet-ext-var", "Jsonnet: an external string, as `NAME=VALUE`; repeatable",
		argosource.AddJsonnetVariable(&jsonnet.ExtVars, false))
	flags.Func("jsonnet-ext-var-code", "Jsonnet: an external variable, as `NAME=CODE`; repeatable",
		argosource.AddJsonnetVariable(&jsonnet.ExtVars, true))
	flags.Func("jsonnet-tla", "Jsonnet: a top-level string argument, as `NAME=VALUE`; repeatable",
		argosource.AddJsonnetVariable(&jsonnet.TLAs, false))
	flags.Func("jsonnet-tla-code", "Jsonnet: a top-level argument, as `NAME=CODE`; repeatable",
		argosource.AddJsonnetVariable(&jsonnet.TLAs, true))
	flags.StringArrayVar(&jsonnet.Libs, "jsonnet-lib", nil, "Jsonnet: a `FOLDER` to import from; repeatable")
	flags.Func("app-name", "Argo CD: the app's `NAME`, for .argocd-source-NAME.yaml and as the release's name", func(name string) error {
		return r.options.Variables.Set(argosource.AppNameVariable + "=" + name)
	})
	flags.Func("build-env", "Argo CD: a build variable for .argocd-source files, as `NAME=VALUE`; repeatable", r.options.Variables.Set)
	return r
}
