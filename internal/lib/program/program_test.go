//go:build unix

package program

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func shell(script string) Command {
	return Command{Name: "sh", Args: []string{"-c", script}}
}

func TestOutputUsesInputAndEnvironment(t *testing.T) {
	command := shell(`read line; echo "$line $WORD"`)
	command.Stdin = strings.NewReader("hello\n")
	command.Env = []string{"WORD=first", "WORD=last"}
	command.MaxOutput = int64(len("hello last\n"))
	if output, err := command.Output(t.Context()); err != nil || string(output) != "hello last\n" {
		t.Fatalf("got %q, %v", output, err)
	}
}

func TestFailureKeepsOutputAndTheEndOfStderr(t *testing.T) {
	output, err := shell(`echo partial; head -c 1000000 /dev/zero >&2; echo reason >&2; exit 3`).Output(t.Context())
	exit, ok := errors.AsType[*ExitError](err)
	if !ok || exit.ExitCode() != 3 || string(output) != "partial\n" {
		t.Fatalf("got %q, %v", output, err)
	}
	if !strings.HasSuffix(exit.Stderr, "reason\n") || len(exit.Stderr) > 2*tailSize {
		t.Errorf("kept %d bytes of standard error, or not the last", len(exit.Stderr))
	}
}

func TestErrors(t *testing.T) {
	endless := shell("yes")
	endless.MaxOutput = 1000
	crashing := shell("echo 'fatal error: runtime: out of memory' >&2; exit 2")
	crashing.MaxMemory = 1 << 30
	for want, command := range map[error]Command{
		ErrNotFound:      {Name: "preadmit-no-such-program"},
		ErrTooMuchOutput: endless,
		ErrOutOfMemory:   crashing,
	} {
		if _, err := command.Output(t.Context()); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestTheContextEndsTheProgram(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := shell("sleep 600").Output(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestFailedReadEndsChildrenToo(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	command := shell("sleep 600 & echo started; wait")
	command.Stderr = writer
	enough := errors.New("enough")
	err = command.Stream(t.Context(), func(stdout io.Reader) error {
		_, _ = bufio.NewReader(stdout).ReadString('\n')
		return enough
	})
	if !errors.Is(err, enough) {
		t.Errorf("got %v", err)
	}
	_ = writer.Close()
	_ = reader.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(reader); err != nil {
		t.Errorf("the child still holds the pipe: %v", err)
	}
}

func TestForegroundProgramChoosesItsExitCode(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	command := shell(`trap 'exit 7' TERM; echo ready; while :; do sleep 0.01; done`)
	command.Foreground = true
	command.OnOutput = cancel
	_, err := command.Output(ctx)
	if exit, ok := errors.AsType[*ExitError](err); !ok || exit.ExitCode() != 7 {
		t.Errorf("got %v", err)
	}
}

func TestOnOutputSeesStderr(t *testing.T) {
	var called atomic.Bool
	command := shell("echo progress >&2")
	command.OnOutput = func() { called.Store(true) }
	if err := command.Run(t.Context(), io.Discard); err != nil || !called.Load() {
		t.Errorf("called: %t, error: %v", called.Load(), err)
	}
}
