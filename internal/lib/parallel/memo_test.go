package parallel

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
)

func TestMemoBuildsOnceAndRemembersAFailure(t *testing.T) {
	var memo Memo[string, int]
	var builds atomic.Int32
	failure := errors.New("failed")
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			_, err := memo.Get("a", func() (int, error) { return int(builds.Add(1)), failure })
			if !errors.Is(err, failure) {
				t.Errorf("got %v", err)
			}
		})
	}
	all.Wait()
	if builds.Load() != 1 {
		t.Errorf("%d builds", builds.Load())
	}
}

func TestMemoForgetsACancelledBuild(t *testing.T) {
	var memo Memo[string, int]
	ctx, cancel := context.WithCancel(t.Context())
	_, err := memo.GetContext(ctx, "a", func() (int, error) {
		cancel()
		// A second caller does not wait for this build once it is cancelled.
		return memo.GetContext(ctx, "a", func() (int, error) { return 1, nil })
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if got, err := memo.Get("a", func() (int, error) { return 2, nil }); got != 2 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}
