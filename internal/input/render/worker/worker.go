// Package worker runs work in other copies of this program. It is for libraries that cannot be
// interrupted, and that a line of untrusted input can make use all memory.
//
// A worker serves one request after another, until [StopAll] or until a request kills it. It is started under
// another name, by which main recognizes it. Only a program whose main does that may be started again, so it
// says so with [SetAvailable]. That setting and the idle workers are global.
package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/manifest"
)

// MaxTime is how long one request may take.
const MaxTime = time.Minute

// DiedError means that a request crashed its worker or reached a limit. Its text is a predicate, such as "crashed".
type DiedError struct {
	// MaxMemory is the limit, if the worker reached it.
	MaxMemory int64
	IsTooSlow bool
}

func (e *DiedError) Error() string {
	switch {
	case e.MaxMemory > 0:
		return fmt.Sprintf("needed more than %d MiB of memory", e.MaxMemory>>20)
	case e.IsTooSlow:
		return fmt.Sprintf("took more than %.0f seconds", MaxTime.Seconds())
	}
	return "crashed"
}

var isAvailable atomic.Bool

// SetAvailable says whether this program acts as a worker when it is started as one.
func SetAvailable(available bool) { isAvailable.Store(available) }

func executable() (path string, ok bool) {
	path, err := os.Executable()
	return path, err == nil && isAvailable.Load()
}

// Task is a function that can run in a worker. Its request and its result travel in the gob format.
type Task[Request, Result any] struct {
	// Name is the name that the worker is started under.
	Name string
	Run  func(Request) (Result, error)
}

// call is what a worker is sent.
type call[Request any] struct {
	Request   Request
	MaxTime   time.Duration
	MaxMemory int64
}

// reply is what it answers. It keeps errors of the input apart from others.
type reply[Result any] struct {
	Result     Result
	InputError *manifest.InputError
	OtherError string
}

// Call runs the task in a worker with that many bytes of memory. If none is available, it runs in this process and without limits.
func (t Task[Request, Result]) Call(ctx context.Context, request Request, maxMemory int64) (Result, error) {
	return t.send(ctx, call[Request]{request, MaxTime, maxMemory})
}

func (t Task[Request, Result]) send(ctx context.Context, c call[Request]) (none Result, _ error) {
	self, ok := executable()
	if !ok {
		return t.Run(c.Request)
	}
	dir, _ := os.Getwd() // A request may have relative paths, which fail anyway without it.
	p, err := take(kind{self, t.Name, dir, c.MaxMemory})
	if err != nil {
		return none, err
	}
	var answer reply[Result]
	spare := context.AfterFunc(ctx, p.kill)
	isAnswered := p.requests.Encode(c) == nil && p.replies.Decode(&answer) == nil
	switch {
	case !spare():
		_ = p.stop()
		return none, renderer.Stopped(ctx)
	case !isAnswered:
		return none, p.causeOfDeath()
	}
	p.release()
	switch {
	case answer.InputError != nil:
		return none, answer.InputError
	case answer.OtherError != "":
		return none, errors.New(answer.OtherError)
	}
	return answer.Result, nil
}

// Link makes a symlink to this program at path, for a library that starts the worker by itself.
// It fails if no worker is available, and on Windows.
func Link(path string) (ok bool) {
	self, ok := executable()
	return ok && filepath.Ext(self) != ".exe" && os.Symlink(self, path) == nil
}
