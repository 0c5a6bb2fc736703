package worker

import (
	"errors"
	"os"
	"strconv"
	"testing"

	"github.com/preadmit/preadmit/internal/manifest"
)

var task = Task[string]{Name: "test-worker", Run: func(request string) (string, error) {
	switch request {
	case "crash":
		panic("crash")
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
	os.Exit(m.Run())
}

func TestATaskRunsInAWorkerIfOneIsAvailable(t *testing.T) {
	for _, available := range []bool{false, true} {
		SetAvailable(available)
		pid, err := task.Call(t.Context(), "")
		if err != nil || (pid != strconv.Itoa(os.Getpid())) != available {
			t.Errorf("available: %t, but got the process %s and %v", available, pid, err)
		}
	}
}

func TestErrorsKeepTheirKind(t *testing.T) {
	SetAvailable(true)
	if _, err := task.Call(t.Context(), "crash"); !errors.Is(err, ErrDied) {
		t.Errorf("a crash gave %v", err)
	}
	for request, want := range map[string]bool{"bad input": true, "other error": false} {
		_, err := task.Call(t.Context(), request)
		_, isInput := errors.AsType[*manifest.InputError](err)
		if err == nil || isInput != want {
			t.Errorf("%s gave %#v", request, err)
		}
	}
}
