package render

import (
	"regexp"
	"strings"
	"unicode"
)

const maxMessage = 1500

// quotations are the places where Helm, kustomize and their YAML libraries quote content, which may be a Secret's.
var quotations = []struct {
	pattern *regexp.Regexp
	keep    string
}{
	{regexp.MustCompile("(?s) with config: `.*`:"), ":"},
	{regexp.MustCompile("(?s)(!!\\w+) `.*?` (into|as) "), "$1 … $2 "},
	{regexp.MustCompile(`\[patch: \\*".*"\]`), "an inline patch"},
	{regexp.MustCompile(`(?s)(literal source)s? .*(, expected key=value)`), "a literal lacks its key$2"},
	{regexp.MustCompile(`(?s)literal sources \[.*\]: `), "literals: "},
	{regexp.MustCompile(`(?s)( in object| utf8 bytes|invalid map key|invalid document separator|can't iterate over|node contents|content summary|` +
		`out of bounds for value|is not a string|must specify a target for patch|: decoding|, (?:JsonOp|Patch)=|expected 1 resource)\b.*`), "$1 …"},
	{regexp.MustCompile(`(?s)(?:map\[[^\]\s]*:|map\[[^\]]*\]interface \{\}\{|\{\\*"|&?yaml\.Node\{).*`), "…"},
	{regexp.MustCompile(`line \[[\d ]*\]`), "a line"},
	{regexp.MustCompile(`(anchor) '.*' (referenced|value)`), "$1 … $2"},
	{regexp.MustCompile(`(?s)(failed parsing --set[\w-]* data: key) .*( has no value)`), "$1 …$2"},
	{regexp.MustCompile(`(at '[^']*':) '.*' (does not match|is not valid).*`), "$1 the value $2"},
	{regexp.MustCompile(`(?s)\\*"[^\n]*" (is not a valid key name).*`), "a line $1"},
	{regexp.MustCompile(`(://)[^/\s]*@`), "$1…@"},
}

// redact makes another program's message fit to print: short, on one line, and without content or control characters.
func redact(message string) string {
	runes := []rune(strings.Join(strings.Fields(withoutQuotations(message)), " "))
	if len(runes) > maxMessage {
		// The place comes first and the cause last.
		runes = append(append(runes[:maxMessage/2], '…'), runes[len(runes)-maxMessage/2+1:]...)
	}
	for i, r := range runes {
		if !unicode.IsPrint(r) {
			runes[i] = unicode.ReplacementChar
		}
	}
	return string(runes)
}

func withoutQuotations(message string) string {
	for _, quotation := range quotations {
		message = quotation.pattern.ReplaceAllString(message, quotation.keep)
	}
	return message
}

var (
	// A component's errors are quoted, so their line ends may be escaped.
	lineEnd = regexp.MustCompile(`\n|\\+n`)
	// proseGoesOn matches a line end that is followed by more of the message.
	proseGoesOn = regexp.MustCompile(`(unmarshal errors:|fatal: [^\n]*|failed to run '[^\n]*)(?:\n|\\+n)`)
)

// redactKustomize also drops every line but the first, since that is where kustomize prints objects and patches.
func redactKustomize(message string) string {
	message = proseGoesOn.ReplaceAllString(withoutQuotations(message), "$1 ")
	return redact(lineEnd.Split(message, 2)[0])
}
