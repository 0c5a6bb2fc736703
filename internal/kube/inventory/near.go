package inventory

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// NearlyNamed returns the objects in a target's namespace whose names differ from its name by one slip.
// For a Secret they include what makes one.
func (x Inventory) NearlyNamed(t Target) []*manifest.Object {
	return x.nearlyNamed(t, isClusterWide(t.Kind))
}

// NearlyNamedInCluster is [Inventory.NearlyNamed] for a kind that has no namespace.
func (x Inventory) NearlyNamedInCluster(kind schema.GroupKind, name string) []*manifest.Object {
	return x.nearlyNamed(Target{kind, Key{Name: name}}, true)
}

func (x Inventory) nearlyNamed(t Target, isClusterScoped bool) []*manifest.Object {
	type spellingsOf schema.GroupKind
	type named struct {
		object *manifest.Object
		// letters is the first of the spellings of its name.
		name, letters string
	}
	index := Memo(x, spellingsOf(t.Kind), func() map[Key][]named {
		index := map[Key][]named{}
		add := func(o *manifest.Object, key Key) {
			if isClusterScoped {
				key.Namespace = ""
			}
			for _, all := range [][]string{spellings(key.Name), withoutHash(key.Name)} {
				for _, spelling := range all {
					index[Key{key.Namespace, spelling}] = append(index[Key{key.Namespace, spelling}], named{o, key.Name, all[0]})
				}
			}
		}
		for _, o := range x.OfKind(t.Kind) {
			add(o, KeyOf(o))
		}
		if t.Kind == Secret {
			for _, kind := range SecretMakerKinds {
				for _, maker := range x.OfKind(kind) {
					add(maker, SecretMadeBy(maker))
				}
			}
		}
		return index
	})
	var found []*manifest.Object
	wanted := spellings(t.Name)
	for _, spelling := range wanted {
		for _, candidate := range index[Key{t.Namespace, spelling}] {
			if isWithinOneSlip(wanted[0], candidate.letters) && !areLettered(t.Name, candidate.name) {
				found = append(found, candidate.object)
			}
		}
	}
	return found
}

// IsNear reports whether two different names are one slip apart.
func IsNear(a, b string) bool {
	own, others := spellings(a), spellings(b)
	return a != b && slices.ContainsFunc(own, func(spelling string) bool { return slices.Contains(others, spelling) }) && isWithinOneSlip(own[0], others[0])
}

// isWithinOneSlip rules out names that share a spelling by dropping letters in different places, as east and west do.
func isWithinOneSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) <= 1 || (len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0])
}

// areLettered reports whether two names differ only in an early letter of the alphabet that ends a word, as siblings do: usera, userb.
func areLettered(a, b string) bool {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			rest := a[i+1:]
			return rest == b[i+1:] && 'a' <= min(a[i], b[i]) && max(a[i], b[i]) <= 'f' && (rest == "" || isSeparator(rune(rest[0])))
		}
	}
	return false
}

func isSeparator(r rune) bool { return r == '-' || r == '.' || r == '_' }

// spellings returns a name without its separators, and that with each letter left out in turn. Two names share
// one if a letter was added, dropped, changed or swapped. Digits and short words stay, since they tell siblings apart: db-ro, db-rw.
func spellings(name string) []string {
	const shortestWord = 4
	if len(name) > validation.DNS1123SubdomainMaxLength {
		return nil
	}
	words := strings.FieldsFunc(strings.ToLower(name), isSeparator)
	whole := strings.Join(words, "")
	found, start := []string{whole}, 0
	for _, word := range words {
		for i := start; i < start+len(word) && len(word) >= shortestWord; i++ {
			if 'a' <= whole[i] && whole[i] <= 'z' {
				found = append(found, whole[:i]+whole[i+1:])
			}
		}
		start += len(word)
	}
	return slices.Compact(found)
}

// withoutHash spells a name as it was before one of kustomize's generators added its suffix.
func withoutHash(name string) []string {
	stem, hasHash := finding.CutHash(name)
	if !hasHash {
		return nil
	}
	all := spellings(stem)
	return all[:min(len(all), 1)]
}
