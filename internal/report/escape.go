package report

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/preadmit/preadmit/internal/redact"
)

// Plain spells out whatever a terminal or a log reader would act on instead of showing it, line ends too.
// It masks the credentials of URLs, for the errors and notes that are part of no report.
func Plain(text string) string {
	var plain strings.Builder
	for _, r := range redact.URLs(text) {
		if unicode.IsGraphic(r) {
			plain.WriteRune(r)
		} else {
			plain.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	text = replaceCommandBrackets(plain.String(), `\[`)
	// GitHub runs an indented ::command:: too.
	if rest, found := strings.CutPrefix(strings.TrimLeftFunc(text, unicode.IsSpace), "::"); found && strings.Contains(rest, "::") {
		return strings.Replace(text, "::", `\::`, 1)
	}
	return text
}

// replaceCommandBrackets replaces the bracket of ##[, ##vso[ and the like, which CI runners obey anywhere in a line.
func replaceCommandBrackets(text, with string) string {
	if !strings.Contains(text, "##") {
		return text
	}
	var safe strings.Builder
	for piece := range strings.SplitAfterSeq(text, "[") {
		before, opens := strings.CutSuffix(piece, "[")
		if opens && strings.HasSuffix(strings.TrimRightFunc(before, unicode.IsLetter), "##") {
			piece = before + with
		}
		safe.WriteString(piece)
	}
	return safe.String()
}

// oneLine is Plain for a message of several lines, such as Helm's.
func oneLine(text string) string {
	return Plain(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' }), " "))
}

// Style says whether text is coloured.
type Style bool

type colour string

const (
	bold   colour = "1"
	faint  colour = "2"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
	cyan   colour = "36"
)

func (s Style) paint(c colour, text string) string {
	if !s {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}
