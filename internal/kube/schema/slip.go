package schema

import (
	"slices"
	"strings"
	"unicode"
)

// Likeness is how a name that a schema lacks relates to one that it has.
type Likeness uint8

const (
	// Unlike names have nothing to do with each other.
	Unlike Likeness = iota
	// Similar names are one letter apart in a way that real names are too, as cpu and gpu, or path and patch.
	Similar
	// Singular and Plural say which of the two the stated name is. APIs often have both, as targetRef and targetRefs.
	Singular
	Plural
	// Slip is a difference that nobody would choose for a new name.
	Slip
)

// realWords are one letter from another word that field names use, so they are no misspelling.
const realWords = " base batch bind block burst cache call case cast class clock clone close code cold core cost count data date dead " +
	"deny edit exit fail fast file fill filter find form from group hard hash head heap hold home host idle kind last " +
	"lease least limit line link lint list live load local lock long loop mail main mark mask match math mode model " +
	"mount move name next node none note page part pass patch path ping plan poll pong pool port post pull rack range " +
	"rank rate read ready real reset rest role root route router rule safe same scale scope score seed send server " +
	"service shard share side site size slot slow soft sort stage start state stats step stop store suite sync task team " +
	"test text tier time timer trace track type unit used user wait warm warn watch week word work zone "

// Compare says how a stated name relates to a known one. Only one edit counts, or another letter case or separator.
func Compare(stated, known string) Likeness {
	a, b := strings.ToLower(stated), strings.ToLower(known)
	switch {
	case len(a) != len(stated) || len(b) != len(known) || len(a) < 2 || len(b) < 2:
		return Unlike
	case a == b && !differInAcronyms(stated, known):
		return Slip
	// Projects do go from proxyURL to proxyUrl and from proxy_url to proxyUrl, and keep both for a while.
	case withoutSeparators(a) == withoutSeparators(b):
		return Similar
	}
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	a, b = a[at:], b[at:]
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	switch {
	// A digit tells versions and ordinals apart.
	case strings.ContainsFunc(a+b, func(r rune) bool { return r < 'a' || r > 'z' }):
		return Unlike
	case len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]:
		return slipUnlessWord(stated, at)
	case len(a) > 1 || len(b) > 1:
		return Unlike
	}
	return compareAtLetter(stated, known, at)
}

// differInAcronyms is for names that are the same but for letter case. It is true if each word starts the same.
func differInAcronyms(a, b string) bool {
	for i := range len(a) {
		continuesCapitals := i > 0 && (unicode.IsUpper(rune(a[i-1])) && unicode.IsUpper(rune(a[i])) ||
			unicode.IsUpper(rune(b[i-1])) && unicode.IsUpper(rune(b[i])))
		if a[i] != b[i] && !continuesCapitals {
			return false
		}
	}
	return true
}

// compareAtLetter is for names in which one letter is added, left out or replaced.
func compareAtLetter(stated, known string, at int) Likeness {
	longer := stated
	if len(known) > len(stated) {
		longer = known
	}
	start, end := wordAt(longer, at)
	isAdded, isLast := len(stated) != len(known), at == end-1
	const shortestWord = 4
	switch lower := strings.ToLower(longer); {
	case isAdded && strings.HasSuffix(lower[:at+1], "https"):
		return Unlike
	case isAdded && at > 0 && lower[at] == lower[at-1]:
		return slipUnlessWord(stated, at-1)
	case isAdded && isLast && lower[at] == 's' && longer == stated:
		return Plural
	case isAdded && isLast && lower[at] == 's':
		return Singular
	// Without its capital, a word runs into the one before it.
	case isAdded && longer == known && at == start && at > 0 && !isLast && unicode.IsLower(rune(stated[at])):
		return Slip
	// Acronyms, and one-letter prefixes as in async, vhost and rmem.
	case end-start < shortestWord, at == start && (end-start == shortestWord || (isAdded && longer == stated)):
		return Similar
	}
	return slipUnlessWord(stated, min(start, len(stated)-1))
}

func slipUnlessWord(stated string, at int) Likeness {
	start, end := wordAt(stated, at)
	word := strings.ToLower(stated[start:end])
	isReal := func(word string) bool { return strings.Contains(realWords, " "+word+" ") }
	if len(stated) < 3 || slices.ContainsFunc([]string{word, strings.TrimSuffix(word, "s")}, isReal) {
		return Similar
	}
	return Slip
}

// wordAt returns the bounds of the word around a letter, in a name of any style.
func wordAt(name string, at int) (start, end int) {
	continues := func(i int) bool {
		before, this := rune(name[i-1]), rune(name[i])
		return unicode.IsLetter(before) && unicode.IsLetter(this) && (unicode.IsUpper(before) || unicode.IsLower(this))
	}
	start, end = at, at+1
	for start > 0 && continues(start) {
		start--
	}
	for end < len(name) && continues(end) {
		end++
	}
	return start, end
}

func withoutSeparators(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '.' || r == ' ' {
			return -1
		}
		return r
	}, name)
}
