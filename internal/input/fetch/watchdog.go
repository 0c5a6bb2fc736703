package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// maxStalls is how many stall timeouts a download may take in all, in case a server sends a trickle.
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

var errTooLarge = errors.New("the response is too large")

// watchedTransport gives each request a watchdog, and each response a size limit.
type watchedTransport struct {
	base    http.RoundTripper
	maxSize int64
	timeout time.Duration
}

func (t watchedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	watch := newWatchdog(request.Context(), t.timeout)
	response, err := t.base.RoundTrip(request.WithContext(watch.ctx))
	if err != nil {
		defer watch.stop()
		return nil, cmp.Or(context.Cause(watch.ctx), err)
	}
	response.Body = &watchedBody{response.Body, watch, t.maxSize}
	if response.StatusCode == http.StatusOK && response.ContentLength > t.maxSize {
		_ = response.Body.Close()
		return nil, errTooLarge
	}
	return response, nil
}

type watchedBody struct {
	io.ReadCloser
	watch *watchdog
	left  int64
}

func (b *watchedBody) Read(data []byte) (int, error) {
	n, err := b.ReadCloser.Read(data)
	b.watch.feed()
	b.left -= int64(n)
	if b.left < 0 {
		return 0, errTooLarge
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = cmp.Or(context.Cause(b.watch.ctx), err)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.watch.stop()
	return b.ReadCloser.Close()
}
