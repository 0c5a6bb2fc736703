package redact

import (
	"fmt"
	"strings"
)

// Masker masks the values of some [Secrets], and the credentials of URLs. It is safe for concurrent use.
type Masker struct {
	index func() *index
}

func (m *Masker) find(text string, least reach) []span {
	if text == "" {
		return nil
	}
	return append(credentials(text), m.index().find(text, least)...)
}

// Text masks a message.
func (m *Masker) Text(text string) string { return mask(text, m.find(text, asValue)) }

// Name masks a name, a key or a field's path. There it hides only the secrets that do not look like words.
func (m *Masker) Name(name string) string { return mask(name, m.find(name, inNames)) }

// Value returns a masked copy of a manifest's value.
func (m *Masker) Value(value any) any {
	switch v := value.(type) {
	case map[string]any:
		shown := make(map[string]any, len(v))
		for key, field := range v {
			if name, isText := field.(string); isText && nameKey().MatchString(key+":") {
				shown[key] = mask(name, m.find(name, inText))
			} else {
				shown[m.Name(key)] = m.Value(field)
			}
		}
		return shown
	case []any:
		shown := make([]any, len(v))
		for i, item := range v {
			shown[i] = m.Value(item)
		}
		return shown
	case string:
		return m.Text(v)
	case int64, float64:
		if text := fmt.Sprint(v); m.Text(text) != text {
			return Mask
		}
	}
	return value
}

// Diff masks the two sides of a diff, and marks the secrets that differ. Each side keeps its line count, and nil stays nil.
func (m *Masker) Diff(before, after []byte) (shownBefore, shownAfter []byte) {
	old, current := string(before), string(after)
	oldSpans := byLine(old, m.find(old, asValue))
	spans := byLine(current, m.find(current, asValue))
	if len(oldSpans) > 0 {
		before = []byte(mask(old, oldSpans))
	}
	if len(spans) == 0 {
		return before, after
	}
	had := map[string]bool{}
	for _, at := range oldSpans {
		had[secretAt(old, at)] = true
	}
	shown := replace(current, spans, func(at span) string {
		if old == "" || had[secretAt(current, at)] {
			return Mask
		}
		return ChangedMask
	})
	if shown == string(before) && current != old {
		// Secrets have only traded places.
		shown = replace(current, spans, func(span) string { return ChangedMask })
	}
	return before, []byte(shown)
}

// secretAt returns a secret with the key that its line opens with.
func secretAt(text string, at span) string {
	const longestLead = 200
	lead := text[max(at.start-longestLead, 0):at.start]
	lead = lead[strings.LastIndexByte(lead, '\n')+1:]
	key := ""
	if end := strings.IndexAny(lead, ":="); end >= 0 && len(lead) < longestLead {
		key = strings.TrimLeft(lead[:end], " -")
	}
	return key + ":" + flatText(text[at.start:at.end])
}

// Shorten cuts a text for a message that a [Masker] has yet to see. It ends at a word where it can, so that no secret is left in half.
func Shorten(text string, longest int) string {
	text = URLs(text)
	if len(text) <= longest {
		return text
	}
	if end := strings.LastIndexAny(text[:longest], dropped); end > longest/2 {
		longest = end + 1
	}
	return strings.ToValidUTF8(text[:longest], "") + "..."
}
