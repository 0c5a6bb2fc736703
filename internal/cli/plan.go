package cli

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/command/plan"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/memory"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/report/baseline"
)

var planCommand = &command{
	name:      "plan",
	arguments: "[flags] [PATH...]",
	summary:   "Judge what Argo CD would deploy from a repository, each cluster as a whole.",
	details: `It follows Applications and ApplicationSets to any depth, and renders each app as Argo CD does.
A PATH is a file, chart or kustomization that yields Applications, or a folder that is searched for these.
With no PATH it takes the environments of .preadmit.yaml, or else searches the repository.
The exit code is 1 for errors, for an app that does not render or as --fail-on says, and 2 if the call
or the environment is at fault.`,
	examples: `  preadmit plan
  preadmit plan bootstrap/prod.yaml --cluster snapshots/prod --out rendered
  preadmit plan --base origin/main --output markdown > comment.md`,
	define: func(flags *pflag.FlagSet) func(context.Context, invocation) error {
		f := &planFlags{store: fetch.Options{Repos: map[string]string{}}}
		p, helm := &f.planner, &f.planner.Common.Options.Helm
		flags.Func("base", "judge the working tree as a change from the revision `REV`", f.setBase)
		flags.StringVar(&p.Out, "out", "", "write each app's normalized objects to `DIR`/[ENVIRONMENT/]APP.yaml")
		flags.StringSliceVar(&p.Environments, "environment", nil, "plan only the environment of this `NAME`; repeatable")
		flags.StringArrayVar(&p.Apps, "app", nil, "report and write only the apps whose name matches `GLOB`; repeatable")
		flags.Func("repo", "a local checkout for another repoURL, as `URL=DIR`; repeatable", f.addRepository)
		flags.BoolVar(&f.store.Offline, "offline", false, offlineHelp)
		defineHelmFlag(flags, &p.Common.Options.HelmSetup)
		flags.StringArrayVarP(&helm.ValueFiles, "values", "f", nil, "a value `FILE` for a root that is a chart; repeatable")
		flags.StringVar(&helm.ReleaseName, "release-name", "", "the release's `NAME` for a root that is a chart")
		flags.StringSliceVar(&p.Common.Options.APIVersions, "api-versions", nil,
			"`APIS` that charts see besides the built-in ones and the apps' CRDs")
		f.ending, f.settings = defineVerdictFlags(flags, baseline.Plan), defineSettings(flags)
		f.settings.defineMore(flags, "exclude", "skipApps", "failOn", "baseline", "hideInfo", "normalized", "argocdVersion",
			"catalog", "enableHelm", "loadRestrictor", "cache", "cacheSize")
		return f.run
	},
}

type planFlags struct {
	planner  plan.Planner
	store    fetch.Options
	settings *settingFlags
	ending   *verdictFlags
}

// setBase refuses what a failed "git merge-base" leaves, since judging no change would look like a pass.
func (f *planFlags) setBase(revision string) error {
	if revision == "" {
		return errors.New("it takes a revision")
	}
	f.planner.Base, f.store.Base = revision, revision
	return nil
}

func (f *planFlags) addRepository(pair string) error {
	at := strings.LastIndex(pair, "=")
	if at <= 0 || at == len(pair)-1 {
		return errors.New("it takes URL=DIR")
	}
	f.store.Repos[pair[:at]] = pair[at+1:]
	return nil
}

func (f *planFlags) run(ctx context.Context, call invocation) error {
	memory.ExpectManyApps()
	p := &f.planner
	var home string
	f.store.Dir, home = plan.Locate(call.args)
	file, err := config.LoadIfPresent(filepath.Join(home, config.DefaultFile))
	if f.settings.file != "" {
		file, err = f.settings.fromFile()
	}
	if err != nil {
		return err
	}
	p.Common.Defaults, p.Common.Overrides = file, f.settings.given
	p.IgnoreOwnConfig = f.settings.file != ""
	settings := p.Common.Settings()
	verdict, err := f.ending.open(settings, home)
	if err != nil {
		return err
	}
	f.store.MaxSize, f.store.Aliases = settings.SizeLimit(), settings.Repository.RepoURLs
	f.store.Cache = openCache(cache.UserDir(), settings)
	defer f.store.Cache.Close()
	if p.Store, err = fetch.Open(ctx, f.store); err != nil {
		return err
	}
	if real, err := paths.Real(home); err == nil && paths.Within(p.Store.Root(), real) {
		p.Home, _ = filepath.Rel(p.Store.Root(), real)
	}
	p.OwnFiles = []string{verdict.settings.Baseline, f.settings.file, settings.Repository.CatalogFolder()}
	p.Pipeline = pipeline.New()
	if err := addCatalog(ctx, p.Pipeline, settings, f.store.Cache, f.store.Offline); err != nil {
		return err
	}
	shown := call.startProgress(true)
	p.Pipeline.Results = openResults(f.store.Cache, settings)
	p.Common.Options.Cache = &renderer.Cache{Results: p.Pipeline.Results}
	p.Progress = shown.show
	result, err := p.Run(ctx, call.args)
	shown.end()
	if err != nil {
		return err
	}
	leftOut := f.settings.given.Repository
	verdict.isComplete = len(call.args)+len(p.Apps)+len(p.Environments)+len(leftOut.Exclude)+len(leftOut.SkipApps) == 0
	return verdict.conclude(call, result)
}
