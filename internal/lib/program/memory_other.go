//go:build !linux

package program

// limitMemory does nothing, since only Linux can limit another process.
func limitMemory(int, int64) {}
