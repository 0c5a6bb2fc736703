package check

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/internal/app"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/scan"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/report"
)

// withSiblings adds the children of each kustomization that fails because of one of them, so that it hides no other.
// One that fails by itself gets none, since its base may be incomplete without it.
func (c *Checker) withSiblings(ctx context.Context, outcomes []report.Outcome, options scan.Options) ([]report.Outcome, error) {
	excluded, err := options.Excluder()
	if err != nil {
		return nil, err
	}
	isBroken := func(o report.Outcome) bool { return len(o.Failures) > 0 }
	// tried says of each kustomization whether it is broken. One that a sound app builds is checked already.
	tried := map[string]bool{}
	for _, outcome := range outcomes {
		real, _ := paths.Real(outcome.Path)
		tried[real] = isBroken(outcome)
		for _, part := range outcome.Parts {
			if !isBroken(outcome) && part.IsDir {
				tried[part.Real] = false
			}
		}
	}
	for i := 0; i < len(outcomes); i++ {
		if outcomes[i].Kind != render.Kustomization || !isBroken(outcomes[i]) {
			continue
		}
		children, isWhole := scan.Children(ctx, outcomes[i].Path, options.MaxSize)
		children = slices.DeleteFunc(children, func(child app.App) bool {
			real, _ := paths.Real(child.Path)
			wasBroken, wasTried := tried[real]
			isWhole = isWhole && (!wasBroken || child.Files != nil)
			return (wasTried && child.Files == nil) || excluded(child.Path) || excluded(child.Path+"/")
		})
		more, err := c.each(ctx, children)
		if err != nil {
			return nil, err
		}
		if isWhole && !slices.ContainsFunc(more, isBroken) {
			continue
		}
		for _, outcome := range more {
			real, _ := paths.Real(outcome.Path)
			outcomes, tried[real] = append(outcomes, outcome), tried[real] || isBroken(outcome)
		}
	}
	return outcomes, nil
}
