package fix

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/internal/app"
	"github.com/preadmit/preadmit/internal/command/check"
	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/lib/atomicfile"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/report"
)

// trial decides which edits to the resources of kustomizations are safe. An overlay may complete
// such a file, move it to another namespace, or patch the very field that an edit would remove.
// So the edits are tried on a copy, and kept only if each normalized build stays as it was.
type trial struct {
	checker *check.Checker
	builtBy map[string][]app.App
	// before has the builds of today's files, by the kustomization's path.
	before map[string]build
	// accepted has the new content of files, and leftAlone the reason why others get none.
	accepted  map[string][]byte
	leftAlone map[string]string
}

// build is a normalized kustomization.
type build struct {
	root     app.App
	settings config.Config
	objects  []string
	errors   map[errorKey]bool
	// quoted has the numbers and booleans that had to be strings. kustomize has respelled them, so a fixed source may well give other text.
	quoted map[finding.Ref][]manifest.Path
	err    error
}

// errorKey leaves out the name and the namespace, which an overlay may change.
type errorKey struct{ kind, rule, field string }

func keyOf(record finding.Record) errorKey {
	return errorKey{record.Object.Kind, record.Rule, record.Field}
}

func newTrial(checker *check.Checker, builtBy map[string][]app.App) *trial {
	return &trial{checker: checker, builtBy: builtBy, before: map[string]build{}, accepted: map[string][]byte{}, leftAlone: map[string]string{}}
}

// keepSafe returns the edits that are safe. It takes the others' records out of the outcomes,
// and the findings that hold only for a file on its own.
func (t *trial) keepSafe(ctx context.Context, outcomes []report.Outcome, edits []atomicfile.Edit) ([]atomicfile.Edit, []app.Skip) {
	for i := range outcomes {
		for j := range outcomes[i].Objects {
			object := &outcomes[i].Objects[j]
			object.Records = slices.DeleteFunc(object.Records, func(record finding.Record) bool {
				if record.Severity == finding.Error {
					return !t.confirms(ctx, record)
				}
				return !record.IsChange()
			})
		}
	}
	t.try(ctx, slices.DeleteFunc(slices.Clone(edits), func(edit atomicfile.Edit) bool { return !t.builds(ctx, edit.Path) || t.leftAlone[edit.Path] != "" }))
	for i := range outcomes {
		o := &outcomes[i]
		for j := range o.Objects {
			o.Objects[j].Records = slices.DeleteFunc(o.Objects[j].Records, func(record finding.Record) bool {
				return record.IsChange() && t.leftAlone[record.Position.File] != ""
			})
		}
	}
	var skips []app.Skip
	for _, path := range slices.Sorted(maps.Keys(t.leftAlone)) {
		skips = append(skips, app.Skip{Path: path, Reason: t.leftAlone[path]})
	}
	return slices.DeleteFunc(edits, func(edit atomicfile.Edit) bool { return t.leftAlone[edit.Path] != "" }), skips
}

// confirms reports whether an error in a file is still there in a build. If not, the file is left alone.
func (t *trial) confirms(ctx context.Context, record finding.Record) bool {
	path := record.Position.File
	if !t.builds(ctx, path) {
		return false
	}
	if slices.ContainsFunc(t.builtBy[path], func(root app.App) bool { return t.before[root.Path].errors[keyOf(record)] }) {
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
			t.leftAlone[path] = fmt.Sprintf("%s uses it and cannot be built: %s", root.Path, report.FailureOf(err).Message)
			return false
		}
	}
	return true
}

// try accepts the edits together, or else as many of them as it can by halving.
func (t *trial) try(ctx context.Context, edits []atomicfile.Edit) {
	contents, roots := maps.Clone(t.accepted), map[string]app.App{}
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
			t.leftAlone[edits[0].Path] = fmt.Sprintf("with its changes, a copy of %s does not build: %s", path, report.FailureOf(after.err).Message)
		default:
			t.leftAlone[edits[0].Path] = fmt.Sprintf("with its changes, %s would give other objects", path)
		}
		return
	}
	t.accepted = contents
}

func (t *trial) buildBefore(ctx context.Context, root app.App) build {
	job, errs := t.checker.Read(ctx, &root)
	if errs != nil {
		return build{err: errs[0]}
	}
	return t.normalize(ctx, root, job, nil)
}

func (t *trial) buildAfter(ctx context.Context, root app.App, contents map[string][]byte) build {
	scratch, err := os.MkdirTemp("", "preadmit-fix-")
	if err != nil {
		return build{err: err}
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	before := t.before[root.Path]
	copied := before.root
	if copied.Path, err = copyApp(root, scratch, contents, copied.Settings().SizeLimit()); err != nil {
		return build{err: err}
	}
	job, errs := copied.Read(ctx)
	if errs != nil {
		return build{err: errs[0]}
	}
	// A transformer's schemas are not among the copies.
	job.Settings = before.settings
	return t.normalize(ctx, copied, job, before.quoted)
}

// normalize leaves the values that were quoted in an earlier build out of the objects, or with nil its own.
func (t *trial) normalize(ctx context.Context, root app.App, job pipeline.Job, quoted map[finding.Ref][]manifest.Path) build {
	// This build is never deployed, so it may be repaired as a source is.
	for i := range job.Sources {
		job.Sources[i].IsAuthored = true
	}
	result, errs := t.checker.Normalize(ctx, job)
	if errs != nil {
		return build{err: errs[0]}
	}
	if quoted == nil {
		quoted = quotedIn(result.Objects)
	}
	built := build{root: root, settings: job.Settings, errors: map[errorKey]bool{}, quoted: quoted}
	for _, object := range result.Objects {
		if !object.Dropped() {
			built.objects = append(built.objects, manifest.Inline(withoutFields(object.Value(), quoted[object.Ref()])))
		}
	}
	slices.Sort(built.objects)
	for _, record := range result.Records() {
		if record.Severity == finding.Error {
			built.errors[keyOf(record)] = true
		}
	}
	return built
}

func quotedIn(objects []*manifest.Object) map[finding.Ref][]manifest.Path {
	quoted := map[finding.Ref][]manifest.Path{}
	for _, o := range objects {
		for i, record := range o.Records {
			if record.Rule == "repair/quote" || record.Rule == "prometheus/rule-labels" {
				quoted[o.Ref()] = append(quoted[o.Ref()], o.RecordPath(i))
			}
		}
	}
	return quoted
}

func withoutFields(value map[string]any, paths []manifest.Path) map[string]any {
	value = runtime.DeepCopyJSON(value)
	for _, path := range paths {
		switch parent, _ := path[:len(path)-1].In(value); holder := parent.(type) {
		case map[string]any:
			delete(holder, path.Last().Key)
		case []any:
			if index := path.Last().Index; index < len(holder) {
				holder[index] = nil
			}
		}
	}
	return value
}
