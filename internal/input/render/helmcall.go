package render

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/preadmit/preadmit/internal/manifest"
)

// WrappedVariable is set for programs that preadmit starts. A "preadmit wrap" that stands in for
// one of them then leaves the output alone, so that only the final objects are normalized.
const WrappedVariable = "PREADMIT_WRAPPED"

// helmBaseMemory is several times what the largest public charts take.
const helmBaseMemory = 640 << 20

var errTooMuchOutput = errors.New("helm printed too much")

// helmCall is one run of the helm on PATH.
type helmCall struct {
	dir   string
	args  []string
	stdin string
	// env is added to the process's own environment.
	env   []string
	limit int64
	// isOneOfMany says that other renders fill the cores. Helm then takes a sixth less CPU on one, with fewer collections.
	isOneOfMany bool
	// files has the files that arguments name, by argument.
	files map[string]namedFile
}

// namedFile is a value file, or the file whose text becomes the value of a key.
type namedFile struct{ key, path string }

// helmFailure is Helm's own verdict, as opposed to a failure to run it.
type helmFailure struct {
	message string
}

func (f *helmFailure) Error() string { return f.message }

func (c helmCall) run(ctx context.Context) ([]byte, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(running, "helm", c.args...)
	stderr := tail{size: 64 << 10}
	cmd.Dir, cmd.Stdin, cmd.Stderr = c.dir, strings.NewReader(c.stdin), &stderr
	cmd.Env = append(append(cmd.Environ(), WrappedVariable+"=1"), c.env...)
	if c.isOneOfMany {
		// Of two values the later counts, so the user's own win.
		cmd.Env = append([]string{"GOMAXPROCS=1", "GOGC=400", "GOMEMLIMIT=256MiB"}, cmd.Env...)
	}
	cmd.WaitDelay = 2 * time.Second
	cancelWithChildren(cmd)
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		if ctx.Err() != nil {
			return nil, stopped(ctx)
		}
		return nil, fmt.Errorf("rendering a chart needs Helm 3 or 4: %w", err)
	}
	// Helm holds a whole render before it prints any, so a limit on its output alone would come too late.
	limitMemory(cmd.Process.Pid, helmBaseMemory+8*min(c.limit, 1<<50))
	// A process that left Helm's group could hold the pipe open.
	context.AfterFunc(running, func() { _ = stdout.Close() })
	output, readErr := manifest.Read("", stdout, c.limit)
	if readErr != nil {
		stop()
	}
	err = cmd.Wait()
	_, tooLarge := errors.AsType[*manifest.InputError](readErr)
	switch {
	case ctx.Err() != nil:
		return nil, stopped(ctx)
	case tooLarge, err != nil && ranOutOfMemory(stderr.kept):
		return nil, errTooMuchOutput
	case readErr != nil:
		return nil, fmt.Errorf("reading from helm: %w", readErr)
	case cmd.ProcessState.ExitCode() > 0:
		if message, found := unreachableRepository(output.Data); found && c.args[0] == "dependency" {
			return nil, &helmFailure{message}
		}
		return nil, &helmFailure{helmMessage(string(stderr.kept), cmd.ProcessState.String())}
	case err != nil:
		return nil, fmt.Errorf("helm: %w", err)
	}
	return output.Data, nil
}

func ranOutOfMemory(stderr []byte) bool {
	_, crash, _ := bytes.Cut(stderr, []byte("fatal error: "))
	cause, _, _ := bytes.Cut(crash, []byte("\n"))
	return bytes.Contains(cause, []byte("out of memory")) || bytes.Contains(cause, []byte("cannot allocate memory"))
}

// tail keeps the last bytes written to it.
type tail struct {
	size int
	kept []byte
}

func (t *tail) Write(data []byte) (int, error) {
	if t.kept = append(t.kept, data...); len(t.kept) > 2*t.size {
		t.kept = bytes.Clone(t.kept[len(t.kept)-t.size:])
	}
	return len(data), nil
}
