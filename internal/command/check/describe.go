package check

import (
	"context"
	"slices"
	"strconv"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/scan"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// NewReport joins the outcomes with what the search could not look at.
func NewReport(found scan.Found, outcomes []report.Outcome) report.Report {
	result := report.Report{Skipped: found.Skipped}
	for _, failure := range found.Failures {
		origin := report.Origin{Path: failure.Position.File, Kind: string(render.File)}
		result.Apps = append(result.Apps, report.Outcome{Origin: origin, Failures: []finding.Failure{failure}})
	}
	result.Apps = append(result.Apps, outcomes...)
	return result.Masked()
}

// OriginOf describes a source for a report.
func OriginOf(s *input.Source) report.Origin {
	origin := report.Origin{Path: s.Path, Kind: string(s.Kind), ValueFile: s.ValueFile}
	if s.Kind == render.Chart {
		origin.ValueFiles = s.RenderOptions().Helm.ValueFiles
	}
	return origin
}

// describe places an app's records and errors in the files that the user edits. result is nil if nothing was read.
func describe(ctx context.Context, s *input.Source, result *pipeline.Result, errs []error, purpose Purpose) report.Outcome {
	outcome := report.Outcome{Origin: OriginOf(s), Notes: s.Notes, HasSchemas: len(s.Settings().Schemas) > 0}
	locator := s.Locator()
	for _, err := range errs {
		failure := manifest.FailureOf(err)
		failure.Position = locator.Failure(failure.Position, failure.Message)
		outcome.Failures = append(outcome.Failures, failure)
	}
	if result == nil {
		return outcome
	}
	outcome.PassesErrors = result.PassesErrors()
	outcome.Notes = slices.Concat(s.Notes, result.Notes())
	outcome.Secrets = result.Secrets()
	for _, o := range result.Objects {
		described := report.ObjectOf(o, func(i int) finding.Position { return locator.Record(ctx, o, i) })
		if purpose == Diffing && described.Changed() {
			described.Preview = previewOf(o, s)
		}
		if purpose == Judging {
			described = described.AsProposal()
		}
		outcome.Objects = append(outcome.Objects, described)
	}
	return outcome
}

func previewOf(o *manifest.Object, s *input.Source) *report.Preview {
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
	if s.Kind == render.Chart || s.Kind == render.Kustomization {
		preview.FirstLine = 0
	}
	return preview
}

// Example runs a rule on its example, so that what is shown is what the rule does.
func Example(ctx context.Context, example rule.Example) (report.Report, error) {
	result, err := pipeline.New().Example(ctx, example)
	if err != nil {
		return report.Report{}, err
	}
	return report.Report{Apps: []report.Outcome{describe(ctx, &input.Source{}, result, nil, Diffing)}}, nil
}
