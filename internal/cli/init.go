package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/command/initialize"
	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/command/plan"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
)

var initCommand = &command{
	name:      "init",
	arguments: "[flags]",
	summary:   "Find how a repository is deployed, and write its .preadmit.yaml and CI job.",
	details: `It shows the roots, environments, clusters and plugins that it finds, the repository's other URLs, and the
release of Argo CD. It writes at the top of the checkout, overwrites no file, and asks no question.`,
	examples: `  preadmit init
  preadmit init --ci github`,
	define: func(flags *pflag.FlagSet) func(context.Context, invocation) error {
		ci := defineChoice(flags, "ci", "", "also write a job that checks pull requests", "none", initialize.GitHub, initialize.GitLab)
		isOffline := flags.Bool("offline", false, offlineHelp)
		return func(ctx context.Context, call invocation) error { return runInit(ctx, call, *ci, *isOffline) }
	},
}

func runInit(ctx context.Context, call invocation, ci string, isOffline bool) error {
	if len(call.args) > 0 {
		return errors.New("init takes no argument; run it in the repository")
	}
	top, _ := plan.Locate(nil)
	settings, err := config.LoadIfPresent(filepath.Join(top, config.DefaultFile))
	if err != nil {
		return err
	}
	disk := openCache(cache.UserDir(), settings)
	defer disk.Close()
	var store *fetch.Store
	open := func(mirrors []string) (_ *fetch.Store, err error) {
		aliases := slices.Concat(settings.Repository.RepoURLs, mirrors)
		store, err = fetch.Open(ctx, fetch.Options{Dir: top, Cache: disk, Offline: isOffline, MaxSize: settings.SizeLimit(), Aliases: aliases})
		return store, err
	}
	shown := call.startProgress(true)
	p := plan.Planner{Pipeline: pipeline.New()}
	p.Common.Defaults, p.Home, p.Progress = settings, ".", shown.show
	p.Common.Options.Cache = &renderer.Cache{Results: openResults(disk, settings)}
	p.Prepare()
	found, err := initialize.Survey(ctx, p.Options, open)
	shown.end()
	if err != nil {
		return err
	}
	written, err := initialize.Write(store.Root(), found, ci, store.DefaultBranch(ctx))
	_, printErr := fmt.Fprintln(call.Out, strings.Join(slices.Concat(found.Lines(), written), "\n"))
	return errors.Join(err, printErr)
}
