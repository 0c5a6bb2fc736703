package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/atomicfile"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/discover"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/parallel"
	"github.com/preadmit/preadmit/internal/pipeline"
	"github.com/preadmit/preadmit/internal/render"
	"github.com/preadmit/preadmit/internal/report"
	"github.com/preadmit/preadmit/internal/rules"
)

const stdinKind render.Kind = "stdin"

// survey runs the rules over many apps, for check, diff and fix.
type survey struct {
	settings       *settingFlags
	rendering      *renderFlags
	skipOtherFiles bool
	// previews and edits say what to keep of each app besides its records.
	previews, edits bool

	// pipelines are shared by the apps that have the same settings, and with them the parsed CRDs.
	pipelines sync.Map
}

// outcome is what became of one app.
type outcome struct {
	report.App
	// refused says that it has an error, and that its onError is fail.
	refused bool
	edits   []atomicfile.Edit
}

// defineSurvey declares the named rendering flags, or all of them if none is named.
func defineSurvey(flags *pflag.FlagSet, renderingFlags ...string) *survey {
	s := &survey{}
	flags.BoolVar(&s.skipOtherFiles, "skip-other-files", false, "pass over named files that hold no manifests, as a walk does; for Git hooks")
	s.settings = defineSettings(flags)
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	all.SortFlags = false
	s.rendering = defineRenderFlags(all)
	all.Lookup("recurse").Usage = "directory: take all plain manifests below it as one app, instead of one for each folder"
	all.Lookup("exclude").Usage = "pass over the files, folders and apps that match `GLOB`, as '{test,docs}/*'"
	all.VisitAll(func(flag *pflag.Flag) {
		if len(renderingFlags) == 0 || slices.Contains(renderingFlags, flag.Name) {
			flags.AddFlag(flag)
		}
	})
	return s
}

// searchOptions also checks the settings, so that a wrong one is reported once and not for every app.
func (s *survey) searchOptions() (discover.Options, error) {
	settings, err := s.settings.resolve()
	if err == nil {
		_, err = s.pipeline(settings)
	}
	return discover.Options{MaxSize: settings.SizeLimit(), DirectoryOptions: s.rendering.options.Directory, SkipOtherFiles: s.skipOtherFiles}, err
}

func (s *survey) pipeline(settings config.Config) (*pipeline.Pipeline, error) {
	build, _ := s.pipelines.LoadOrStore(fmt.Sprintf("%#v", settings), sync.OnceValues(func() (*pipeline.Pipeline, error) { return pipeline.New(settings) }))
	return build.(func() (*pipeline.Pipeline, error))()
}

// run examines the apps that the arguments stand for. refused says that an app must fail for its errors.
func (s *survey) run(ctx context.Context, call invocation) (result report.Report, refused bool, err error) {
	if len(call.args) == 0 {
		return result, false, errors.New("name a chart, kustomization, directory or file; . is the working directory, and - is standard input")
	}
	options, err := s.searchOptions()
	if err != nil {
		return result, false, err
	}
	paths := slices.DeleteFunc(slices.Clone(call.args), func(path string) bool { return path == report.Stdin })
	found, err := discover.Find(ctx, paths, options)
	if err != nil {
		return result, false, err
	}
	if len(paths) < len(call.args) {
		found.Apps = append(found.Apps, discover.App{Path: report.Stdin, Kind: stdinKind})
	}
	if len(found.Apps)+len(found.Faults)+len(found.Skipped) == 0 && !s.skipOtherFiles {
		return result, false, fmt.Errorf("found no chart, kustomization or manifest at %q", paths)
	}
	outcomes, err := s.examineAll(ctx, call, found.Apps)
	return newReport(found, outcomes), slices.ContainsFunc(outcomes, func(o outcome) bool { return o.refused }), err
}

func newReport(found discover.Found, outcomes []outcome) report.Report {
	result := report.Report{Version: programVersion(), Skipped: found.Skipped}
	for _, fault := range found.Faults {
		failure := failureOf(fault.Err)
		failure.Position.File = fault.Path
		result.Apps = append(result.Apps, report.App{Path: fault.Path, Kind: string(render.File), Failures: []report.Failure{failure}})
	}
	for _, o := range outcomes {
		result.Apps = append(result.Apps, o.App)
	}
	return result
}

func (s *survey) examineAll(ctx context.Context, call invocation, targets []discover.App) ([]outcome, error) {
	outcomes := make([]outcome, len(targets))
	shown := call.startProgress(targets)
	defer shown.end()
	err := parallel.Each(ctx, len(targets), func(i int) {
		defer shown.begin(targets[i].Path)()
		outcomes[i] = s.examine(ctx, call, targets[i])
	})
	return outcomes, err
}

func (s *survey) examine(ctx context.Context, call invocation, target discover.App) outcome {
	o := outcome{App: report.App{Path: target.Path, Kind: string(target.Kind), ValueFile: target.ValueFile}}
	sources, settings, faults := s.read(ctx, call, target)
	result, moreFaults := s.normalize(ctx, settings, sources)
	faults = append(faults, moreFaults...)
	locator := target.Locator(settings.SizeLimit())
	if result != nil {
		o.refused = result.Failed
		for _, object := range result.Objects {
			o.Objects = append(o.Objects, s.describe(ctx, object, locator, target))
		}
		if s.edits {
			o.edits, moreFaults = editsOf(result, sources)
		} else {
			moreFaults = unwritable(result)
		}
		faults = append(faults, moreFaults...)
	}
	for _, fault := range faults {
		failure := failureOf(fault)
		failure.Position = locator.Fault(failure.Position, failure.Message)
		o.Failures = append(o.Failures, failure)
	}
	return o
}

// unwritable finds the edits that would stop a render because they cannot be put into the text.
func unwritable(result *pipeline.Result) []error {
	if _, err := manifest.Join(result.Streams); err != nil {
		return []error{err}
	}
	return nil
}

func (s *survey) describe(ctx context.Context, object *manifest.Object, locator *discover.Locator, target discover.App) report.Object {
	described := report.Object{Ref: object.Ref(), Checked: object.Checked, Local: rules.IsLocal(object), Encrypted: object.IsEncrypted(), Records: slices.Clone(object.Records)}
	if s.previews && described.Changed() {
		preview := &report.Preview{Lines: make([]int, len(object.Records))}
		preview.Before, preview.After, preview.FirstLine = object.Preview()
		for i, record := range object.Records {
			if preview.FirstLine > 0 {
				preview.Lines[i] = record.Position.Line - preview.FirstLine + 1
			}
		}
		if target.Kind == render.Chart || target.Kind == render.Kustomization {
			preview.FirstLine = 0
		}
		described.Preview = preview
	}
	for i, record := range object.Records {
		described.Records[i].Position = locator.Record(ctx, object, record)
	}
	return described
}

func failureOf(err error) report.Failure {
	if fault, ok := errors.AsType[*manifest.InputError](err); ok {
		return report.Failure{Position: fault.Position, Message: fault.Reason, OfInput: true}
	}
	if fault, ok := err.(*fs.PathError); ok { //nolint:errorlint // A wrapped one has more to say than its cause.
		return report.Failure{Position: manifest.Position{File: fault.Path}, Message: fault.Err.Error()}
	}
	return report.Failure{Message: err.Error()}
}

// exitFor returns the error that ends a command. A fault of the environment outweighs one of the input.
func exitFor(result report.Report, inputIsAtFault bool) error {
	for _, app := range result.Apps {
		for _, failure := range app.Failures {
			if !failure.OfInput {
				return exitCode(exitCall)
			}
			inputIsAtFault = true
		}
	}
	if inputIsAtFault {
		return exitCode(exitInput)
	}
	return nil
}
