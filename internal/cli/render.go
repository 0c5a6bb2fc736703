package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

var renderCommand = &command{
	name:      "render",
	arguments: "[flags] [PATH]",
	summary:   "Render a chart, kustomization, directory or file as Argo CD would, and normalize it.",
	details: `PATH defaults to the working directory. A kustomization file makes it a kustomization, else a
Chart.yaml makes it a chart. A flag that belongs to one kind of source overrules that.`,
	examples: `  preadmit render charts/shop -n shop --release-name shop -f values-prod.yaml
  preadmit render overlays/prod --image shop=shop:1.4.2
  preadmit render manifests --recurse --exclude 'test/*'`,
	define: func(flags *pflag.FlagSet) func(context.Context, invocation) error {
		settings, rendering := defineSettings(flags), defineRenderFlags(flags)
		settings.defineMore(flags, "argocdVersion")
		allowEmpty := flags.Bool("allow-empty", false, "succeed even if no object is rendered")
		return func(ctx context.Context, call invocation) error {
			if len(call.args) > 1 {
				return fmt.Errorf("render takes one path, but %q follows %q", call.args[1], call.args[0])
			}
			file, err := settings.fromFile()
			source := input.Source{Path: append(call.args, ".")[0], Options: rendering.options, Defaults: file, Overrides: settings.given}
			if err == nil && settings.file == "" {
				err = source.AddOwnConfig()
			}
			if err != nil {
				return err
			}
			if source.Kind, err = source.Options.ImpliedKind(); err != nil {
				return err
			}
			defer rendering.connect(&source.Options, source.Settings()).Close()
			result, err := normalize(ctx, &source, false)
			if err != nil {
				return err
			}
			if !*allowEmpty && result.IsEmpty() {
				return &manifest.InputError{Position: finding.Position{File: source.Path}, Reason: "no object was rendered; --allow-empty accepts that"}
			}
			for _, note := range source.Notes {
				fmt.Fprintln(call.Err, report.Plain("note: "+note.File+": "+note.Message))
			}
			text, err := result.Output()
			return call.emit(text, result.Records(), err)
		}
	},
}

// normalize renders, edits and judges one source, for a command that prints it.
func normalize(ctx context.Context, source *input.Source, gatesSync bool) (*pipeline.Result, error) {
	p := pipeline.New()
	// Argo CD renders with no cluster.
	if !gatesSync {
		source.Options.Lookup = p.Lookup(source.Settings())
	}
	app, errs := source.Read(ctx)
	if errs != nil {
		return nil, errs[0]
	}
	app.GatesSync = gatesSync
	// The user has never seen the lines of a renderer's output, so only the chart's template is named.
	place := func(at finding.Position) finding.Position {
		if at.File == source.Path && paths.IsDir(source.Path) {
			return finding.Position{File: at.Template}
		}
		return at
	}
	result, err := p.Normalize(ctx, app)
	if cause, ok := errors.AsType[*manifest.InputError](err); ok {
		cause.Position = place(cause.Position)
	}
	if err != nil {
		return nil, err
	}
	for _, o := range result.Objects {
		for i, record := range o.Records {
			o.Records[i].Position = place(record.Position)
		}
	}
	return result, nil
}
