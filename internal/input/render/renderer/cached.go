package renderer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/preadmit/preadmit/internal/input/cache"
)

// Cache keeps renders. It serves one run, and is safe for concurrent use.
type Cache struct {
	Results *cache.Results

	// perRun has what [Once] keeps, and failures what [Cached] keeps, for this run alone.
	perRun, failures sync.Map
}

// Once returns the same for equal inputs throughout a run, errors too. The cache may be nil.
func Once[T any](c *Cache, inputs cache.Digest, work func() (T, error)) (T, error) {
	if c == nil {
		return work()
	}
	once, _ := c.perRun.LoadOrStore(inputs, sync.OnceValues(work))
	return once.(func() (T, error))()
}

// Cached returns an earlier render with the same inputs, or else calls render.
//
// What is known beforehand goes into inputs, and render notes in the trail whatever else it looks at. So there are two
// entries: the trail's questions are kept under the inputs, and the render under the inputs and the answers.
//
// Only a render that is never applied is kept, so that no password is drawn once and used twice.
func Cached[T any](ctx context.Context, env Env, inputs cache.Digest, render func(*Trail) (T, error)) (T, error) {
	trail := &Trail{Root: env.Root}
	if env.Cache == nil || !env.Helm.OnlyJudges {
		trail.Spoil()
		return render(trail)
	}
	results := env.Cache.Results
	isConfined, isOffline := env.Root != "", env.Downloads != nil
	inputs = inputs.With(fmt.Sprint(env.Helm, env.MaxSize, isConfined, isOffline), os.Getenv("TZ"))
	questions, _ := cache.Load[[]Question](results, inputs)
	answers := make([]string, len(questions))
	for i, q := range questions {
		answers[i] = q.answer(ctx, env.Root, env.Charts())
	}
	if result, found := cache.Load[T](results, inputs.With(answers...)); found {
		return result, nil
	}
	// A render may take a minute to fail. A later round, or the other revision, does not wait for that again.
	if failure, found := env.Cache.failures.Load(inputs); found {
		return *new(T), failure.(error)
	}
	result, err := render(trail)
	if shared, ok := errors.AsType[sharedError](err); ok {
		env.Cache.failures.Store(inputs, shared)
	}
	if err != nil || trail.IsSpoiled {
		return result, err
	}
	if len(trail.Questions) > 0 {
		cache.Save(results, inputs, trail.Questions)
	}
	cache.Save(results, inputs.With(trail.Answers...), result)
	return result, nil
}

type sharedError struct{ error }

func (e sharedError) Unwrap() error { return e.error }

// Shared marks an error that follows from the inputs of [Cached] alone, and names no folder. It returns nil for nil.
func Shared(err error) error {
	if err == nil {
		return nil
	}
	return sharedError{err}
}
