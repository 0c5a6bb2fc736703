package inventory

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/finding"
)

// SimilarlyNamed returns the names in the target's namespace that differ from the target's by a typo, a separator or kustomize's hash.
// They include those of the objects that controllers make.
func (x Inventory) SimilarlyNamed(t Target) []string {
	index := Memo(x, t.Kind, func() spellingIndex { return x.indexSpellings(t.Kind) })
	var found []string
	wanted := spellings(t.Name)
	for _, spelling := range wanted {
		for _, candidate := range index[Key{t.Namespace, spelling}] {
			if differByOneEdit(wanted[0], candidate.letters) && !areSiblings(t.Name, candidate.name) {
				found = append(found, candidate.name)
			}
		}
	}
	return found
}

// spellingIndex lists each name under its namespace and every one of its [spellings].
type spellingIndex map[Key][]spelledName

// spelledName has the first spelling of a name as its letters.
type spelledName struct{ name, letters string }

func (x Inventory) indexSpellings(kind schema.GroupKind) spellingIndex {
	index := spellingIndex{}
	for _, o := range x.OfKind(kind) {
		index.add(TargetOf(o).Key)
	}
	for _, product := range x.Products(kind) {
		index.add(product.Key)
	}
	return index
}

func (index spellingIndex) add(key Key) {
	for _, all := range [][]string{spellings(key.Name), withoutHash(key.Name)} {
		for _, spelling := range all {
			at := Key{key.Namespace, spelling}
			index[at] = append(index[at], spelledName{key.Name, all[0]})
		}
	}
}

// IsTypo reports whether two names differ, and only by a typo.
func IsTypo(a, b string) bool {
	own, others := spellings(a), spellings(b)
	sharesSpelling := slices.ContainsFunc(own, func(spelling string) bool { return slices.Contains(others, spelling) })
	return a != b && sharesSpelling && differByOneEdit(own[0], others[0])
}

// differByOneEdit reports whether at most one letter was added, dropped or changed, or two neighbours were swapped.
// Sharing a spelling is not enough: east and west both give "est".
func differByOneEdit(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) <= 1 || (len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0])
}

// areSiblings reports whether two names differ only in a letter from a to f at the end of a word, such as usera and userb.
func areSiblings(a, b string) bool {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			rest := a[i+1:]
			return rest == b[i+1:] && 'a' <= min(a[i], b[i]) && max(a[i], b[i]) <= 'f' && (rest == "" || isSeparator(rune(rest[0])))
		}
	}
	return false
}

func isSeparator(r rune) bool { return r == '-' || r == '.' || r == '_' }

// spellings returns the name without separators, followed by each form of that with one letter left out. Two names that differ by a
// typo share a spelling. Digits and short words are never shortened, since they tell related objects apart, as in db-ro and db-rw.
func spellings(name string) []string {
	const shortestWord = 4
	if len(name) > validation.DNS1123SubdomainMaxLength {
		return nil
	}
	words := strings.FieldsFunc(strings.ToLower(name), isSeparator)
	letters := strings.Join(words, "")
	found := []string{letters}
	start := 0
	for _, word := range words {
		for i := start; i < start+len(word) && len(word) >= shortestWord; i++ {
			if 'a' <= letters[i] && letters[i] <= 'z' {
				found = append(found, letters[:i]+letters[i+1:])
			}
		}
		start += len(word)
	}
	return slices.Compact(found)
}

// withoutHash returns the first spelling of a name without the hash that a kustomize generator appended, if it has one.
func withoutHash(name string) []string {
	stem, hasHash := finding.CutHash(name)
	if !hasHash {
		return nil
	}
	all := spellings(stem)
	return all[:min(len(all), 1)]
}
