package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// grace is how long a command has, after a signal, to stop its children and remove its temporary files.
const grace = 3 * time.Second

// cancelOnSignal returns a context that a signal ends. A command that is stuck in a read or a write
// cannot notice that, so the process exits by itself once the grace is over.
func cancelOnSignal() (ctx context.Context, stop func()) {
	ctx, stopNotifying := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	callOffExit := context.AfterFunc(ctx, func() {
		time.Sleep(grace)
		os.Exit(exitCall)
	})
	return ctx, func() {
		callOffExit()
		stopNotifying()
	}
}
