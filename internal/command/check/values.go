package check

import (
	"context"
	"path/filepath"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/report"
	"github.com/preadmit/preadmit/internal/rules"
)

// JudgeValues returns an object that stands for a chart's values, or none if no rule has anything to say of the unread keys.
func JudgeValues(ctx context.Context, p *pipeline.Pipeline, chart *input.Source, unread []deploy.UnreadValue) ([]report.Object, error) {
	if len(unread) == 0 {
		return nil, nil
	}
	result, err := p.Normalize(ctx, rules.ValuesApp(chart.RenderOptions().ReleaseName(), unread, chart.Settings().RuleChoice()))
	if err != nil || len(result.Objects[0].Records) == 0 {
		return nil, err
	}
	// The rule reports each key once, in order.
	described := report.ObjectOf(result.Objects[0], func(i int) finding.Position { return unread[i].Position })
	described.IsAside = true
	return []report.Object{described}, nil
}

// PlaceOfValue returns the line of a value file, or else the chart's own file.
func PlaceOfValue(chart *input.Source, given helm.GivenValues, unread deploy.UnreadValue) finding.Position {
	if given.File == "" {
		return finding.Position{File: filepath.Join(chart.Path, paths.ChartFile), Line: 1}
	}
	return finding.Position{File: paths.Display(given.File), Line: max(unread.Position.Line, 1)}
}

func unreadValues(chart *input.Source) (found []deploy.UnreadValue) {
	for _, given := range chart.Values {
		for _, unread := range given.Unread {
			unread.Position = PlaceOfValue(chart, given, unread)
			found = append(found, unread)
		}
	}
	return found
}
