package program

import (
	"errors"
	"os/exec"
)

var (
	// ErrNotFound is inside the StartError of a program that is not on PATH.
	ErrNotFound = exec.ErrNotFound
	// ErrTooMuchOutput means that a program was stopped for passing MaxOutput.
	ErrTooMuchOutput = errors.New("too much output")
	// ErrOutOfMemory means that a program written in Go crashed at MaxMemory.
	ErrOutOfMemory = errors.New("out of memory")
)

// StartError means that a program did not run at all.
type StartError struct{ Err error }

func (e *StartError) Error() string { return e.Err.Error() }
func (e *StartError) Unwrap() error { return e.Err }

// ExitError means that a program exited with a code other than 0, or was ended by a signal.
type ExitError struct {
	*exec.ExitError
	// Stderr is the end of the program's standard error, unless the Command sent that elsewhere.
	Stderr string
}

func (e *ExitError) Unwrap() error { return e.ExitError }
