package render

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"runtime/metrics"
	"time"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Jsonnet cannot be interrupted, and one line of it can ask for all memory.
// So each file is evaluated by this very program, started under another name.

const (
	jsonnetGuardName = "preadmit-jsonnet"
	maxJsonnetTime   = time.Minute
	maxJsonnetMemory = 2 << 30
)

// jsonnetReply is what the guard prints.
type jsonnetReply struct {
	Output string
	Fault  *manifest.InputError
	// Failure is any other error.
	Failure string
}

func (j jsonnetJob) runBounded(ctx context.Context) (string, error) {
	self, err := os.Executable()
	if err != nil || !canGuard.Load() {
		return j.run()
	}
	request, err := json.Marshal(j)
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.Args[0], cmd.Stdin = jsonnetGuardName, bytes.NewReader(request)
	output, err := cmd.Output()
	var reply jsonnetReply
	switch {
	case ctx.Err() != nil:
		return "", stopped(ctx)
	case cmd.ProcessState == nil:
		return "", err
	case err != nil || json.Unmarshal(output, &reply) != nil:
		return "", inputError(j.File, "Jsonnet crashed, took more than %s or needed more than %d GiB", maxJsonnetTime, maxJsonnetMemory>>30)
	case reply.Fault != nil:
		return "", reply.Fault
	case reply.Failure != "":
		return "", errors.New(reply.Failure)
	}
	return reply.Output, nil
}

// guardJsonnet evaluates the job on standard input. It gives up by itself, in case its parent is gone.
func guardJsonnet() (exitCode int) {
	var job jsonnetJob
	if json.NewDecoder(os.Stdin).Decode(&job) != nil {
		return 1
	}
	done := make(chan jsonnetReply)
	go func() {
		var reply jsonnetReply
		var err error
		if reply.Output, err = job.run(); err != nil && !errors.As(err, &reply.Fault) {
			reply.Failure = err.Error()
		}
		done <- reply
	}()
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	for deadline := time.Now().Add(maxJsonnetTime); time.Now().Before(deadline); {
		select {
		case reply := <-done:
			if json.NewEncoder(os.Stdout).Encode(reply) != nil {
				return 1
			}
			return 0
		case <-time.After(10 * time.Millisecond):
			if metrics.Read(memory); memory[0].Value.Uint64() > maxJsonnetMemory {
				return 1
			}
		}
	}
	return 1
}
