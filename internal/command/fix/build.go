package fix

import (
	"context"
	"os"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/manifest"
)

// build is a normalized kustomization.
type build struct {
	root     input.Source
	settings config.Config
	objects  []string
	errors   map[errorKey]bool
	// quoted has the numbers and booleans that had to be strings.
	// kustomize has respelled them, so a fixed source may well give other text.
	quoted map[finding.Ref][]manifest.Path
	err    error
}

// errorKey leaves out the name and the namespace, which an overlay may change.
type errorKey struct{ kind, rule, field string }

func keyOf(record finding.Record) errorKey {
	return errorKey{record.Object.Kind, record.Rule, record.Field}
}

func (t *trial) buildBefore(ctx context.Context, root input.Source) build {
	app, errs := t.checker.Read(ctx, &root)
	if errs != nil {
		return build{err: errs[0]}
	}
	return t.normalize(ctx, root, app, nil)
}

func (t *trial) buildAfter(ctx context.Context, root input.Source, contents map[string][]byte) build {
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
	app, errs := copied.Read(ctx)
	if errs != nil {
		return build{err: errs[0]}
	}
	// A transformer's schemas are not among the copies.
	app.Settings = before.settings
	return t.normalize(ctx, copied, app, before.quoted)
}

// normalize leaves the values that were quoted in an earlier build out of the objects, or with nil its own.
func (t *trial) normalize(ctx context.Context, root input.Source, app deploy.App, quoted map[finding.Ref][]manifest.Path) build {
	// This build is never deployed, so it may be repaired as a source is.
	for i := range app.Sources {
		app.Sources[i].IsAuthored = true
	}
	result, errs := t.checker.Normalize(ctx, app)
	if errs != nil {
		return build{err: errs[0]}
	}
	if quoted == nil {
		quoted = quotedIn(result.Objects)
	}
	built := build{root: root, settings: app.Settings, errors: map[errorKey]bool{}, quoted: quoted}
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
			if record.Has(finding.QuotesValue) {
				quoted[o.Ref()] = append(quoted[o.Ref()], o.RecordPath(i))
			}
		}
	}
	return quoted
}

func withoutFields(value map[string]any, paths []manifest.Path) map[string]any {
	value = runtime.DeepCopyJSON(value)
	for _, path := range paths {
		manifest.Overwrite(value, path, nil)
	}
	return value
}
