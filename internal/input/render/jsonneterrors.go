package render

import (
	"errors"
	"slices"
	"strings"

	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// explainJsonnet places an error at the innermost line that is in a file.
func explainJsonnet(file string, err error) error {
	position := finding.Position{File: file}
	place := func(at ast.LocationRange) bool {
		if at.IsSet() && isRegular(at.FileName) {
			position = finding.Position{File: at.FileName, Line: at.Begin.Line, Column: at.Begin.Column}
		}
		return position.Line > 0
	}
	message := err.Error()
	if static, ok := err.(interface{ Loc() ast.LocationRange }); ok { //nolint:errorlint // Jsonnet wraps none.
		at := static.Loc()
		place(at)
		message = strings.TrimPrefix(message, at.String()+" ")
	}
	if failure, ok := errors.AsType[jsonnet.RuntimeError](err); ok {
		message = failure.Msg
		for i, frame := range slices.Backward(failure.StackTrace) {
			if !place(frame.Loc) {
				continue
			}
			if i == len(failure.StackTrace)-1 && isOwnError(frame.Loc) && !strings.HasPrefix(message, "Unexpected type") {
				return &manifest.InputError{Position: position, Reason: "jsonnet: " + printable(message)}
			}
			break
		}
	}
	return &manifest.InputError{Position: position, Reason: "jsonnet: " + redact.Jsonnet(message)}
}

// isOwnError reports whether the code at a place is an "error" or "assert", whose text is the author's.
func isOwnError(at ast.LocationRange) bool {
	if at.File == nil || at.Begin.Line > len(at.File.Lines) {
		return false
	}
	line := at.File.Lines[at.Begin.Line-1]
	code := line[min(max(at.Begin.Column-1, 0), len(line)):]
	return strings.HasPrefix(code, "error ") || strings.HasPrefix(code, "assert ")
}
