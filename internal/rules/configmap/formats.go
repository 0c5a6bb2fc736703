package configmap

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// formats parse a file by its extension. Each error is a *manifest.InputError.
var formats = map[string]func(text string) ([]manifest.LostKey, error){
	".json": parseJSON, ".yaml": parseYAML, ".yml": parseYAML, ".toml": parseTOML,
}

func faultAt(line int, format string, args ...any) error {
	return &manifest.InputError{Position: finding.Position{Line: line}, Reason: fmt.Sprintf(format, args...)}
}

func parseYAML(text string) ([]manifest.LostKey, error) {
	return manifest.LostKeys(manifest.Source{Data: []byte(text)})
}

func parseTOML(text string) ([]manifest.LostKey, error) {
	// The parser recurses without a limit, and its time grows faster than the number of keys.
	const longest, mostBrackets = 256 << 10, 2000
	if len(text) > longest || strings.Count(text, "[")+strings.Count(text, "{") > mostBrackets || hasLongKey().MatchString(text) {
		return nil, nil
	}
	var value map[string]any
	_, err := toml.Decode(text, &value)
	if fault, isFault := errors.AsType[toml.ParseError](err); isFault {
		return nil, faultAt(fault.Position.Line, "invalid TOML: %.160s", fault.Message)
	}
	return nil, nil
}

func parseJSON(text string) ([]manifest.LostKey, error) {
	// This is several times faster than encoding/json, and dashboards are large.
	if jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		return nil, nil
	}
	// A reader that takes comments takes a comma before a closing bracket too.
	if plain := blankOut(text, jsonComment()); plain != text {
		text = blankOut(plain, trailingComma())
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	for {
		err := decoder.Decode(new(json.RawMessage))
		syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
		switch {
		case errors.Is(err, io.EOF):
			return nil, nil
		case isSyntax:
			return nil, faultAt(1+strings.Count(text[:min(max(int(syntax.Offset)-1, 0), len(text))], "\n"), "invalid JSON: %s", syntax)
		case err != nil:
			return nil, faultAt(1+strings.Count(strings.TrimSpace(text), "\n"), "invalid JSON: the text ends before its last bracket is closed")
		}
	}
}

// blankOut turns the matches that are no JSON strings into spaces, but for their line ends and closing brackets.
func blankOut(text string, pattern *regexp.Regexp) string {
	return pattern.ReplaceAllStringFunc(text, func(match string) string {
		switch match[0] {
		case '"':
			return match
		case ',':
			return " " + match[1:]
		}
		return " " + strings.Repeat("\n", strings.Count(match, "\n"))
	})
}

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

const (
	jsonString = `"(?:[^"\\\n]|\\.)*"`
	// placeholder has the forms of Go, Jinja, ERB, envsubst, shells, Python and Argo CD's Vault plugin, and marks for sed.
	placeholder = `\{\{.*?\}\}|<%=.*?%>|\$\{(?:[^{}\n]|\{[^{}\n]*\})*\}|\$\([^)\n]*\)|\$[A-Za-z_]\w*|` +
		`<[\w:/#.|\- ]+>|%\(\w+\)s|%+\w+%+|@+[\w.]+@+|__\w+__|#\{\w+\}#?`
)

var (
	jsonComment   = lazyPattern(jsonString + `|//.*|(?m:^\s*#.*)|/\*(?s:.*?)\*/`)
	trailingComma = lazyPattern(jsonString + `|,\s*[]}]`)
	hasLongKey    = lazyPattern(`(?m)^([^.\n]*\.){100}`)

	placeholders = lazyPattern(placeholder)
	// A directive stands for whole lines, or chooses among them.
	directive       = lazyPattern(`(?m)^\s*(\{\{|\{[%#]|<%|%\{|(` + placeholder + `),?\s*$)`)
	inlineDirective = lazyPattern(`\{\{-?\s*(if|range|with|else|end)\b|\{%|<%`)
)

func hasDirectives(text string) bool { return directive().MatchString(text) }

// mayBeTemplate reports whether a fault may go away once something has filled in the file.
func mayBeTemplate(f file, fault *manifest.InputError) bool {
	if hasDirectives(f.text) {
		return true
	}
	lines := strings.Split(f.text, "\n")
	// YAML's parser may name the line before or after the fault.
	at := min(fault.Position.Line, len(lines))
	if inlineDirective().MatchString(strings.Join(lines[max(at-2, 0):min(at+1, len(lines))], "\n")) {
		return true
	}
	// Each gets a number of its own, so that two keys do not become one.
	count := 0
	filled := placeholders().ReplaceAllStringFunc(f.text, func(string) string {
		count++
		return fmt.Sprint(count)
	})
	_, err := formats[f.extension()](filled)
	return err == nil
}

// resemblesFormat is false for text that was never meant to parse, such as an encrypted file or a note that says what goes there.
func resemblesFormat(f file) bool {
	if !utf8.ValidString(f.text) || strings.ContainsRune(f.text, 0) {
		return false
	}
	switch f.extension() {
	case ".json":
		// JSON5 and its like do not quote their keys.
		start := strings.TrimSpace(blankOut(f.text, jsonComment()))
		rest := strings.TrimLeft(start, "[{ \t\r\n")
		return rest != start && strings.HasPrefix(rest, `"`)
	case ".toml":
		return strings.Contains(f.text, "=")
	}
	return strings.Contains(f.text, ":")
}
