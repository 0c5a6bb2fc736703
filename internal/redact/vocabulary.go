package redact

import (
	"regexp"
	"strings"
	"sync"
)

// Helm, kustomize and their libraries quote values in errors, and any value may be a Secret's.
// So a message is read from the left for as long as it consists of listed phrases. Of the
// rest, only fixed wording is kept.

// Parts of the phrases' patterns.
const (
	doubleQuoted = `"(?:[^"\\]|\\.)*"`
	singleQuoted = `'(?:[^'\\\n]|\\.)*'`
	goType       = `(?:interface \{\}|[\w.*\[\]])+`
	plainName    = `[\w./-]+`
)

// phrase is a part of a message that is listed as safe to print.
type phrase struct {
	pattern string
	// keep is what is printed, as for regexp.Expand.
	keep string
	// valueFollows ends the reading, since a value could pass for the next phrase.
	valueFollows bool
}

// safe is a phrase that is printed as it is.
func safe(pattern string) phrase { return phrase{pattern: pattern, keep: "$0"} }

// vocabulary is what may be printed of one program's messages.
type vocabulary struct {
	phrases  []phrase
	patterns []*regexp.Regexp
	wording  *regexp.Regexp
	// wayOut tells how to see what was hidden.
	wayOut string
}

// newVocabulary compiles on first use, since most runs have no error to print.
func newVocabulary(wayOut string, phrases []phrase, wording ...string) func() *vocabulary {
	return sync.OnceValue(func() *vocabulary {
		v := &vocabulary{phrases: phrases, wayOut: wayOut, wording: regexp.MustCompile(strings.Join(wording, "|"))}
		v.wording.Longest()
		for _, p := range phrases {
			v.patterns = append(v.patterns, regexp.MustCompile(`^(?:`+p.pattern+`)`))
		}
		return v
	})
}

// redact returns the safe part of a message, and says so if that is not all.
func (v *vocabulary) redact(message string) string {
	phrases, rest := v.readPhrases(strings.TrimSpace(message))
	wording, hidden := v.keepWording(rest)
	text := Line(phrases + wording)
	if hidden {
		text += " (the rest is hidden, as it may quote values" + v.wayOut + ")"
	}
	return text
}

func (v *vocabulary) readPhrases(message string) (phrases, rest string) {
	var kept []byte
	for reading := true; reading && message != ""; {
		reading = false
		for i, pattern := range v.patterns {
			if match := pattern.FindStringSubmatchIndex(message); match != nil && match[1] > 0 {
				kept = pattern.ExpandString(kept, v.phrases[i].keep, message, match)
				message = message[match[1]:]
				reading = !v.phrases[i].valueFollows
				break
			}
		}
	}
	return string(kept), message
}

// keepWording replaces all but the fixed wording with "…".
func (v *vocabulary) keepWording(message string) (text string, hidden bool) {
	var kept strings.Builder
	end := 0
	for _, match := range append(v.wording.FindAllStringIndex(message, 12), []int{len(message), len(message)}) {
		gap := message[end:match[0]]
		if strings.Trim(gap, ": \t\n") != "" {
			gap = " … "
			hidden = true
		}
		kept.WriteString(gap + message[match[0]:match[1]])
		end = match[1]
	}
	return kept.String(), hidden
}

// parserWording is that of the YAML and JSON libraries. The only names in it are those of Go types and fields.
const parserWording = `error converting YAML to JSON|error unmarshaling JSON|while decoding JSON|cannot unmarshal yaml document|` +
	`(?:^| )(?:yaml|json):|Invalid JSON Patch|line \d+:|unmarshal errors|MalformedYAMLError|unexpected EOF|unexpected end of JSON input|` +
	`invalid character|cannot unmarshal (?:string|number|bool|array|object|!!(?:str|int|float|bool|seq|map))|` +
	`into Go (?:value|struct field [\w.]+) of type ` + goType + `|cannot decode !!(?:str|int|float|bool)|` +
	`mapping (?:values|keys) are not allowed in this context|block sequence entries are not allowed in this context|` +
	`did not find expected (?:key|node content|'-' indicator|',' or '[\]}]'|<document start>|alphabetic or numeric character|` +
	`comment or line break|hexdecimal number|whitespace or line break)|could not find expected ':'|` +
	`found character that cannot start any token|found unexpected (?:end of stream|document indicator|':')|found unknown escape character|` +
	`found a tab character (?:that violates indentation|where an indentation space is expected)|control characters are not allowed|` +
	`invalid (?:leading|trailing) UTF-8 octet|unknown anchor|invalid map key|mapping key|already defined at line \d+|already set in map|` +
	`document contains excessive aliasing|invalid document separator|unsupported (?:type|map key)`

// systemWording is that of the file system, the network and git.
const systemWording = `no such file or directory|permission denied|is a directory|not a directory|too many links|` +
	`too many levels of symbolic links|file name too long|connection refused|connection reset|no such host|network is unreachable|` +
	`i/o timeout|deadline exceeded|server misbehaving|certificate signed by unknown authority|failed to verify certificate|` +
	`server gave HTTP response to HTTPS client|40[0-9] (?:Unauthorized|Forbidden|Not Found)|status code \d{3}|unauthorized|not found|` +
	`Could not resolve host|Failed to connect|Authentication failed|Permission denied|could not read Username|couldn't find remote ref|` +
	`does not appear to be a git repository`

var parserVocabulary = newVocabulary("", []phrase{
	safe(`invalid Kustomization: |error unmarshaling JSON: |while decoding JSON: |json: unknown field "[\w.-]+"|kustomization.yaml is empty`),
}, parserWording)

// Parser returns what is safe of an error from reading YAML or JSON.
func Parser(err error) string { return parserVocabulary().redact(err.Error()) }
