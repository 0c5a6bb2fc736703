package config

import (
	"cmp"
	"slices"
)

// Repository describes a repository once, for every run of check, diff, fix, render and plan.
type Repository struct {
	Exclude []string
	// FailOn is error, warning or change.
	FailOn   string
	Baseline string
	HideInfo Switch
	// Normalized says that every app goes through preadmit on its way to the cluster.
	Normalized Switch
	// ArgoCDVersion is the release that deploys the apps.
	ArgoCDVersion ArgoCDVersion
	// Catalog is a Git URL, a folder or [NoCatalog]. It defaults to [DefaultCatalog].
	Catalog string

	EnableHelm     Switch
	LoadRestrictor string
	Values         []string
	ReleaseName    string

	Cache     Switch
	CacheSize int64

	// RepoURLs are further URLs of the checkout.
	RepoURLs     []string
	SkipApps     []string
	BuildOptions string
	Environments []Environment
	// Plugins are by the names that apps use.
	Plugins map[string]Plugin
}

// RepositoryKeys lists the settings of a [Repository]. Each command has flags for those that it uses.
var RepositoryKeys = []Key{
	{
		Name: "exclude", Flag: "exclude", Placeholder: "GLOB", IsList: true, keepsCommas: true,
		Help: "skip the files, folders and apps whose path matches, as '{test,docs}/*'; repeatable",
		set:  func(c *Config, value string) error { return add(&c.Repository.Exclude, value) },
	},
	{
		Name: "failOn", Flag: "fail-on", Choices: []string{"error", "warning", "change"},
		Help: "the least that gives exit code 1; each takes in those before it",
		set:  func(c *Config, value string) error { return store(&c.Repository.FailOn, value) },
	},
	{
		Name: "baseline", Flag: "baseline", Placeholder: "FILE",
		Help: "a file of accepted findings, which are counted apart and do not fail the run",
		set:  func(c *Config, value string) error { return store(&c.Repository.Baseline, value) },
	},
	{
		Name: "hideInfo", Flag: "hide-info", IsSwitch: true,
		Help: "leave the info lines out of the text and GitHub reports",
		set:  func(c *Config, value string) error { return c.Repository.HideInfo.set(value) },
	},
	{
		Name: "normalized", Flag: "normalized", IsSwitch: true,
		Help: "every app goes through preadmit on its way, by the wrapper or a pipeline, and so is judged with the edits made",
		set:  func(c *Config, value string) error { return c.Repository.Normalized.set(value) },
	},
	{
		Name: "argocdVersion", Flag: "argocd-version", Placeholder: "VERSION",
		Help: "the release of Argo CD, and with it of Helm (default: the one that the repository installs, else " + NewestArgoCD.String() + ")",
		set: func(c *Config, value string) (err error) {
			c.Repository.ArgoCDVersion, err = ParseArgoCDVersion(value)
			return err
		},
	},
	{
		Name: "catalog", Flag: "catalog", Placeholder: "URL|DIR|none",
		Help: "a Git repository or folder of GROUP/kind_version.json, for kinds that have no CRD at hand (default datreeio/CRDs-catalog)",
		set:  func(c *Config, value string) error { return store(&c.Repository.Catalog, value) },
	},
	{
		Name: "enableHelm", Flag: "enable-helm", IsSwitch: true,
		Help: "kustomize: allow helmCharts",
		set:  func(c *Config, value string) error { return c.Repository.EnableHelm.set(value) },
	},
	{
		Name: "loadRestrictor", Flag: "load-restrictor", Choices: []string{"LoadRestrictionsRootOnly", "LoadRestrictionsNone"},
		Help: "kustomize: whether files outside the kustomization's folder are allowed",
		set:  func(c *Config, value string) error { return store(&c.Repository.LoadRestrictor, value) },
	},
	{
		Name: "values", Placeholder: "FILE", IsList: true, keepsCommas: true,
		Help: "a chart's value files or globs, from the config file's folder",
		set:  func(c *Config, value string) error { return add(&c.Repository.Values, value) },
	},
	{
		Name: "releaseName", Placeholder: "NAME",
		Help: "a chart's release name",
		set:  func(c *Config, value string) error { return store(&c.Repository.ReleaseName, value) },
	},
	{
		Name: "cache", Flag: "cache", IsSwitch: true,
		Help: "keep renders and verdicts in the user's cache folder (default true; --cache=false turns it off)",
		set:  func(c *Config, value string) error { return c.Repository.Cache.set(value) },
	},
	{
		Name: "cacheSize", Flag: "cache-size", Placeholder: "SIZE",
		Help: "the most that the cache may take, with its renders, downloads and revisions (default 512Mi)",
		set:  func(c *Config, value string) error { return storeSize(&c.Repository.CacheSize, value) },
	},
	{
		Name: "repoURLs", Placeholder: "URL", IsList: true,
		Help: "URLs that mean this checkout besides its remotes, as in a fork or a mirror",
		set:  func(c *Config, value string) error { return add(&c.Repository.RepoURLs, value) },
	},
	{
		Name: "skipApps", Flag: "skip-app", Placeholder: "GLOB", IsList: true, keepsCommas: true,
		Help: "neither render nor judge the Applications whose name matches, and list them as skipped; repeatable",
		set:  func(c *Config, value string) error { return add(&c.Repository.SkipApps, value) },
	},
	{
		Name: "kustomizeBuildOptions", Placeholder: "FLAGS",
		Help: "Argo CD's kustomize.buildOptions, where no app renders argocd-cm",
		set:  func(c *Config, value string) error { return store(&c.Repository.BuildOptions, value) },
	},
}

func (r Repository) merge(over Repository) Repository {
	if over.Plugins == nil {
		over.Plugins = r.Plugins
	}
	return Repository{
		Exclude:        slices.Concat(r.Exclude, over.Exclude),
		FailOn:         cmp.Or(over.FailOn, r.FailOn),
		Baseline:       cmp.Or(over.Baseline, r.Baseline),
		HideInfo:       cmp.Or(over.HideInfo, r.HideInfo),
		Normalized:     cmp.Or(over.Normalized, r.Normalized),
		ArgoCDVersion:  cmp.Or(over.ArgoCDVersion, r.ArgoCDVersion),
		Catalog:        cmp.Or(over.Catalog, r.Catalog),
		EnableHelm:     cmp.Or(over.EnableHelm, r.EnableHelm),
		LoadRestrictor: cmp.Or(over.LoadRestrictor, r.LoadRestrictor),
		Values:         firstGiven(over.Values, r.Values),
		ReleaseName:    cmp.Or(over.ReleaseName, r.ReleaseName),
		Cache:          cmp.Or(over.Cache, r.Cache),
		CacheSize:      cmp.Or(over.CacheSize, r.CacheSize),
		RepoURLs:       firstGiven(over.RepoURLs, r.RepoURLs),
		SkipApps:       slices.Concat(r.SkipApps, over.SkipApps),
		BuildOptions:   cmp.Or(over.BuildOptions, r.BuildOptions),
		Environments:   firstGiven(over.Environments, r.Environments),
		Plugins:        over.Plugins,
	}
}
