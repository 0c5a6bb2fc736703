package fetch

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"
)

// ErrOffline is wrapped by the error for something that is not cached while Options.Offline is set.
var ErrOffline = errors.New("--offline forbids downloading it")

// NotFoundError says that the source answered, and has no such revision, chart, version or file.
type NotFoundError struct{ Reason string }

func (e *NotFoundError) Error() string { return e.Reason }

// RefusedError is for a reference that may not be followed, or content that is unsafe, malformed or too large.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }

// UnreachableError is the environment's fault: the network, the server or the credentials.
// A Git repository that does not exist is one too, since servers say the same of a private one.
type UnreachableError struct {
	// URL has no credentials.
	URL string
	Err error
}

func (e *UnreachableError) Error() string { return "cannot reach " + e.URL + ": " + e.Err.Error() }
func (e *UnreachableError) Unwrap() error { return e.Err }

func notFound(format string, args ...any) error { return &NotFoundError{fmt.Sprintf(format, args...)} }
func refused(format string, args ...any) error  { return &RefusedError{fmt.Sprintf(format, args...)} }

func notCached(what string) error {
	return fmt.Errorf("%s is not in the cache, or is damaged there, and %w", what, ErrOffline)
}

func tooLarge(what string, limit int64) error {
	return refused("%s is larger than the limit of %s; --max-size raises it", what, resource.NewQuantity(limit, resource.BinarySI))
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
