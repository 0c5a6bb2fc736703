package inventory

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/finding"
)

// SimilarlyNamed returns the names in the target's namespace that differ from the target's by a typo, a separator or kustomize's hash.
// They include those of the objects that controllers make.
func (x Inventory) SimilarlyNamed(t Target) []string {
	index := Memo(x, Target{t.Kind, Key{Namespace: t.Namespace}}, func() spellingIndex { return x.indexSpellings(t) })
	var found []string
	wanted := spellings(t.Name)
	for _, spelling := range wanted {
		for _, candidate := range index[spelling] {
			if differByOneEdit(wanted[0], candidate.letters) && !areSiblings(t.Name, candidate.name) {
				found = append(found, candidate.name)
			}
		}
	}
	return found
}

// spellingIndex lists each name under every one of its [spellings].
type spellingIndex map[string][]spelledName

// spelledName has the first spelling of a name as its letters.
type spelledName struct{ name, letters string }

// indexSpellings covers the target's kind and namespace.
func (x Inventory) indexSpellings(t Target) spellingIndex {
	index, namespace := spellingIndex{}, t.Namespace
	if t.IsClusterScoped() {
		namespace = EveryNamespace
	}
	for _, o := range x.In(t.Kind, namespace) {
		index.add(o.Name())
	}
	for _, product := range x.productsIn(t.Kind, t.Namespace) {
		index.add(product.Name)
	}
	return index
}

func (index spellingIndex) add(name string) {
	for _, all := range [][]string{spellings(name), withoutHash(name)} {
		for _, spelling := range all {
			index[spelling] = append(index[spelling], spelledName{name, all[0]})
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
