package check

import (
	"context"
	"slices"
	"strconv"

	"github.com/preadmit/preadmit/internal/app"
	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/scan"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// NewReport joins the outcomes with what the search could not look at.
func NewReport(found scan.Found, outcomes []report.Outcome) report.Report {
	result := report.Report{Skipped: found.Skipped}
	for _, unread := range found.Failures {
		failure := report.FailureOf(unread.Err)
		failure.Position.File = unread.Path
		result.Apps = append(result.Apps, report.Outcome{App: &app.App{Path: unread.Path, Kind: render.File}, Failures: []report.Failure{failure}})
	}
	result.Apps = append(result.Apps, outcomes...)
	return result.Masked()
}

// Describe places an app's records and errors in the files that the user edits. result is nil if nothing was read.
func Describe(ctx context.Context, a *app.App, result *pipeline.Result, errs []error, previews bool) report.Outcome {
	outcome, locator := report.Outcome{App: a}, a.Locator(a.Settings().SizeLimit())
	if result != nil {
		outcome.PassesErrors, outcome.Caveats = result.PassesErrors(), result.Caveats()
		outcome.Omissions = result.Notes()
		outcome.Secrets = result.Secrets()
		for _, o := range result.Objects {
			described := DescribeObject(o, func(i int) finding.Position { return locator.Record(ctx, o, i) })
			if previews && described.Changed() {
				described.Preview = previewOf(o, a)
			}
			if !a.Host.SavesSources && !previews {
				described = described.AsProposal()
			}
			outcome.Objects = append(outcome.Objects, described)
		}
	}
	for _, err := range errs {
		failure := report.FailureOf(err)
		failure.Position = locator.Failure(failure.Position, failure.Message)
		outcome.Failures = append(outcome.Failures, failure)
	}
	return outcome
}

// DescribeObject puts each of an object's records where place says.
func DescribeObject(o *manifest.Object, place func(record int) finding.Position) report.Object {
	described := report.Object{Ref: o.Ref(), Checked: o.Checked, LacksSchema: o.LacksSchema, Local: o.IsLocal(), Encrypted: o.IsEncrypted(), Records: slices.Clone(o.Records)}
	for i := range described.Records {
		described.Records[i].Position = place(i)
	}
	return described
}

func previewOf(o *manifest.Object, a *app.App) *report.Preview {
	preview := &report.Preview{Places: make([]report.Place, len(o.Records))}
	preview.Before, preview.After, preview.FirstLine = o.Preview()
	for i, record := range o.Records {
		if last := o.RecordPath(i).Last(); last.IsIndex {
			preview.Places[i].Key = strconv.Itoa(last.Index)
		} else {
			preview.Places[i].Key = last.Key
		}
		if preview.FirstLine > 0 {
			preview.Places[i].Line = record.Position.Line - preview.FirstLine + 1
		}
	}
	if a.Kind == render.Chart || a.Kind == render.Kustomization {
		preview.FirstLine = 0
	}
	return preview
}

// Example runs a rule on its example, so that what is shown is what the rule does.
func Example(ctx context.Context, example rule.Example) (report.Report, error) {
	host, err := example.Host(ctx)
	if err != nil {
		return report.Report{}, err
	}
	job := pipeline.Job{Sources: []manifest.Source{{Name: "example.yaml", Data: example.Text, Route: manifest.Route{IsAuthored: true}}}, Settings: example.Settings, Host: host}
	result, err := pipeline.New().Normalize(ctx, job)
	return report.Report{Apps: []report.Outcome{Describe(ctx, &app.App{}, result, nil, true)}}, err
}
