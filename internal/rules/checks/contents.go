package checks

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

// ContentKinds are what [WarnOfMissingKey] reads.
var ContentKinds = append([]schema.GroupKind{inventory.Secret, inventory.ConfigMap}, inventory.SecretMakerKinds...)

// WarnOfMissingKey warns if the input tells all the keys of a Secret or ConfigMap, and this is not one of them.
func WarnOfMissingKey(pass *rule.Pass, holder inventory.Target, key manifest.Field, consequence string) {
	type contentsAt inventory.Target
	known := inventory.Memo(pass.Objects, contentsAt(holder), func() contents { return contentsOf(pass.Objects, holder) })
	if _, found := slices.BinarySearch(known.keys, key.Text()); found || known.source == nil || key.Text() == "" {
		return
	}
	lacks := "has no key"
	if known.source.Kind().GroupKind() != holder.Kind {
		lacks = "gives its Secret no key"
	}
	Report(pass, key, rule.Warning("%s %s %q, so %s%s", known.source.Ref(), lacks, key.Text(), consequence, suggest.Hint(key.Text(), known.keys[:min(len(known.keys), mostHints)])))
}

const mostHints = 200

// contents has no source if there may be other keys.
type contents struct {
	source *manifest.Object
	keys   []string
}

func contentsOf(objects inventory.Inventory, holder inventory.Target) contents {
	var all contents
	for _, o := range objects.Copies(holder.Kind, holder.Key) {
		if inventory.IsFilledInLater(o) || argosync.IsPartial(o) || !argosync.IsApplied(o) {
			return contents{}
		}
		all = contents{o, append(all.keys, inventory.KeysOf(o)...)}
	}
	if holder.Kind == inventory.Secret {
		for _, maker := range objects.SecretMakers()[holder.Key] {
			keys, isKnown := inventory.KeysMadeBy(maker)
			if !isKnown {
				return contents{}
			}
			all = contents{maker, append(all.keys, keys...)}
		}
	}
	if slices.ContainsFunc(all.keys, manifest.MayBePlaceholder) {
		return contents{}
	}
	// An invalid key is the server's to refuse, and may be a misplaced value that no hint must show.
	all.keys = slices.DeleteFunc(all.keys, func(key string) bool { return len(validation.IsConfigMapKey(key)) > 0 })
	slices.Sort(all.keys)
	return all
}
