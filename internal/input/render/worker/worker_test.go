package worker

import (
	"context"
	"errors"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/preadmit/preadmit/internal/manifest"
)

// plenty leaves room for the race detector's own memory.
const plenty = 1 << 46

var task = Task[string, string]{Name: "test-worker", Run: func(request string) (string, error) {
	switch request {
	case "crash":
		panic("crash")
	case "wait":
		time.Sleep(time.Hour)
	case "bad input":
		return "", &manifest.InputError{Reason: "bad"}
	case "other error":
		return "", errors.New("other")
	}
	return strconv.Itoa(os.Getpid()), nil
}}

func TestMain(m *testing.M) {
	if os.Args[0] == task.Name {
		os.Exit(task.Serve())
	}
	defer StopAll()
	m.Run()
}

func TestATaskRunsInAWorkerIfOneIsAvailable(t *testing.T) {
	for _, available := range []bool{false, true} {
		SetAvailable(available)
		pid, err := task.Call(t.Context(), "", plenty)
		if err != nil || (pid != strconv.Itoa(os.Getpid())) != available {
			t.Errorf("available: %t, but got the process %s and %v", available, pid, err)
		}
	}
}

func TestAWorkerServesUntilItIsStopped(t *testing.T) {
	SetAvailable(true)
	first, _ := task.Call(t.Context(), "", plenty)
	second, _ := task.Call(t.Context(), "", plenty)
	StopAll()
	third, _ := task.Call(t.Context(), "", plenty)
	if first != second || second == third || third == "" {
		t.Errorf("got the processes %s, %s and %s", first, second, third)
	}
}

func TestADeathFailsOneRequestAlone(t *testing.T) {
	SetAvailable(true)
	for want, c := range map[DiedError]call[string]{{}: {"crash", MaxTime, plenty}, {IsTooSlow: true}: {"wait", time.Millisecond, plenty}} {
		_, err := task.send(t.Context(), c)
		if died, ok := errors.AsType[*DiedError](err); !ok || *died != want {
			t.Errorf("%s gave %v", c.Request, err)
		}
		if _, err := task.Call(t.Context(), "", plenty); err != nil {
			t.Errorf("after %s: %v", c.Request, err)
		}
	}
}

func TestTheContextEndsAWorker(t *testing.T) {
	SetAvailable(true)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := task.Call(ctx, "wait", plenty); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestErrorsKeepTheirKind(t *testing.T) {
	SetAvailable(true)
	for request, want := range map[string]bool{"bad input": true, "other error": false} {
		_, err := task.Call(t.Context(), request, plenty)
		_, isInput := errors.AsType[*manifest.InputError](err)
		if err == nil || isInput != want {
			t.Errorf("%s gave %#v", request, err)
		}
	}
}
