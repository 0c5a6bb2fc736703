//go:build tools && unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// watchMemory samples what a process and its descendants hold together, until peak is called. It sees nothing outside Linux.
func watchMemory(pid int) (peak func() int64) {
	stop, highest := make(chan struct{}), make(chan int64)
	go func() {
		var most int64
		for {
			select {
			case <-stop:
				highest <- most
				return
			case <-time.After(100 * time.Millisecond):
				most = max(most, memoryOfTree(strconv.Itoa(pid)))
			}
		}
	}()
	return func() int64 {
		close(stop)
		return <-highest
	}
}

// memoryOfTree adds up proportional set sizes, so that the program's code counts once. A process that has ended counts as 0.
func memoryOfTree(pid string) int64 {
	var kilobytes int64
	rollup, _ := os.ReadFile(filepath.Join("/proc", pid, "smaps_rollup"))
	_, fromSize, _ := strings.Cut(string(rollup), "Pss:")
	_, _ = fmt.Sscan(fromSize, &kilobytes)
	total := kilobytes * 1024
	threads, _ := filepath.Glob(filepath.Join("/proc", pid, "task", "*", "children"))
	for _, path := range threads {
		children, _ := os.ReadFile(path)
		for child := range strings.FieldsSeq(string(children)) {
			total += memoryOfTree(child)
		}
	}
	return total
}
