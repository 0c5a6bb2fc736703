package worker

import (
	"context"
	"encoding/gob"
	"errors"
	"os"
	"sync"

	"github.com/preadmit/preadmit/internal/lib/program"
)

// kind is what workers must have in common to stand in for each other.
type kind struct {
	program, name, dir string
	maxMemory          int64
}

// process is a running worker, as its parent sees it.
type process struct {
	kind
	requests *gob.Encoder
	replies  *gob.Decoder
	kill     func()
	// stop ends the requests, waits for the worker, and returns how it ended.
	stop func() error
}

var (
	idleLock sync.Mutex
	idle     = map[kind][]*process{}
)

// take returns an idle worker or a new one, so that there are never more than there have been callers at once.
func take(wanted kind) (*process, error) {
	idleLock.Lock()
	defer idleLock.Unlock()
	waiting := idle[wanted]
	if len(waiting) == 0 {
		return start(wanted)
	}
	idle[wanted] = waiting[1:]
	return waiting[0], nil
}

func (p *process) release() {
	idleLock.Lock()
	defer idleLock.Unlock()
	idle[p.kind] = append(idle[p.kind], p)
}

// StopAll ends the idle workers, which frees their memory. A later call starts new ones.
func StopAll() {
	idleLock.Lock()
	defer idleLock.Unlock()
	for _, waiting := range idle {
		for _, p := range waiting {
			_ = p.stop()
		}
	}
	clear(idle)
}

func start(wanted kind) (*process, error) {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), requests.Close())
	}
	// There is a worker for each core, so more threads in one would only wait for each other.
	environment := append(os.Environ(), "GOMAXPROCS=1")
	command := program.Command{Name: wanted.program, Alias: wanted.name, Stdin: stdin, Env: environment, MaxMemory: wanted.maxMemory}
	ctx, kill := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() {
		ended <- command.Run(ctx, stdout)
		// This is what tells a caller who is writing or reading that the worker is gone.
		_, _ = stdin.Close(), stdout.Close()
	}()
	stop := func() error {
		_, _ = requests.Close(), replies.Close()
		defer kill()
		return <-ended
	}
	return &process{wanted, gob.NewEncoder(requests), gob.NewDecoder(replies), kill, stop}, nil
}

// causeOfDeath is for a worker that gave no answer.
func (p *process) causeOfDeath() error {
	err := p.stop()
	if _, didNotStart := errors.AsType[*program.StartError](err); didNotStart {
		return err
	}
	code := 0
	if exit, ok := errors.AsType[*program.ExitError](err); ok {
		code = exit.ExitCode()
	}
	if code == exitTooLarge || errors.Is(err, program.ErrOutOfMemory) {
		return &DiedError{MaxMemory: p.maxMemory}
	}
	return &DiedError{IsTooSlow: code == exitTooSlow}
}
