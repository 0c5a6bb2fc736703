package plan

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/internal/app"
	"github.com/preadmit/preadmit/internal/command/check"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// Kinds of outcome besides those of a source.
const (
	unrenderedKind render.Kind = "application"
	setKind        render.Kind = "applicationset"
)

// describe returns an outcome for each of Apps, in order, and then for each root and each set that failed.
func (j *judged) describe(ctx context.Context) ([]report.Outcome, report.Environment) {
	coverage := report.Environment{Name: j.env.Name}
	var outcomes []report.Outcome
	for _, a := range slices.Concat(j.Apps, j.Inputs) {
		outcomes = append(outcomes, j.describeApp(ctx, a))
		for _, s := range a.Sources {
			if s.Doubt != "" {
				coverage.Gaps = append(coverage.Gaps, report.Gap{Name: a.Name, Reason: "as it is written, since " + s.Doubt})
			}
		}
		if a.Definition == nil {
			coverage.Roots = append(coverage.Roots, a.Name)
		} else if a.IsSkipped {
			coverage.Gaps = append(coverage.Gaps, report.Gap{Name: a.Name, Reason: "skipApps names it", IsAccepted: true})
		}
	}
	for _, set := range j.Sets {
		for _, gap := range set.Gaps {
			coverage.Gaps = append(coverage.Gaps, report.Gap{Name: set.Name, IsSet: true, Position: set.Position(ctx, gap.Field), Reason: gap.Reason})
		}
		if set.IsEmpty && len(set.Gaps) == 0 && set.Failure == nil {
			at := set.Position(ctx, manifest.Keys("spec", "generators"))
			coverage.Gaps = append(coverage.Gaps, report.Gap{Name: set.Name, IsSet: true, Position: at, Reason: "its generators match nothing", IsAccepted: true})
		}
		if set.Failure == nil {
			continue
		}
		failure := report.FailureOf(set.Failure.Err)
		if failure.Position = set.Position(ctx, set.Failure.Field); j.skips(set.Name) {
			coverage.Gaps = append(coverage.Gaps, report.Gap{Name: set.Name, IsSet: true, Position: failure.Position, Reason: "skipApps names it", IsAccepted: true})
			continue
		}
		outcomes = append(outcomes, report.Outcome{
			App: &app.App{Path: failure.Position.File, Kind: setKind}, Application: set.Name, Environment: j.env.Name, Failures: []report.Failure{failure},
		})
	}
	return outcomes, coverage
}

func (j *judged) skips(name string) bool {
	matches, _ := argocd.Globs("", j.settings().Repository.SkipApps) // The walk has compiled them.
	return matches(name)
}

func (j *judged) describeApp(ctx context.Context, a *argocd.App) report.Outcome {
	outcome := report.Outcome{App: &app.App{Path: a.Name, Kind: unrenderedKind}, Environment: j.env.Name, Cluster: argocd.ClusterName(a.Cluster), IsSkipped: a.IsSkipped}
	outcome.Lineage = lineageOf(a)
	if a.Definition != nil {
		outcome.Application = a.Name
	}
	for i, s := range a.Sources {
		if i == 0 {
			outcome.Path, outcome.Kind = s.Respell(s.Path), s.Kind
		}
		for _, note := range s.Notes {
			note.File = s.Respell(note.File)
			outcome.Notes = append(outcome.Notes, note)
		}
	}
	if definition := j.definitions[a]; definition != nil && len(definition.Records) > 0 {
		described := check.DescribeObject(definition, func(i int) finding.Position { return a.Position(ctx, definition.RecordPath(i)) })
		described.IsAside = true
		outcome.Objects = append(outcome.Objects, described)
	}
	failures := a.Failures
	if a.Result != nil {
		outcome.Caveats = a.Result.Caveats()
		outcome.Omissions = a.Result.Notes()
		for _, o := range a.Result.Objects {
			s := a.SourceOf(o)
			described := check.DescribeObject(o, func(i int) finding.Position { return a.Place(ctx, s, s.Locator().Record(ctx, o, i)) })
			described.MoveTo(a.Result.NamespaceOf(o))
			outcome.Objects = append(outcome.Objects, described.AsProposal())
		}
		for _, err := range check.Unwritable(a.Result) {
			failures = append(slices.Clip(failures), argocd.Failure{Err: err, Source: a.Sources[0], Field: a.Sources[0].Field})
		}
	}
	for _, failure := range failures {
		outcome.Failures = append(outcome.Failures, describeFailure(ctx, a, failure))
	}
	outcome.PassesErrors = a.Settings.OnError == config.Warn
	return outcome
}

// describeFailure points at the file that is to blame, and at the Application where no one file is.
func describeFailure(ctx context.Context, a *argocd.App, failure argocd.Failure) report.Failure {
	described, s := report.FailureOf(failure.Err), failure.Source
	if s != nil {
		at := s.Locator().Failure(described.Position, described.Message)
		described.Message = s.Respell(described.Message)
		if a.Definition == nil || (paths.IsFile(at.File) && at.File != filepath.Join(s.Path, paths.ChartFile)) {
			described.Position = a.Place(ctx, s, at)
			return described
		}
		if at.File != s.Path && at.File != filepath.Join(s.Path, paths.ChartFile) {
			described.Message = s.Respell(at.File) + ": " + described.Message
		}
	}
	if a.Definition == nil {
		described.Position = finding.Position{File: a.Name}
	} else {
		described.Position = a.Position(ctx, failure.Field)
	}
	return described
}
