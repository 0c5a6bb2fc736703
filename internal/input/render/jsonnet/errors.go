package jsonnet

import (
	"errors"
	"slices"
	"strings"

	gojsonnet "github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// explain places an error at the innermost line that is in a file, and redacts it unless the author wrote its text.
func explain(file string, err error) error {
	message := err.Error()
	var at ast.LocationRange
	isAuthored := false
	if static, ok := err.(interface{ Loc() ast.LocationRange }); ok { //nolint:errorlint // Jsonnet wraps none.
		at = static.Loc()
		message = strings.TrimPrefix(message, at.String()+" ")
	}
	if failure, ok := errors.AsType[gojsonnet.RuntimeError](err); ok {
		message = failure.Msg
		for i, frame := range slices.Backward(failure.StackTrace) {
			if isInFile(frame.Loc) {
				at = frame.Loc
				isAuthored = i == len(failure.StackTrace)-1 && isErrorStatement(at) && !strings.HasPrefix(message, "Unexpected type")
				break
			}
		}
	}
	position := finding.Position{File: file}
	if isInFile(at) {
		position = finding.Position{File: at.FileName, Line: at.Begin.Line, Column: at.Begin.Column}
	}
	if isAuthored {
		return &manifest.InputError{Position: position, Reason: "jsonnet: " + redact.Line(message)}
	}
	return &manifest.InputError{Position: position, Reason: "jsonnet: " + redact.Jsonnet(message)}
}

func isInFile(at ast.LocationRange) bool { return at.IsSet() && paths.IsFile(at.FileName) }

// isErrorStatement reports whether the code at a place is an "error" or "assert".
func isErrorStatement(at ast.LocationRange) bool {
	if at.File == nil || at.Begin.Line > len(at.File.Lines) {
		return false
	}
	line := at.File.Lines[at.Begin.Line-1]
	code := line[min(max(at.Begin.Column-1, 0), len(line)):]
	return strings.HasPrefix(code, "error ") || strings.HasPrefix(code, "assert ")
}
