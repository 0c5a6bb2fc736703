// Package memory paces the garbage collector for a short run whose heap is mostly its input.
// Only the program imports it, never the Go API. GOGC and GOMEMLIMIT, if set, are left alone.
package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

const (
	// headroom is how much garbage may pile up on a small heap. Start-up fits into it.
	headroom = 40 << 20
	// roomyHeap is the size up to which the heap may double between cycles, as it does by default.
	roomyHeap = 256 << 20
	// manyAppsRoom is added to roomyHeap, and a quarter of it to headroom, for a run that keeps all apps of a repository.
	manyAppsRoom = 512 << 20
	// leastPercent is the GOGC for a heap above roomyHeap, where doubling would cost a second copy of the input.
	leastPercent = 35
	// firstCycleAt is the heap size at which Go first collects when GOGC is 100.
	firstCycleAt = 4 << 20
)

// With its few imports, this package is initialized before the Kubernetes libraries allocate their tables.
func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(headroom * 100 / firstCycleAt)
		afterNextCycle(pace)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		if limit, limited := containerLimit(os.DirFS("/")); limited {
			// The rest is for the program's code, and for Helm.
			debug.SetMemoryLimit(limit / 4 * 3)
		}
	}
}

var extraRoom atomic.Int64

// ExpectManyApps trades memory for fewer collections.
func ExpectManyApps() { extraRoom.Store(manyAppsRoom) }

func afterNextCycle(run func()) {
	runtime.AddCleanup(new([64]byte), func(struct{}) { run() }, struct{}{})
}

// pace sets GOGC for the next cycle from the size of the live heap.
func pace() {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(int64(sample[0].Value.Uint64()), firstCycleAt)
	garbage := max(headroom+extraRoom.Load()/4, min(live, roomyHeap+extraRoom.Load()-live))
	debug.SetGCPercent(max(leastPercent, int(garbage*100/live)))
	afterNextCycle(pace)
}
