// Package worker runs work in a second copy of this program. It is for libraries that cannot be
// interrupted, and that a line of untrusted input can make use all memory.
//
// The copy is started under another name, by which main recognizes it. Only a program whose main does
// that may be started again, so it says so with [SetAvailable], which is global.
package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/program"
	"github.com/preadmit/preadmit/internal/manifest"
)

// The limits of one task.
const (
	MaxTime   = time.Minute
	MaxMemory = 2 << 30
)

// ErrDied means that a worker crashed or reached a limit.
var ErrDied = fmt.Errorf("crashed, took more than %s or needed more than %d GiB", MaxTime, MaxMemory>>30)

var isAvailable atomic.Bool

// SetAvailable says whether this program acts as a worker when it is started as one.
func SetAvailable(available bool) { isAvailable.Store(available) }

func executable() (path string, ok bool) {
	path, err := os.Executable()
	return path, err == nil && isAvailable.Load()
}

// Task is a function that can run in a worker. Its request travels as JSON.
type Task[Request any] struct {
	// Name is the name that the worker is started under.
	Name string
	Run  func(Request) (string, error)
}

// reply is what a worker prints. It keeps errors of the input apart from others.
type reply struct {
	Output     string
	InputError *manifest.InputError
	OtherError string
}

// Call runs the task in a worker. If none is available, it runs in this process and without limits.
func (t Task[Request]) Call(ctx context.Context, request Request) (string, error) {
	self, ok := executable()
	if !ok {
		return t.Run(request)
	}
	input, err := json.Marshal(request)
	if err != nil {
		return "", err
	}
	output, err := program.Command{Name: self, Alias: t.Name, Stdin: bytes.NewReader(input), Foreground: true}.Output(ctx)
	_, didNotStart := errors.AsType[*program.StartError](err)
	var answer reply
	switch {
	case ctx.Err() != nil:
		return "", renderer.Stopped(ctx)
	case didNotStart:
		return "", err
	case err != nil || json.Unmarshal(output, &answer) != nil:
		return "", ErrDied
	case answer.InputError != nil:
		return "", answer.InputError
	case answer.OtherError != "":
		return "", errors.New(answer.OtherError)
	}
	return answer.Output, nil
}

// Serve is the worker's side of Call. The worker enforces its own limits, so they apply even if its parent is gone.
func (t Task[Request]) Serve() (exitCode int) {
	var request Request
	if json.NewDecoder(os.Stdin).Decode(&request) != nil {
		return 1
	}
	done := make(chan reply)
	go func() {
		output, err := t.Run(request)
		answer := reply{Output: output}
		if err != nil && !errors.As(err, &answer.InputError) {
			answer.OtherError = err.Error()
		}
		done <- answer
	}()
	deadline := time.Now().Add(MaxTime)
	for time.Now().Before(deadline) && memoryInUse() <= MaxMemory {
		select {
		case answer := <-done:
			if json.NewEncoder(os.Stdout).Encode(answer) != nil {
				return 1
			}
			return 0
		case <-time.After(10 * time.Millisecond):
		}
	}
	return 1
}

func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}

// Link makes a symlink to this program at path, for a library that starts the worker by itself.
// It fails if no worker is available, and on Windows.
func Link(path string) (ok bool) {
	self, ok := executable()
	return ok && filepath.Ext(self) != ".exe" && os.Symlink(self, path) == nil
}
