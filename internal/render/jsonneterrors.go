package render

import (
	"errors"
	"slices"
	"strings"

	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"

	"github.com/preadmit/preadmit/internal/manifest"
)

// explainJsonnet places an error at the innermost line that is in a file.
func explainJsonnet(file string, err error) error {
	position := manifest.Position{File: file}
	place := func(at ast.LocationRange) bool {
		if at.IsSet() && isRegular(at.FileName) {
			position = manifest.Position{File: at.FileName, Line: at.Begin.Line, Column: at.Begin.Column}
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
	return &manifest.InputError{Position: position, Reason: "jsonnet: " + jsonnetVocabulary().redact(message)}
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

var jsonnetVocabulary = newVocabulary("; run jsonnet to see it", []phrase{
	safe(`\S+sonnet:[\d:()-]+ `),
	safe(`(?:Unknown variable|Undefined external variable|Missing argument|Field does not exist): [\w.-]+$|function has no parameter \w+$`),
	safe(`Unexpected type \w+(?:, expected \w+)?$|Index -?\d+ out of bounds, not within \[0, \d+\)$|Expected token (?:\w+|"\W") but got (?:end of file|"\W")$`),
}, `max stack frames exceeded\.?|max manifest depth exceeded|Division by zero\.?|Object assertion failed\.?|Assertion failed\.?|Duplicate field(?: name)?|Field does not exist|`+
	`Expected token (?:\w+|"\W")|Expected a comma before next (?:field|array element|function argument)|Unexpected:? end of file|Unexpected|Did not expect|`+
	`Unterminated String|Could not lex the character|Text block not terminated|couldn't manifest function as JSON|is not a base \d+ integer|`+
	`failed to parse (?:JSON|YAML)|Not enough values to format|Too many values to format|Format required number|Overflow|Not a number`)
