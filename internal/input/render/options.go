package render

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/preadmit/preadmit/internal/input/render/argosource"
	"github.com/preadmit/preadmit/internal/input/render/directory"
	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/input/render/jsonnet"
	"github.com/preadmit/preadmit/internal/input/render/kustomize"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Options says how to render. Those for other kinds than the source's own are ignored.
type Options struct {
	// Kind is detected when empty.
	Kind Kind
	// Namespace is Helm's release namespace, "default" when empty.
	Namespace string
	// KubeVersion and APIVersions are Helm's .Capabilities.
	KubeVersion string
	APIVersions []string
	// MaxSize bounds what is read and what is rendered; 0 means manifest.DefaultMaxSize.
	MaxSize int64
	// Root, if set, says that the source is untrusted and may read nothing outside it.
	Root paths.Root
	// Downloads, if set, is the only access to the network. No file of the source is then written.
	Downloads renderer.Downloads
	// Dependencies, if set without Downloads, fetches only charts.
	Dependencies renderer.Downloads
	// Cache, if set, keeps renders.
	Cache     *renderer.Cache
	HelmSetup renderer.Helm
	// Lookup, if set, gives a chart's lookup the cluster's objects.
	Lookup helm.Lookup
	// Variables has the build variables whose values are given, for the .argocd-source files.
	Variables   argosource.Variables
	SourceFiles SourceFiles

	Helm      helm.Options
	Kustomize kustomize.Options
	Directory directory.Options
	Jsonnet   jsonnet.Options
}

func (o Options) env() renderer.Env {
	return renderer.Env{
		Root: o.Root, MaxSize: cmp.Or(o.MaxSize, manifest.DefaultMaxSize), Downloads: o.Downloads, Dependencies: o.Dependencies,
		KubeVersion: o.KubeVersion, APIVersions: o.APIVersions, Helm: o.HelmSetup, Cache: o.Cache,
	}
}

// ReleaseName returns the name under which a chart is rendered.
func (o Options) ReleaseName() string {
	return cmp.Or(o.Helm.ReleaseName, o.Variables.ReleaseName(), helm.DefaultReleaseName)
}

func (o Options) chart(dir string) helm.Chart {
	o.Helm.Namespace = cmp.Or(o.Helm.Namespace, o.Namespace)
	o.Helm.ReleaseName = o.ReleaseName()
	return helm.Chart{Dir: dir, Env: o.env(), Options: o.Helm, Lookup: o.Lookup}
}

// ImpliedKind returns the kind that has options set, or "" if none has. In Argo CD, too,
// a helm, kustomize or directory block overrules detection.
func (o Options) ImpliedKind() (Kind, error) {
	// In Argo CD these two are settings of the installation, and say nothing about one source.
	o.Kustomize.EnableHelm = false
	o.Kustomize.LoadRestrictor = ""
	return onlyKind(map[Kind]bool{
		Chart:         !reflect.ValueOf(o.Helm).IsZero(),
		Kustomization: !reflect.ValueOf(o.Kustomize).IsZero(),
		Directory:     !reflect.ValueOf(o.Directory).IsZero(),
	})
}

func onlyKind(hasOptions map[Kind]bool) (Kind, error) {
	var only Kind
	for _, kind := range slices.Sorted(maps.Keys(hasOptions)) {
		if !hasOptions[kind] {
			continue
		}
		if only != "" {
			return "", renderer.BadOption("there are options for a %s and for a %s, but a source is only one of them", only, kind)
		}
		only = kind
	}
	return only, nil
}

// SetBuildOptions reads kustomize.buildOptions of argocd-cm, the flags that Argo CD's admin gives to "kustomize build".
func (o *Options) SetBuildOptions(text string) error {
	flags, err := kustomize.ParseBuildFlags(text)
	o.Kustomize.EnableHelm = flags.EnableHelm
	o.Kustomize.LoadRestrictor = flags.LoadRestrictor
	if err != nil {
		return err
	}
	// Argo CD puts its own flags after the admin's.
	o.KubeVersion = cmp.Or(o.KubeVersion, flags.KubeVersion)
	o.APIVersions = slices.Concat(flags.APIVersions, o.APIVersions)
	if len(o.Kustomize.APIVersions) > 0 {
		o.Kustomize.APIVersions = slices.Concat(flags.APIVersions, o.Kustomize.APIVersions)
	}
	return nil
}
