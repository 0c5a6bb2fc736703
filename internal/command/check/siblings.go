package check

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/scan"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/report"
)

func isBroken(o report.Outcome) bool { return len(o.Failures) > 0 }

func realPath(path string) string {
	real, _ := paths.Real(path) // It has been read, or its failure is reported.
	return real
}

// triedBuilds says of each kustomization whether it is broken. One that a sound app builds is checked already.
func triedBuilds(sources []input.Source, outcomes []report.Outcome) map[string]bool {
	tried := map[string]bool{}
	for i, outcome := range outcomes {
		tried[realPath(outcome.Path)] = isBroken(outcome)
		for _, part := range sources[i].Parts {
			if !isBroken(outcome) && part.IsDir {
				tried[part.Real] = false
			}
		}
	}
	return tried
}

// withSiblings adds the children of each kustomization that fails because of one of them, so that it hides no other.
// One that fails by itself gets none, since its base may be incomplete without it.
func (c *Checker) withSiblings(
	ctx context.Context, sources []input.Source, outcomes []report.Outcome, options scan.Options,
) ([]report.Outcome, error) {
	excluded, err := options.Excluder()
	if err != nil {
		return nil, err
	}
	tried := triedBuilds(sources, outcomes)
	for i := 0; i < len(outcomes); i++ {
		if outcomes[i].Kind != string(render.Kustomization) || !isBroken(outcomes[i]) {
			continue
		}
		children, isComplete := scan.Children(ctx, outcomes[i].Path, options.MaxSize)
		hasBrokenChild := slices.ContainsFunc(children, func(s input.Source) bool { return s.Files == nil && tried[realPath(s.Path)] })
		children = slices.DeleteFunc(children, func(child input.Source) bool {
			_, wasTried := tried[realPath(child.Path)]
			return (wasTried && child.Files == nil) || excluded(child.Path) || excluded(child.Path+"/")
		})
		more, err := c.each(ctx, children)
		if err != nil {
			return nil, err
		}
		if isComplete && !hasBrokenChild && !slices.ContainsFunc(more, isBroken) {
			continue
		}
		for _, outcome := range more {
			real := realPath(outcome.Path)
			tried[real] = tried[real] || isBroken(outcome)
		}
		outcomes = append(outcomes, more...)
	}
	return outcomes, nil
}
