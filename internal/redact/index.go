package redact

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// flat is a text without what YAML, JSON and Go's quoting add or change: white space, quotes and escapes.
// A value has one flat form, however it is indented, folded or quoted.
type flat struct {
	text string
	// origins has the place of each of its bytes in the original.
	origins []span
}

func flatten(text string) flat {
	letters := make([]byte, 0, len(text))
	origins := make([]span, 0, len(text))
	for i := 0; i < len(text); {
		kept, size := unescape(text[i:])
		letters = append(letters, kept...)
		for range len(kept) {
			origins = append(origins, span{i, i + size})
		}
		i += size
	}
	return flat{string(letters), origins}
}

// flatText is [flatten] without the origins, which are many times larger than a value.
func flatText(text string) string {
	if strings.Contains(text, `\`) {
		return flatten(text).text
	}
	return withoutDropped.Replace(text)
}

var withoutDropped = strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "", `"`, "", "'", "")

// unescape returns what is kept of a text's first character or escape, and the size of that.
func unescape(text string) (kept string, size int) {
	rest := strings.TrimLeft(text, `\`)
	slashes := len(text) - len(rest)
	switch {
	case slashes == 0 && strings.IndexByte(dropped, text[0]) >= 0:
		return "", 1
	case slashes == 0:
		return text[:1], 1
	case rest != "" && strings.IndexByte("nrt", rest[0]) >= 0:
		return "", slashes + 1
	case len(rest) >= len("u0000") && rest[0] == 'u':
		if code, err := strconv.ParseUint(rest[1:5], 16, 16); err == nil {
			return strings.Trim(string(rune(code)), dropped), slashes + len("u0000")
		}
	}
	return "", slashes
}

// dropped has the characters that a flat text leaves out.
const dropped = " \t\r\n\"'"

// index finds any of many values in a text, in time that hardly grows with their number.
type index struct {
	reaches map[string]reach
	sorted  []string
}

func newIndex(reaches map[string]reach) *index {
	delete(reaches, "")
	return &index{reaches, slices.Sorted(maps.Keys(reaches))}
}

// find returns the places of the values that reach at least as far as least.
func (x *index) find(text string, least reach) (found []span) {
	if len(x.sorted) == 0 {
		return nil
	}
	f := flatten(text)
	for i := 0; i < len(f.text); {
		start := f.origins[i].start
		if text[start] == '(' && startsWithMask(text[start:]) {
			i += strings.IndexByte(f.text[i:], ')') + 1
			continue
		}
		place := func(size int) span { return span{start, f.origins[i+size-1].end} }
		size := x.longest(f.text[i:], func(value string) bool {
			r := x.reaches[value]
			return r >= least && (r > asValue || standsAsValue(text, place(len(value))))
		})
		if size > 0 {
			found = append(found, place(size))
		}
		// The next value may overlap the end of this one.
		i += max(size-longestOverlap, 1)
	}
	return found
}

const longestOverlap = 64

// longest returns the size of the longest accepted value that text starts with, or that is cut short in it, or 0.
func (x *index) longest(text string, accepts func(value string) bool) int {
	at, _ := slices.BinarySearch(x.sorted, text)
	for _, near := range x.sorted[max(at-1, 0):min(at+1, len(x.sorted))] {
		if size := commonLength(text, near); size < len(near) && isCutAt(text, size) && x.reaches[near] == inNames {
			return size
		}
	}
	for text != "" {
		at, isValue := slices.BinarySearch(x.sorted, text)
		switch {
		case isValue && accepts(text):
			return len(text)
		case at == 0:
			return 0
		}
		// Any value that text starts with is also the start of the one before it in the order.
		text = text[:commonLength(text, x.sorted[at-1])]
	}
	return 0
}

// isCutAt reports whether a message has shortened what it quotes: to an ellipsis, or as with %.40q.
func isCutAt(text string, size int) bool {
	const shortestBeforeEllipsis, shortest = 4, 38
	hasEllipsis := strings.HasPrefix(text[size:], "...") || strings.HasPrefix(text[size:], "…")
	return size >= shortest || (size >= shortestBeforeEllipsis && hasEllipsis)
}

func commonLength(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

var (
	// valueStart is what may stand before a value: a key, a quote, a list's dash or comma, or a flag.
	valueStart = lazyRegexp(`(?:[:=]\s*|["'` + "`" + `]|[\[,]\s*|^\s*|\s-[\w-]*\s+|^-[\w-]*\s+|(?:^|\s)-[ap])$`)
	valueEnd   = lazyRegexp(`^(?:$|[\s"'` + "`" + `\\,;&@)\]}])`)
	// nameKey is before the name of something, and keyEnd after a key that opens its line or follows another entry.
	nameKey  = lazyRegexp(`(?:\b(?:name|namespace|kind|apiVersion|key)|[a-z]Name)"?: *["']?$`)
	keyStart = lazyRegexp(`(?:^|[{,-])\s*["']?$`)
	keyEnd   = lazyRegexp(`^["']?\s*[:=]`)
)

// standsAsValue reports whether a place in YAML, a command line or a message holds a value by itself, and not a name or a key.
func standsAsValue(text string, at span) bool {
	const context = 100
	before := text[max(at.start-context, 0):at.start]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after := text[at.end:min(at.end+context, len(text))]
	if keyEnd().MatchString(after) && keyStart().MatchString(before) {
		return false
	}
	return valueEnd().MatchString(after) && valueStart().MatchString(before) && !nameKey().MatchString(before)
}
