package pipeline

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/internal/manifest"
)

// WithSoundSources runs a job and, if that fails, runs it again without the sources that do not parse.
func WithSoundSources(ctx context.Context, job Job, run func(context.Context, Job) (*Result, error)) (*Result, []error) {
	if len(job.Sources) == 0 {
		return nil, nil
	}
	result, err := run(ctx, job)
	if err == nil {
		return result, nil
	}
	if len(job.Sources) == 1 {
		return nil, []error{err}
	}
	var errs []error
	job.Sources = slices.DeleteFunc(slices.Clone(job.Sources), func(source manifest.Source) bool {
		_, err := manifest.Load(ctx, source)
		if err != nil {
			errs = append(errs, err)
		}
		return err != nil
	})
	if result, err = run(ctx, job); err != nil {
		return nil, append(errs, err)
	}
	return result, errs
}
