// Package program runs other programs, with limits on their memory and output.
//
// By default a program gets a session of its own. It then has no terminal to prompt on, and when the
// context ends it is killed together with its children. Windows has no sessions, so there only the program is killed.
package program

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"
	"syscall"
	"time"
)

// grace is how long a program has to end once it is told to, and how long its children may keep its pipes open.
const grace = 1500 * time.Millisecond

// Command says what to run. A limit of zero is no limit.
//
// Its methods return a *StartError, an *ExitError, ErrTooMuchOutput, ErrOutOfMemory or the cause of the context's end.
type Command struct {
	// Name is a path, or a name to look up on PATH.
	Name string
	Args []string
	// Alias, if set, is the name that the program sees as its own.
	Alias string
	Dir   string
	// Env is the complete environment, in which the last value of a name counts. Nil means this process's environment.
	Env   []string
	Stdin io.Reader
	// Stderr gets the standard error. If it is nil, the end of that text is kept for the ExitError.
	Stderr io.Writer
	// OnOutput is called whenever the program writes something that this package reads, possibly from two goroutines at once.
	OnOutput func()

	// MaxOutput bounds, in bytes, what Output returns.
	MaxOutput int64
	// MaxMemory bounds the program's heap, in bytes. Only Linux can enforce it.
	MaxMemory int64

	// NoNetwork keeps the program from opening any socket. Only Linux can enforce it.
	NoNetwork bool
	// Foreground keeps the program in this process's group, so that it shares the terminal and its signals.
	// When the context ends it gets SIGTERM, and the error tells how it exited.
	Foreground bool
}

// Output runs the program and returns its standard output, even if the program fails.
func (c Command) Output(ctx context.Context) ([]byte, error) {
	var output []byte
	err := c.Stream(ctx, func(stdout io.Reader) (err error) {
		if c.MaxOutput == 0 {
			output, err = io.ReadAll(stdout)
			return err
		}
		output, err = io.ReadAll(io.LimitReader(stdout, c.MaxOutput))
		if extra, _ := io.CopyN(io.Discard, stdout, 1); extra > 0 {
			return ErrTooMuchOutput
		}
		return err
	})
	return output, err
}

// Run runs the program with its standard output going to stdout.
func (c Command) Run(ctx context.Context, stdout io.Writer) error {
	p := c.prepare(ctx)
	defer p.cancel(nil)
	p.cmd.Stdout = stdout
	if err := p.start(); err != nil {
		return err
	}
	return p.wait()
}

// Stream runs the program while read consumes its standard output.
// If read fails, the program is stopped and the error is read's.
func (c Command) Stream(ctx context.Context, read func(stdout io.Reader) error) error {
	p := c.prepare(ctx)
	defer p.cancel(nil)
	stdout, err := p.cmd.StdoutPipe()
	if err != nil {
		return &StartError{err}
	}
	if err := p.start(); err != nil {
		return err
	}
	// A child that outlives the program could keep the pipe open for ever.
	keepOpen := context.AfterFunc(p.ctx, func() { time.AfterFunc(grace, func() { _ = stdout.Close() }) })
	defer keepOpen()
	if err := read(io.TeeReader(stdout, notifier(c.OnOutput))); err != nil {
		p.cancel(err)
		_ = p.wait()
		return context.Cause(p.ctx)
	}
	return p.wait()
}

// Find returns a *StartError if the program is not on PATH.
func Find(name string) error {
	if _, err := exec.LookPath(name); err != nil {
		return &StartError{err}
	}
	return nil
}

// process is one run of a Command.
type process struct {
	Command
	cmd    *exec.Cmd
	ctx    context.Context
	cancel context.CancelCauseFunc
	stderr tail
}

func (c Command) prepare(ctx context.Context) *process {
	p := &process{Command: c}
	p.ctx, p.cancel = context.WithCancelCause(ctx)
	cmd := exec.CommandContext(p.ctx, c.Name, c.Args...)
	cmd.Dir = c.Dir
	cmd.Env = c.Env
	cmd.Stdin = c.Stdin
	cmd.Stderr = c.Stderr
	cmd.WaitDelay = grace
	if c.Alias != "" {
		cmd.Args[0] = c.Alias
	}
	if c.Stderr == nil {
		cmd.Stderr = io.MultiWriter(&p.stderr, notifier(c.OnOutput))
	}
	if c.Foreground {
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	} else {
		detach(cmd)
	}
	p.cmd = cmd
	return p
}

func (p *process) start() error {
	start := (*exec.Cmd).Start
	if p.NoNetwork {
		start = startOffline
	}
	if err := start(p.cmd); err != nil {
		if p.ctx.Err() != nil {
			return context.Cause(p.ctx)
		}
		return &StartError{err}
	}
	if p.MaxMemory > 0 {
		limitMemory(p.cmd.Process.Pid, p.MaxMemory)
	}
	return nil
}

func (p *process) wait() error {
	err := p.cmd.Wait()
	exit, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case failed && p.Foreground:
		return &ExitError{exit, string(p.stderr)}
	case p.ctx.Err() != nil:
		return context.Cause(p.ctx)
	case failed && p.MaxMemory > 0 && ranOutOfMemory(p.stderr):
		return ErrOutOfMemory
	case failed:
		return &ExitError{exit, string(p.stderr)}
	case errors.Is(err, exec.ErrWaitDelay):
		// The program succeeded, and left a child such as an ssh master that holds its standard error open.
		return nil
	}
	return err
}

// ranOutOfMemory recognizes the crash message of a Go program.
func ranOutOfMemory(stderr []byte) bool {
	_, crash, _ := bytes.Cut(stderr, []byte("fatal error: "))
	cause, _, _ := bytes.Cut(crash, []byte("\n"))
	return bytes.Contains(cause, []byte("out of memory")) || bytes.Contains(cause, []byte("cannot allocate memory"))
}

// tail keeps at least the last tailSize bytes written to it.
type tail []byte

const tailSize = 64 << 10

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	if len(*t) > 2*tailSize {
		*t = bytes.Clone((*t)[len(*t)-tailSize:])
	}
	return len(data), nil
}

// notifier is a writer that calls itself, unless it is nil, and discards the data.
type notifier func()

func (notify notifier) Write(data []byte) (int, error) {
	if notify != nil {
		notify()
	}
	return len(data), nil
}
