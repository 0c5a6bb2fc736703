package cli

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// filterCommand runs when no command is named.
var filterCommand = &command{
	arguments: "[flags] < MANIFESTS",
	summary:   "Rewrite Kubernetes manifests into what the cluster will store, and stop those that it would refuse.",
	details: `With no command, preadmit is a filter from standard input to standard output: a KRM function
for a ResourceList, and otherwise a filter of YAML or JSON streams.`,
	examples: `  helm template shop ./chart | preadmit -n shop | kubectl apply --server-side -f -
  preadmit --schemas ./crds --kube-version 1.34 < app.yaml`,
}

// The filter prints its own help, so the two are tied together here.
func init() { filterCommand.define = defineFilter }

func defineFilter(flags *pflag.FlagSet) func(context.Context, invocation) error {
	settings := defineSettings(flags)
	return func(ctx context.Context, call invocation) error {
		if len(call.args) > 0 {
			const hint = "a command comes before its flags, and with no command the input is standard input"
			return fmt.Errorf("unexpected argument %q: %s", call.args[0], hint)
		}
		if isTerminal(call.In) {
			return printHelp(call.Out, filterCommand)
		}
		file, err := settings.fromFile()
		if err != nil {
			return err
		}
		source, err := input.ReadStream(ctx, call.In, file.Merge(settings.given).SizeLimit())
		if err != nil {
			return err
		}
		text, records, err := pipeline.Filter(ctx, deploy.App{Sources: []manifest.Source{source}, Settings: file}, settings.given)
		return call.emit(text, records, err)
	}
}

// emit prints warnings and errors to standard error and the text to standard output, then returns outcome.
func (call invocation) emit(text manifest.Text, records []finding.Record, outcome error) error {
	report.Log(call.Err, records)
	if _, err := text.WriteTo(call.Out); err != nil {
		return incomplete(err)
	}
	return outcome
}
