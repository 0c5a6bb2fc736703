package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/preadmit/preadmit/internal/atomicfile"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/discover"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/render"
	"github.com/preadmit/preadmit/internal/report"
)

// trial decides which edits to the resources of kustomizations are safe. An overlay may complete
// such a file, move it to another namespace, or patch the very field that an edit would remove.
// So the edits are tried on a copy, and kept only if each normalized build stays as it was.
type trial struct {
	survey  *survey
	builtBy map[string][]discover.App
	// before has the builds of today's files, by the kustomization's path.
	before map[string]build
	// accepted has the new content of files, and leftAlone the reason why others get none.
	accepted  map[string][]byte
	leftAlone map[string]string
}

// build is a normalized kustomization.
type build struct {
	settings config.Config
	objects  []string
	errors   map[errorKey]bool
	fault    error
}

// errorKey leaves out the name and the namespace, which an overlay may change.
type errorKey struct{ kind, rule, field string }

func keyOf(record manifest.Record) errorKey {
	return errorKey{record.Object.Kind, record.Rule, record.Field}
}

func newTrial(s *survey, builtBy map[string][]discover.App) *trial {
	return &trial{survey: s, builtBy: builtBy, before: map[string]build{}, accepted: map[string][]byte{}, leftAlone: map[string]string{}}
}

// sift takes the unsafe edits out of the outcomes, and the findings that hold only for a file on its own.
func (t *trial) sift(ctx context.Context, outcomes []outcome) []report.Skip {
	var edits []atomicfile.Edit
	for i := range outcomes {
		for j := range outcomes[i].Objects {
			object := &outcomes[i].Objects[j]
			object.Records = slices.DeleteFunc(object.Records, func(record manifest.Record) bool {
				if record.Severity == manifest.Error {
					return !t.confirms(ctx, record)
				}
				return !isChange(record)
			})
		}
		edits = append(edits, outcomes[i].edits...)
	}
	t.try(ctx, slices.DeleteFunc(edits, func(edit atomicfile.Edit) bool { return !t.builds(ctx, edit.Path) || t.leftAlone[edit.Path] != "" }))
	for i := range outcomes {
		o := &outcomes[i]
		o.edits = slices.DeleteFunc(o.edits, func(edit atomicfile.Edit) bool { return t.leftAlone[edit.Path] != "" })
		for j := range o.Objects {
			o.Objects[j].Records = slices.DeleteFunc(o.Objects[j].Records, func(record manifest.Record) bool {
				return isChange(record) && t.leftAlone[record.Position.File] != ""
			})
		}
	}
	var skips []report.Skip
	for _, path := range slices.Sorted(maps.Keys(t.leftAlone)) {
		skips = append(skips, report.Skip{Path: path, Reason: t.leftAlone[path]})
	}
	return skips
}

// confirms reports whether an error in a file is still there in a build. If not, the file is left alone.
func (t *trial) confirms(ctx context.Context, record manifest.Record) bool {
	path := record.Position.File
	if !t.builds(ctx, path) {
		return false
	}
	if slices.ContainsFunc(t.builtBy[path], func(root discover.App) bool { return t.before[root.Path].errors[keyOf(record)] }) {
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
		if fault := t.before[root.Path].fault; fault != nil {
			t.leftAlone[path] = fmt.Sprintf("%s uses it and cannot be built: %s", root.Path, failureOf(fault).Message)
			return false
		}
	}
	return true
}

// try accepts the edits together, or else as many of them as it can by halving.
func (t *trial) try(ctx context.Context, edits []atomicfile.Edit) {
	contents, roots := maps.Clone(t.accepted), map[string]discover.App{}
	for _, edit := range edits {
		contents[edit.Path] = edit.After
		for _, root := range t.builtBy[edit.Path] {
			roots[root.Path] = root
		}
	}
	for _, path := range slices.Sorted(maps.Keys(roots)) {
		after := t.buildAfter(ctx, roots[path], contents)
		switch {
		case after.fault == nil && slices.Equal(after.objects, t.before[path].objects):
			continue
		case len(edits) > 1 && ctx.Err() == nil:
			t.try(ctx, edits[:len(edits)/2])
			t.try(ctx, edits[len(edits)/2:])
		case after.fault != nil:
			t.leftAlone[edits[0].Path] = fmt.Sprintf("with its changes, a copy of %s does not build: %s", path, failureOf(after.fault).Message)
		default:
			t.leftAlone[edits[0].Path] = fmt.Sprintf("with its changes, %s would give other objects", path)
		}
		return
	}
	t.accepted = contents
}

func (t *trial) buildBefore(ctx context.Context, root discover.App) build {
	sources, settings, faults := t.survey.read(ctx, invocation{}, root)
	if faults != nil {
		return build{fault: faults[0]}
	}
	return t.normalize(ctx, settings, sources)
}

func (t *trial) buildAfter(ctx context.Context, root discover.App, contents map[string][]byte) build {
	scratch, err := os.MkdirTemp("", "preadmit-fix-")
	if err != nil {
		return build{fault: err}
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	settings, options := t.before[root.Path].settings, t.survey.rendering.options
	options.Namespace, options.KubeVersion, options.MaxSize = settings.Namespace, settings.KubeVersion, settings.SizeLimit()
	dir, err := root.CopyTo(scratch, contents, options.MaxSize)
	if err != nil {
		return build{fault: err}
	}
	rendered, err := render.Render(ctx, dir, options)
	if err != nil {
		return build{fault: err}
	}
	return t.normalize(ctx, settings, rendered.Sources)
}

func (t *trial) normalize(ctx context.Context, settings config.Config, sources []manifest.Source) build {
	result, faults := t.survey.normalize(ctx, settings, sources)
	if faults != nil {
		return build{fault: faults[0]}
	}
	built := build{settings: settings, errors: map[errorKey]bool{}}
	for _, object := range result.Objects {
		if !object.Dropped() {
			built.objects = append(built.objects, manifest.Inline(object.Value()))
		}
	}
	slices.Sort(built.objects)
	for _, record := range result.Records {
		if record.Severity == manifest.Error {
			built.errors[keyOf(record)] = true
		}
	}
	return built
}
