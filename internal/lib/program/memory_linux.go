package program

import "golang.org/x/sys/unix"

// limitMemory bounds the heap of a process. Where the system refuses that, the process runs unbounded.
func limitMemory(pid int, bytes int64) {
	_ = unix.Prlimit(pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: uint64(bytes), Max: uint64(bytes)}, nil)
}
