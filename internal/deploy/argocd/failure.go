package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// failure is an error that has yet to be placed in the user's files.
type failure struct {
	err error
	// source is nil for an error of the definition, which is at field.
	source *Source
	field  manifest.Path
}

func failureAt(field manifest.Path, format string, args ...any) *failure {
	return &failure{err: &manifest.InputError{Reason: fmt.Sprintf(format, args...)}, field: field}
}

func failed(f *failure) *content { return &content{failures: []failure{*f}} }

// Failures returns why the app, or a part of it, was not rendered.
func (a *App) Failures(ctx context.Context) (all []finding.Failure) {
	for _, f := range a.failures {
		all = append(all, a.place(ctx, f))
	}
	return all
}

// PlaceErrors puts errors about the app's rendered text into the user's files.
func (a *App) PlaceErrors(ctx context.Context, errs []error) (all []finding.Failure) {
	for _, err := range errs {
		f := failure{err: err}
		if cause, isInput := errors.AsType[*manifest.InputError](err); isInput && !errors.Is(err, ErrEmpty) {
			f.source = cmp.Or(a.sourceOf[cause.Position.File], a.Sources[0])
			f.field = f.source.Field
		}
		all = append(all, a.place(ctx, f))
	}
	return all
}

// place points at the file that is to blame, and at the Application where no one file is.
func (a *App) place(ctx context.Context, f failure) finding.Failure {
	placed := manifest.FailureOf(f.err)
	if s := f.source; s != nil {
		at := s.Locator().Failure(placed.Position, placed.Message)
		placed.Message = s.Respell(placed.Message)
		isChartFile := at.File == filepath.Join(s.Path, paths.ChartFile)
		if a.IsRoot() || (paths.IsFile(at.File) && !isChartFile) {
			placed.Position = a.Place(ctx, s, at)
			return placed
		}
		if at.File != s.Path && !isChartFile {
			placed.Message = s.Respell(at.File) + ": " + placed.Message
		}
	}
	if a.IsRoot() {
		placed.Position = finding.Position{File: a.Name}
	} else {
		placed.Position = a.Position(ctx, f.field)
	}
	return placed
}

func isOfEnvironment(err error) bool {
	_, isUnreachable := errors.AsType[*fetch.UnreachableError](err)
	return isUnreachable || errors.Is(err, fetch.ErrOffline)
}

// blameInput makes an error one of the input.
func blameInput(err error) error {
	if _, isBlamed := errors.AsType[*manifest.InputError](err); err == nil || isBlamed {
		return err
	}
	return &manifest.InputError{Reason: err.Error()}
}

// blameIfMissing makes an error one of the input if a repository has answered that it has no such thing.
func blameIfMissing(err error) error {
	_, isMissing := errors.AsType[*fetch.NotFoundError](err)
	_, isRefused := errors.AsType[*fetch.RefusedError](err)
	if isMissing || isRefused {
		return blameInput(err)
	}
	return err
}
