package fetch

import (
	"context"
	"fmt"
	"time"
)

// maxStalls bounds a whole download in stall timeouts, against a server that trickles.
const maxStalls = 30

// watchdog cancels its context when it has not been fed for a while.
type watchdog struct {
	ctx             context.Context
	cancel          context.CancelCauseFunc
	timeout         time.Duration
	stall, deadline *time.Timer
}

func newWatchdog(ctx context.Context, timeout time.Duration) *watchdog {
	w := &watchdog{timeout: timeout}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.stall = time.AfterFunc(timeout, func() { w.cancel(fmt.Errorf("nothing arrived for %s", timeout)) })
	w.deadline = time.AfterFunc(maxStalls*timeout, func() { w.cancel(fmt.Errorf("the download took more than %s", maxStalls*timeout)) })
	return w
}

func (w *watchdog) feed() { w.stall.Reset(w.timeout) }

func (w *watchdog) stop() {
	w.stall.Stop()
	w.deadline.Stop()
	w.cancel(nil)
}
