package fix

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/internal/command/check"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/lib/atomicfile"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// trial decides which edits to the resources of kustomizations are safe. An overlay may complete
// such a file, move it to another namespace, or patch the very field that an edit would remove.
// So the edits are tried on a copy, and kept only if each normalized build stays as it was.
type trial struct {
	checker *check.Checker
	builtBy map[string][]input.Source
	// before has the builds of today's files, by the kustomization's path.
	before map[string]build
	// accepted has the new content of files, and leftAlone the reason why others get none.
	accepted  map[string][]byte
	leftAlone map[string]string
}

func newTrial(checker *check.Checker, builtBy map[string][]input.Source) *trial {
	return &trial{
		checker: checker, builtBy: builtBy,
		before: map[string]build{}, accepted: map[string][]byte{}, leftAlone: map[string]string{},
	}
}

// keepSafe returns the edits that are safe. It takes the others' records out of the outcomes,
// and the findings that hold only for a file on its own.
func (t *trial) keepSafe(ctx context.Context, outcomes []report.Outcome, edits []atomicfile.Edit) ([]atomicfile.Edit, []finding.Skip) {
	dropRecords(outcomes, func(record finding.Record) bool {
		if record.Severity == finding.Error {
			return !t.confirms(ctx, record)
		}
		return !record.IsChange()
	})
	cannotBeTried := func(edit atomicfile.Edit) bool { return !t.builds(ctx, edit.Path) || t.leftAlone[edit.Path] != "" }
	t.try(ctx, slices.DeleteFunc(slices.Clone(edits), cannotBeTried))
	dropRecords(outcomes, func(record finding.Record) bool { return record.IsChange() && t.leftAlone[record.Position.File] != "" })
	var skips []finding.Skip
	for _, path := range slices.Sorted(maps.Keys(t.leftAlone)) {
		skips = append(skips, finding.Skip{Path: path, Reason: t.leftAlone[path]})
	}
	return slices.DeleteFunc(edits, func(edit atomicfile.Edit) bool { return t.leftAlone[edit.Path] != "" }), skips
}

func dropRecords(outcomes []report.Outcome, test func(finding.Record) bool) {
	for _, outcome := range outcomes {
		for i := range outcome.Objects {
			outcome.Objects[i].Records = slices.DeleteFunc(outcome.Objects[i].Records, test)
		}
	}
}

// confirms reports whether an error in a file is still there in a build. If not, the file is left alone.
func (t *trial) confirms(ctx context.Context, record finding.Record) bool {
	path := record.Position.File
	if !t.builds(ctx, path) {
		return false
	}
	if slices.ContainsFunc(t.builtBy[path], func(root input.Source) bool { return t.before[root.Path].errors[keyOf(record)] }) {
		return true
	}
	t.leftAlone[path] = "it is incomplete without its kustomization"
	return false
}

// builds reports whether all the kustomizations that use a file can be built. If not, the file is left alone.
func (t *trial) builds(ctx context.Context, path string) bool {
	for _, root := range t.builtBy[path] {
		if _, built := t.before[root.Path]; !built {
			t.before[root.Path] = t.buildBefore(ctx, root)
		}
		if err := t.before[root.Path].err; err != nil {
			t.leftAlone[path] = fmt.Sprintf("%s uses it and cannot be built: %s", root.Path, manifest.FailureOf(err).Message)
			return false
		}
	}
	return true
}

// try accepts the edits together, or else as many of them as it can by halving.
func (t *trial) try(ctx context.Context, edits []atomicfile.Edit) {
	contents, roots := maps.Clone(t.accepted), map[string]input.Source{}
	for _, edit := range edits {
		contents[edit.Path] = edit.After
		for _, root := range t.builtBy[edit.Path] {
			roots[root.Path] = root
		}
	}
	for _, path := range slices.Sorted(maps.Keys(roots)) {
		after := t.buildAfter(ctx, roots[path], contents)
		switch {
		case after.err == nil && slices.Equal(after.objects, t.before[path].objects):
			continue
		case len(edits) > 1 && ctx.Err() == nil:
			t.try(ctx, edits[:len(edits)/2])
			t.try(ctx, edits[len(edits)/2:])
		case after.err != nil:
			cause := manifest.FailureOf(after.err).Message
			t.leftAlone[edits[0].Path] = fmt.Sprintf("with its changes, a copy of %s does not build: %s", path, cause)
		default:
			t.leftAlone[edits[0].Path] = fmt.Sprintf("with its changes, %s would give other objects", path)
		}
		return
	}
	t.accepted = contents
}
