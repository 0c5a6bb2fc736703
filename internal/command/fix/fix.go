// Package fix works out how to rewrite the plain manifest files of some paths.
package fix

import (
	"bytes"
	"context"
	"slices"

	"github.com/preadmit/preadmit/internal/command/check"
	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/input/scan"
	"github.com/preadmit/preadmit/internal/lib/atomicfile"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// Prepare returns the edits to make, and a report that has the changes of those alone. It writes nothing.
func Prepare(ctx context.Context, checker check.Checker, given []string) (report.Report, []atomicfile.Edit, error) {
	checker.Purpose = check.Fixing
	options, err := checker.SearchOptions()
	if err != nil {
		return report.Report{}, nil, err
	}
	editable, err := scan.FindEditable(ctx, given, options)
	if err != nil {
		return report.Report{}, nil, err
	}
	apps := slices.Concat(editable.Sources, editable.Resources)
	edits := make([][]atomicfile.Edit, len(apps))
	outcomes, err := checker.Each(ctx, apps, func(i int, result *pipeline.Result) (errs []error) {
		edits[i], errs = editsOf(result)
		return errs
	})
	if err != nil {
		return report.Report{}, nil, err
	}
	plain := len(editable.Sources)
	safe, skipped := newTrial(&checker, editable.BuiltBy).keepSafe(ctx, outcomes[plain:], slices.Concat(edits[plain:]...))
	editable.Skipped = append(editable.Skipped, skipped...)
	return check.NewReport(editable.Found, outcomes), append(slices.Concat(edits[:plain]...), safe...), context.Cause(ctx)
}

func editsOf(result *pipeline.Result) (edits []atomicfile.Edit, errs []error) {
	before := map[string][]byte{}
	for _, source := range result.App.Sources {
		before[source.Name] = source.Data
	}
	for _, stream := range result.Streams {
		if !slices.ContainsFunc(stream.Objects(), (*manifest.Object).Changed) {
			continue
		}
		after, err := stream.File()
		if err == nil {
			err = stream.CheckComments()
		}
		if err != nil {
			errs = append(errs, err)
		} else if !bytes.Equal(after, before[stream.Name]) {
			edits = append(edits, atomicfile.Edit{Path: stream.Name, Before: before[stream.Name], After: after})
		}
	}
	return edits, errs
}
