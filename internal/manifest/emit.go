package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// emitter writes new values so that YAML 1.1 and 1.2 read them alike. The libraries' encoders
// fold lines, change some block scalars and cannot write into the middle of a line.
type emitter struct {
	lineEnd string
	isJSON  bool
	// showsLines writes a text of several lines as such. That is for people: it may not read back as it was.
	showsLines bool
}

// inline writes a value on one line.
func (e emitter) inline(value any) string {
	var parts []string
	switch v := value.(type) {
	case nil:
		return "null"
	case string:
		if e.isJSON || !isPlainSafe(v) {
			return doubleQuoted(v)
		}
		return v
	case float64:
		text := strconv.FormatFloat(v, 'g', -1, 64)
		if !strings.Contains(text, ".") {
			text = strings.Replace(text, "e", ".0e", 1)
		}
		return text
	case []any:
		for _, item := range v {
			parts = append(parts, e.inline(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, e.inlineEntry(key, v[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value)
}

func (e emitter) inlineEntry(key string, value any) string {
	return e.key(key, " ") + " " + e.inline(value)
}

// key writes a key and its colon. YAML takes a long key only in its explicit form.
func (e emitter) key(key, beforeColon string) string {
	const longestImplicit = 1000
	text := e.inline(key)
	if len(text) > longestImplicit && !e.isJSON {
		return "? " + text + beforeColon + ":"
	}
	return text + ":"
}

// inlineLike is inline, with a string in the quotes of the scalar that it replaces.
func (e emitter) inlineLike(value any, old *node) string {
	text, isText := value.(string)
	switch {
	case isText && old.style&yaml.DoubleQuotedStyle != 0:
		return doubleQuoted(text)
	case isText && old.style&yaml.SingleQuotedStyle != 0 && !strings.ContainsFunc(text, needsEscape):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return e.inline(value)
}

// block writes a map or list as lines at an indentation.
func (e emitter) block(value any, indent int) string {
	var lines strings.Builder
	e.writeBlock(&lines, value, indent, strings.Repeat(" ", indent))
	return lines.String()
}

// writeBlock opens its first line with lead, which is how an item shares the line of its dash.
func (e emitter) writeBlock(lines *strings.Builder, value any, indent int, lead string) {
	margin := strings.Repeat(" ", indent)
	list, _ := value.([]any)
	for _, item := range list {
		if spansLines(item) {
			e.writeBlock(lines, item, indent+2, lead+"- ")
		} else {
			lines.WriteString(lead + "- " + e.scalar(item, margin) + e.lineEnd)
		}
		lead = margin
	}
	fields, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		lines.WriteString(lead + e.key(key, e.lineEnd+margin))
		if field := fields[key]; spansLines(field) {
			lines.WriteString(e.lineEnd)
			below := indentBelow(field, indent)
			e.writeBlock(lines, field, below, strings.Repeat(" ", below))
		} else {
			lines.WriteString(" " + e.scalar(field, margin) + e.lineEnd)
		}
		lead = margin
	}
}

func (e emitter) scalar(value any, margin string) string {
	text, _ := value.(string)
	if !e.showsLines || !strings.Contains(text, "\n") {
		return e.inline(value)
	}
	header := "|-"
	if body, endsLine := strings.CutSuffix(text, "\n"); endsLine {
		header, text = "|", body
	}
	return header + strings.ReplaceAll("\n"+text, "\n", e.lineEnd+margin+"  ")
}

// indentBelow puts a list's dashes under its key, as kubectl does.
func indentBelow(value any, keyIndent int) int {
	if _, isList := value.([]any); isList {
		return keyIndent
	}
	return keyIndent + 2
}

func spansLines(value any) bool { return Field{Value: value}.Len() > 0 }

func isPlainSafe(text string) bool {
	if text == "" || strings.IndexByte("-.=+", text[0]) >= 0 {
		return false
	}
	for _, b := range []byte(text) {
		if !isWordByte(b) && strings.IndexByte("-.=+", b) < 0 {
			return false
		}
	}
	// YAML 1.2 parsers also read dates and 0o17.
	if text[0] <= '9' && text[0] >= '0' && strings.ContainsAny(text, "-o") {
		return false
	}
	return !mayBeTyped(text) || plainValue(text) == any(text)
}

func needsEscape(r rune) bool {
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || r == '\uFEFF' || r == '\uFFFE' || r == '\uFFFF'
}

// doubleQuoted uses only the escapes that JSON and YAML share.
func doubleQuoted(text string) string {
	var quoted strings.Builder
	quoted.WriteByte('"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			quoted.WriteByte('\\')
			quoted.WriteRune(r)
		case r == '\n':
			quoted.WriteString(`\n`)
		case needsEscape(r):
			fmt.Fprintf(&quoted, `\u%04x`, r)
		default:
			quoted.WriteRune(r)
		}
	}
	quoted.WriteByte('"')
	return quoted.String()
}

// Inline spells a value on one line, for messages.
func Inline(value any) string { return emitter{isJSON: true}.inline(value) }

// YAML spells a map or list as a block, with keys in order.
func YAML(value any) []byte { return []byte(emitter{lineEnd: "\n"}.block(value, 0)) }
