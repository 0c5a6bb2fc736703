package worker

import (
	"encoding/gob"
	"errors"
	"os"
	"runtime/metrics"
	"time"
)

// The exit codes of a worker that reaches a limit. A panic gives 2.
const (
	exitTooSlow  = 3
	exitTooLarge = 4
)

// Serve is the worker's side of Call. It returns when its parent is done or gone, even in the middle of a request.
func (t Task[Request, Result]) Serve() (exitCode int) {
	calls := make(chan call[Request])
	go receive(calls)
	replies := gob.NewEncoder(os.Stdout)
	for c := range calls {
		done := make(chan reply[Result], 1)
		go func() { done <- t.answer(c.Request) }()
		deadline := time.After(c.MaxTime)
		for isBusy := true; isBusy; {
			select {
			case answer := <-done:
				if replies.Encode(answer) != nil {
					return 1
				}
				isBusy = false
			case <-calls:
				return 1
			case <-deadline:
				return exitTooSlow
			// Only Linux stops a process at a limit by itself.
			case <-time.After(20 * time.Millisecond):
				if memoryInUse() > c.MaxMemory {
					return exitTooLarge
				}
			}
		}
	}
	return 0
}

func receive[Request any](calls chan<- call[Request]) {
	defer close(calls)
	for requests := gob.NewDecoder(os.Stdin); ; {
		var c call[Request]
		if requests.Decode(&c) != nil {
			return
		}
		calls <- c
	}
}

func (t Task[Request, Result]) answer(request Request) (answer reply[Result]) {
	var err error
	answer.Result, err = t.Run(request)
	if err != nil && !errors.As(err, &answer.InputError) {
		answer.OtherError = err.Error()
	}
	return answer
}

func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
