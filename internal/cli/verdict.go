package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/lib/atomicfile"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
	"github.com/preadmit/preadmit/internal/report/baseline"
	"github.com/preadmit/preadmit/internal/rules"
)

// verdictFlags are how check and plan print a report and turn it into an exit code.
type verdictFlags struct {
	command       baseline.Command
	format, color *string
	writeBaseline *bool
}

func defineVerdictFlags(flags *pflag.FlagSet, command baseline.Command) *verdictFlags {
	return &verdictFlags{
		command: command,
		format:  defineChoice(flags, "output", "o", "the form of the report", "text", "json", "markdown", "html", "sarif", "junit", "github"),
		color:   defineColor(flags),
		writeBaseline: flags.Bool("write-baseline", false,
			"accept today's errors and warnings, in the file of --baseline or in "+baseline.DefaultFile),
	}
}

// verdict is what ends one run.
type verdict struct {
	*verdictFlags
	settings config.Repository
	accepted baseline.Baseline
	// isComplete says that the run is of the whole repository, and mayBeEmpty that it need not meet an object.
	isComplete, mayBeEmpty bool
}

// open reads the baseline, so that a broken one is reported before the work. dir is that of the config file.
func (f *verdictFlags) open(settings config.Config, dir string) (*verdict, error) {
	v := &verdict{verdictFlags: f, settings: settings.Repository, accepted: baseline.Baseline{}}
	v.settings.Baseline = cmp.Or(v.settings.Baseline, filepath.Join(dir, baseline.DefaultFile))
	file, err := manifest.ReadFile(v.settings.Baseline, settings.SizeLimit())
	switch {
	case errors.Is(err, fs.ErrNotExist) && (settings.Repository.Baseline == "" || *f.writeBaseline):
		return v, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no baseline %s; --write-baseline makes it", v.settings.Baseline)
	case err != nil:
		return nil, fmt.Errorf("baseline: %w", manifest.InSetup(err))
	}
	v.accepted, err = baseline.Read(file, programVersion())
	return v, err
}

func (v *verdict) fails(record finding.Record) bool {
	failsAsChange := v.settings.FailOn == "change" && record.IsChange()
	return record.Severity == finding.Error || (v.isStrict() && record.Severity == finding.Warning) || failsAsChange
}

// isStrict reports whether more than errors fail the run.
func (v *verdict) isStrict() bool { return cmp.Or(v.settings.FailOn, "error") != "error" }

// conclude prints the report, and returns the error that ends the command.
func (v *verdict) conclude(call invocation, result report.Report) error {
	result.Version, result.HidesInfo = programVersion(), v.settings.HideInfo == config.On
	if err := v.applyBaseline(call, &result); err != nil {
		return fmt.Errorf("baseline: %w", err)
	}
	exit := exitFor(result, result.Refused() || (v.isStrict() && (result.Has(v.fails) || result.HasGaps())))
	if exit == nil && result.JudgedNothing() && !v.mayBeEmpty {
		exit = errors.New("nothing was checked, so this is no pass")
		if v.command == baseline.Check {
			exit = fmt.Errorf("%w; --allow-empty accepts that", exit)
		}
	}
	if err := v.print(call.Out, result, call.style(call.Out, *v.color), exit != nil); err != nil {
		return incomplete(err)
	}
	if *v.format != "text" && *v.format != "github" {
		_ = report.Brief(call.Err, result, call.style(call.Err, *v.color)) // There is nowhere left to report a failure.
	}
	return exit
}

// applyBaseline sets the accepted findings apart, after it has written the baseline if that is asked for.
func (v *verdict) applyBaseline(call invocation, result *report.Report) error {
	if len(v.accepted[v.command]) == 0 && !*v.writeBaseline {
		return nil
	}
	top, err := baseline.TopFor(v.settings.Baseline)
	if err != nil {
		return err
	}
	run := baseline.Run{Command: v.command, Top: top, IsComplete: v.isComplete}
	file := report.Plain(v.settings.Baseline)
	if *v.writeBaseline {
		findings := v.accepted.Accept(run, result, v.fails)
		if err := atomicfile.Write(v.settings.Baseline, v.accepted.Text(programVersion())); err != nil {
			return err
		}
		fmt.Fprintf(call.Err, "%s now accepts %s\n", file, report.Count(findings, "finding"))
	}
	if broad := v.accepted.Apply(run, result); broad > 0 {
		fmt.Fprintf(call.Err, "note: %s accepts %s in any app, which can hide new ones; --write-baseline on the whole repository narrows that\n",
			file, report.Count(broad, "finding"))
	}
	if *v.writeBaseline {
		result.Stale = nil
	}
	return nil
}

func (v *verdict) print(w io.Writer, result report.Report, style report.Style, hasFailed bool) error {
	switch *v.format {
	case "json":
		return report.JSON(w, result)
	case "markdown":
		return report.Markdown(w, result, hasFailed)
	case "html":
		return report.HTML(w, result, hasFailed)
	case "sarif":
		texts := map[string]report.RuleText{}
		for _, rule := range rules.All {
			texts[rule.ID] = report.RuleText{Summary: rule.Summary, Reason: rule.Reason, WayOut: rule.WayOut}
		}
		return report.SARIF(w, result, texts)
	case "junit":
		return report.JUnit(w, result, v.fails)
	case "github":
		return report.GitHub(w, result)
	}
	return report.Text(w, result, style)
}

func incomplete(err error) error { return fmt.Errorf("the output is incomplete: %w", err) }
