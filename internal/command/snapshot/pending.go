package snapshot

// pendingCount is that of Snapshot.GuardCount, which is replaced by ObjectCount.
type pendingCount = int
