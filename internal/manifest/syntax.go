package manifest

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// syntaxFault gives a decoding error its line in the source. It rewords every message of the
// parser that quotes the text, since that may be a Secret's value.
func (f *fragment) syntaxFault(err error) error {
	line, reason := explainSyntax(err, f.text)
	if line == 0 {
		line = firstContentLine(f.text)
	}
	return f.faultAt(min(line, countLines(bytes.TrimRight(f.text, "\r\n"))+1), reason)
}

func (f *fragment) faultAt(line int, reason string) error {
	position := f.position(nil)
	position.Line += line - 1
	return &InputError{position, reason}
}

func explainSyntax(err error, text []byte) (line int, reason string) {
	message, fromParser := strings.CutPrefix(err.Error(), "yaml: ")
	_, anchor, _ := strings.Cut(message, "'")
	anchor, _, _ = strings.Cut(anchor, "'")
	switch {
	case errors.Is(err, errNotFinite):
		return lineOfMatch(text, `(?i)[-+\s\[,]\.(inf|nan)\b`), message
	case strings.HasPrefix(message, "json: "):
		return 0, "invalid JSON: a number is out of range"
	case !fromParser:
		return 0, message
	case strings.HasPrefix(message, "unknown anchor"):
		return lineOfMatch(text, `\*`+regexp.QuoteMeta(anchor)), "invalid YAML: an alias has no anchor; quote a value that starts with *"
	case strings.HasPrefix(message, "anchor '"):
		return lineOfMatch(text, `\*`+regexp.QuoteMeta(anchor)), "invalid YAML: an alias cycle: an anchor contains itself"
	case strings.HasPrefix(message, "invalid map key"):
		return lineOfMatch(text, `\{\{`), "invalid YAML: " + errKey.Error()
	case strings.Contains(message, "cannot decode"), strings.HasPrefix(message, "unmarshal errors"):
		return lineOfMatch(text, `!!`), "invalid YAML: a value does not fit its !!tag"
	case strings.Contains(message, "excessive aliasing"):
		return 0, errExpansion.Error()
	case strings.Contains(message, "exceeded max depth"):
		return 0, errTooDeep.Error()
	case strings.Contains(message, "control characters"):
		offset := bytes.IndexFunc(text, func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n\u0085", r) })
		return 1 + countLines(text[:max(offset, 0)]), "invalid YAML: " + message
	}
	return explainNumbered(message)
}

func explainNumbered(message string) (line int, reason string) {
	line = 1
	if rest, numbered := strings.CutPrefix(message, "line "); numbered {
		number, problem, _ := strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
		message = problem
		if countsFromZero(problem) {
			line++
		}
	}
	if strings.Contains(message, "expected <document start>") {
		message = errTrailing.Error()
	}
	return line, "invalid YAML: " + message
}

// countsFromZero picks the problems of the parser proper, whose lines, unlike the scanner's, start at 0.
func countsFromZero(problem string) bool {
	expected, found := strings.CutPrefix(problem, "did not find expected ")
	return found && (expected == "key" || expected == "node content" || expected == "'-' indicator" ||
		strings.HasPrefix(expected, "','") || strings.HasPrefix(expected, "<"))
}

func lineOfMatch(text []byte, pattern string) int {
	if match := regexp.MustCompile(pattern).FindIndex(text); match != nil {
		return 1 + countLines(text[:match[1]])
	}
	return 0
}

func firstContentLine(text []byte) int {
	number := 1
	for line := range bytes.Lines(text) {
		if !isBlank(line) {
			break
		}
		number++
	}
	return number
}
