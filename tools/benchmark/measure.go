//go:build tools && unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// trial is one program on one workload.
type trial struct {
	tool     string
	command  []string
	env      []string
	workload *workload
	dir      string
	// before, if set, runs ahead of each round and is not measured.
	before func() error

	cpu, wall []time.Duration
	peak      []int64
}

func (t *trial) run() error {
	if t.before != nil {
		if err := t.before(); err != nil {
			return err
		}
	}
	input, err := os.Open(t.workload.path)
	if err != nil {
		return err
	}
	defer input.Close()
	var stderr bytes.Buffer
	cmd := exec.Command(t.command[0], t.command[1:]...)
	// The reader makes standard input a pipe, as it is under kustomize and in a shell pipeline.
	cmd.Stdin = bufio.NewReaderSize(input, 1<<20)
	cmd.Stderr = &stderr
	cmd.Env = append(os.Environ(), t.env...)
	cmd.Dir = t.dir
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	peakOfTree := watchMemory(cmd.Process.Pid)
	err = cmd.Wait()
	together := peakOfTree()
	if err != nil {
		return fmt.Errorf("%s on %s: %w\n%.2000s", t.tool, t.workload.name, err, stderr.String())
	}
	t.wall = append(t.wall, time.Since(start))
	t.cpu = append(t.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	t.peak = append(t.peak, max(peak, together))
	return nil
}

// inTurns runs the trials round after round, so that a change in the machine's load hits all alike.
func inTurns(rounds int, trials ...*trial) error {
	for range rounds {
		for _, t := range trials {
			if err := t.run(); err != nil {
				return err
			}
		}
	}
	for _, t := range trials {
		name := t.workload.name
		if t.workload.size >= 1e5 {
			name += fmt.Sprintf(" (%.1f MB)", float64(t.workload.size)/1e6)
		}
		fmt.Printf("| %s | %s | %.3f | %.3f | %.0f |\n", name, t.tool, median(t.cpu)/1e9, median(t.wall)/1e9, median(t.peak)/1e6)
	}
	return nil
}

func median[T time.Duration | int64](values []T) float64 {
	return float64(slices.Sorted(slices.Values(values))[len(values)/2])
}
