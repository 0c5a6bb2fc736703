package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/preadmit/preadmit/internal/command/check"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy/argocd"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
	"github.com/preadmit/preadmit/internal/report"
)

// Kinds of outcome besides those of a source.
const (
	unrenderedKind = "application"
	setKind        = "applicationset"
)

const (
	skippedByName = "skipApps names it"
	helmIsAssumed = "helmCharts needs --enable-helm in Argo CD's kustomize.buildOptions, which no app renders; it is taken to be there"
)

// describe returns an outcome for each app, in order, and then for each root and each set that failed.
func (j *judged) describe(ctx context.Context) ([]report.Outcome, report.Environment) {
	coverage := report.Environment{Name: j.name}
	var outcomes []report.Outcome
	for _, a := range slices.Concat(j.apps, j.roots) {
		outcomes = append(outcomes, j.describeApp(ctx, a))
		for _, s := range a.Sources {
			if s.Doubt != "" {
				coverage.Gaps = append(coverage.Gaps, finding.Gap{Name: a.Name, Reason: "as it is written, since " + s.Doubt})
			}
		}
		if a.IsRoot() {
			coverage.Roots = append(coverage.Roots, a.Name)
		} else if a.IsSkipped {
			coverage.Gaps = append(coverage.Gaps, finding.Gap{Name: a.Name, Reason: skippedByName, IsAccepted: true})
		}
	}
	j.softenClashes(outcomes)
	skips, _ := argocd.Globs("", j.settings.Repository.SkipApps) // The walk has compiled them.
	for _, set := range j.Sets {
		coverage.Gaps = append(coverage.Gaps, set.Gaps...)
		switch {
		case set.Failure != nil && skips(set.Name):
			skipped := finding.Gap{Name: set.Name, IsSet: true, Position: set.Failure.Position, Reason: skippedByName, IsAccepted: true}
			coverage.Gaps = append(coverage.Gaps, skipped)
		case set.Failure != nil:
			outcomes = append(outcomes, report.Outcome{
				Origin:      report.Origin{Path: set.Failure.Position.File, Kind: setKind},
				Application: set.Name, Environment: j.name, Failures: []finding.Failure{*set.Failure},
			})
		case set.IsEmpty && len(set.Gaps) == 0:
			coverage.Gaps = append(coverage.Gaps, set.GapAt(ctx, manifest.Keys("spec", "generators"), "its generators match nothing"))
		}
	}
	return outcomes, coverage
}

func (j *judged) describeApp(ctx context.Context, a *app) report.Outcome {
	outcome := report.Outcome{
		Origin:      report.Origin{Path: a.Name, Kind: unrenderedKind},
		Environment: j.name, Cluster: argocd.ClusterName(a.Cluster), Lineage: lineageOf(a.App),
		IsSkipped: a.IsSkipped, PassesErrors: a.Rendered.Settings.OnError == config.Warn, Failures: slices.Clone(a.failures),
	}
	if !a.IsRoot() {
		outcome.Application = a.Name
	}
	if len(a.Sources) > 0 {
		first := a.Sources[0]
		outcome.Origin = report.Origin{Path: first.Respell(first.Path), Kind: string(first.Kind)}
	}
	for _, s := range a.Sources {
		if s.AssumesHelm && s.Settings().Repository.EnableHelm != config.On {
			outcome.Notes = append(outcome.Notes, finding.Note{Kind: finding.Incomplete, File: s.Respell(s.Path), Message: helmIsAssumed})
		}
		for _, note := range s.Notes {
			note.File = s.Respell(note.File)
			outcome.Notes = append(outcome.Notes, note)
		}
	}
	if a.definition != nil && len(a.definition.Records) > 0 {
		described := report.ObjectOf(a.definition, func(i int) finding.Position { return a.Position(ctx, a.definition.RecordPath(i)) })
		described.IsAside = true
		outcome.Objects = append(outcome.Objects, described)
	}
	outcome.Objects = append(outcome.Objects, a.values...)
	outcome.Objects = append(outcome.Objects, a.describeNamespace(ctx)...)
	if a.result == nil {
		return outcome
	}
	outcome.Notes = append(outcome.Notes, a.result.Notes()...)
	for _, o := range a.result.Objects {
		s := a.SourceOf(o)
		described := report.ObjectOf(o, func(i int) finding.Position {
			if j.isBase {
				return finding.Position{}
			}
			return a.Place(ctx, s, s.Locator().Record(ctx, o, i))
		})
		described.MoveTo(a.result.NamespaceOf(o))
		outcome.Objects = append(outcome.Objects, described.AsProposal())
	}
	if errs := a.result.Unwritable(); errs != nil {
		outcome.Failures = append(outcome.Failures, a.PlaceErrors(ctx, errs)...)
	}
	return outcome
}

func lineageOf(a *argocd.App) (lineage report.Lineage) {
	if a.IsRoot() {
		for _, s := range a.Sources {
			lineage.Via = append(lineage.Via, check.OriginOf(&s.Source))
		}
		return lineage
	}
	to := a.Application.Destination()
	lineage.Destination = cmp.Or(to.Name, redact.Address(to.Server))
	for child := range a.Ancestry() {
		s := child.Owner.SourceOf(child.Object)
		origin := report.Origin{Path: s.Respell(s.Path)}
		if child.Owner.IsRoot() {
			origin = check.OriginOf(&s.Source)
		}
		lineage.Via = append(lineage.Via, origin)
	}
	slices.Reverse(lineage.Via)
	return lineage
}
