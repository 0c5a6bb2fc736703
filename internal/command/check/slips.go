package check

import (
	"context"
	"fmt"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/report"
	"github.com/preadmit/preadmit/internal/rules"
)

// JudgeSlips returns an object that stands for a file for each of a source's slips that a rule reports.
// top, if set, is the folder of the user's own files.
func JudgeSlips(ctx context.Context, p *pipeline.Pipeline, source *input.Source, top string) (described []report.Object, err error) {
	// A build reads a base once for each overlay that has it.
	isSeen := map[string]bool{}
	for _, slip := range source.Slips {
		file, err := paths.Real(slip.Position.File)
		identity := fmt.Sprint(slip)
		if err != nil || (top != "" && !paths.Within(top, file)) || isSeen[identity] {
			continue
		}
		isSeen[identity] = true
		slip.Position.File = paths.Display(file)
		result, err := p.Normalize(ctx, rules.SlipsApp([]deploy.Slip{slip}, source.Settings().RuleChoice()))
		if err != nil {
			return nil, err
		}
		if len(result.Objects[0].Records) > 0 {
			object := report.ObjectOf(result.Objects[0], func(int) finding.Position { return slip.Position })
			object.IsAside = true
			described = append(described, object)
		}
	}
	return described, nil
}
