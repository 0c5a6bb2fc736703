package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render/kustomize"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
	"github.com/preadmit/preadmit/plugin"
)

const (
	adminConfigFile = "/etc/preadmit/config.yaml"
	adminConfigHelp = "the admin's config `FILE` (default $PREADMIT_CONFIG, else " + adminConfigFile + " where there is one)"
	// defaultTimeout leaves some of Argo CD's 60 seconds for fetching and copying the repository.
	defaultTimeout = "50s"
	// shownErrors is what fits in an app's condition.
	shownErrors = 5
)

var argocdCommand = &command{
	name:      "argocd",
	arguments: "generate [flags]",
	summary:   "Render and normalize an app as an Argo CD plugin.",
	details: `Argo CD runs this in the app's folder, as plugin.yaml tells it to. The destination and the
parameters come from Argo CD's environment variables. On any failure nothing is printed to
standard output.`,
	examples: `  ARGOCD_APP_NAME=shop ARGOCD_APP_NAMESPACE=shop KUBE_VERSION=1.34.3 \
  ARGOCD_APP_PARAMETERS='[{"name": "valueFiles", "array": ["values-prod.yaml"]}]' \
    preadmit argocd generate`,
	define: func(flags *pflag.FlagSet) func(context.Context, invocation) error {
		configFile := flags.String("config", "", adminConfigHelp)
		timeout := flags.String("timeout", "", "give up after this `DURATION` (default $PREADMIT_TIMEOUT, else "+defaultTimeout+")")
		return func(ctx context.Context, call invocation) error {
			if given := strings.Join(call.args, " "); given != "generate" {
				return fmt.Errorf(`"argocd" takes one argument, "generate"%s`, suggest.Hint(given, []string{"generate"}))
			}
			text := cmp.Or(*timeout, call.getenv("PREADMIT_TIMEOUT"), defaultTimeout)
			limit, err := time.ParseDuration(text)
			if err != nil || limit <= 0 {
				return fmt.Errorf("the timeout %q is not a duration such as %s", text, defaultTimeout)
			}
			tooSlow := fmt.Errorf("it took more than %s; the sidecar's PREADMIT_TIMEOUT raises that", limit)
			ctx, cancel := context.WithTimeoutCause(ctx, limit, tooSlow)
			defer cancel()
			if err = generate(ctx, call, *configFile); err != nil && ctx.Err() != nil {
				kustomize.StopAbandonedBuild()
			}
			return err
		}
	},
}

func generate(ctx context.Context, call invocation, configFile string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	request, err := plugin.ReadRequest(call.getenv, dir)
	if err != nil {
		return err
	}
	admin, err := call.adminSettings(configFile)
	if err != nil {
		return err
	}
	source, err := argocd.PluginSource(".", request, admin)
	if err != nil {
		return err
	}
	// The sidecar has Argo CD's own Helm, so an app renders as it did without the plugin.
	source.Options.HelmSetup.Program = "helm"
	result, err := normalize(ctx, &source, true)
	switch {
	case err != nil:
		return withoutDot(err)
	case result.Failed():
		return call.listErrors(result.Records())
	case result.IsEmpty() && !request.AllowEmpty:
		return argocd.ErrEmpty
	}
	text, err := result.Output()
	return call.emit(text, result.Records(), err)
}

func (call invocation) adminSettings(file string) (config.Config, error) {
	file = cmp.Or(file, call.getenv("PREADMIT_CONFIG"))
	if file != "" {
		return config.Load(file)
	}
	return config.LoadIfPresent(adminConfigFile)
}

// listErrors leaves out warnings, and all but the first errors: Argo CD shows the text as one paragraph.
func (call invocation) listErrors(records []finding.Record) error {
	failures := slices.DeleteFunc(slices.Clone(records), func(r finding.Record) bool { return r.Severity != finding.Error })
	report.Log(call.Err, failures[:min(len(failures), shownErrors)])
	if len(failures) > shownErrors {
		fmt.Fprintf(call.Err, "and %d more; preadmit check lists them\n", len(failures)-shownErrors)
	}
	return pipeline.ErrRefused
}

// withoutDot drops a position that only says "this app".
func withoutDot(err error) error {
	if input, ok := errors.AsType[*manifest.InputError](err); ok && input.Position.File == "." {
		input.Position.File = ""
	}
	return err
}
