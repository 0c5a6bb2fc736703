package render

import (
	"context"
	"errors"
	"fmt"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

func stopped(ctx context.Context) error {
	return fmt.Errorf("rendering was stopped: %w", context.Cause(ctx))
}

func inputError(path, format string, args ...any) error {
	return &manifest.InputError{Position: finding.Position{File: path}, Reason: fmt.Sprintf(format, args...)}
}

// optionError is a fault of the options. It is the input's if they came from an Application.
type optionError struct {
	reason string
}

func (e *optionError) Error() string { return e.reason }

func badOption(format string, args ...any) error {
	return &optionError{fmt.Sprintf(format, args...)}
}

// blameInput makes a fault of the options one of the input at path.
func blameInput(path string, err error) error {
	if option, ok := errors.AsType[*optionError](err); ok {
		return inputError(path, "%s", option.reason)
	}
	return err
}
