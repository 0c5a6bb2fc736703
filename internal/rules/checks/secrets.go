package checks

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/lib/suggest"
	"github.com/preadmit/preadmit/internal/manifest"
)

// ReportMissingKeys reports each reference to a key that a Secret or ConfigMap of the input lacks.
// It is for operators that reject the referring object over that, so the finding is usually an error.
func ReportMissingKeys(pass *rule.Pass, references []inventory.KeyReference, consequence string) {
	for _, reference := range references {
		source := pass.Objects.LookUp(reference.Kind, pass.Object.LiveNamespace(), reference.Name)
		if source != nil && reference.Key != "" && !inventory.HasKey(source, reference.Key) {
			pass.Report(reference.At.Get("key"), MissingKeyFinding(source, "%s has no key %q%s", source.Ref(), reference.Key, consequence))
		}
	}
}

// MissingKeyFinding is an error about a key that a Secret or ConfigMap lacks, or a warning if the key may yet come.
func MissingKeyFinding(source *manifest.Object, format string, args ...any) rule.Finding {
	if inventory.IsFilledInLater(source) {
		return rule.Warning(format+", unless something in the cluster fills it in first", args...)
	}
	return rule.Error(format, args...)
}

// KeyKinds are what [WarnOfMissingKey] reads.
var KeyKinds = append([]schema.GroupKind{inventory.Secret, inventory.ConfigMap}, inventory.MakerKinds...)

// WarnOfMissingKey warns of a key that a Secret or ConfigMap lacks, if the input shows all its keys.
// Unlike [ReportMissingKeys], it also knows the keys that an ExternalSecret or SealedSecret writes.
func WarnOfMissingKey(pass *rule.Pass, target inventory.Target, key manifest.Field, consequence string) {
	const mostHints = 200
	list := inventory.Memo(pass.Objects, target, func() keyList { return allKeysOf(pass, target) })
	if _, found := slices.BinarySearch(list.keys, key.Text()); found || list.source == nil || key.Text() == "" {
		return
	}
	lacks := "has no key"
	if list.source.Kind().GroupKind() != target.Kind {
		lacks = "gives its Secret no key"
	}
	hint := suggest.Hint(key.Text(), list.keys[:min(len(list.keys), mostHints)])
	Report(pass, key, rule.Warning("%s %s %q, so %s%s", list.source.Ref(), lacks, key.Text(), consequence, hint))
}

// keyList is all the keys of a Secret or ConfigMap, sorted, and the object that states them. It is zero if there may be other keys.
type keyList struct {
	source *manifest.Object
	keys   []string
}

func allKeysOf(pass *rule.Pass, target inventory.Target) keyList {
	var all keyList
	for _, o := range pass.Objects.Copies(target.Kind, target.Key) {
		if schedule := pass.Schedule(o); !schedule.IsApplied || schedule.IsPartial || (inventory.IsFilledInLater(o) && !isEmptied(pass, o)) {
			return keyList{}
		}
		all = keyList{o, append(all.keys, inventory.KeysOf(o)...)}
	}
	for _, product := range pass.Objects.MakersOf(target) {
		keys, isComplete := product.Keys()
		if !isComplete {
			return keyList{}
		}
		all = keyList{product.Maker, append(all.keys, keys...)}
	}
	if slices.ContainsFunc(all.keys, manifest.MayBePlaceholder) {
		return keyList{}
	}
	// An invalid key may be a misplaced secret value, which a hint must not show.
	all.keys = slices.DeleteFunc(all.keys, func(key string) bool { return len(validation.IsConfigMapKey(key)) > 0 })
	slices.Sort(all.keys)
	return all
}

// isEmptied reports whether the change takes all keys from an object that stated its own.
func isEmptied(pass *rule.Pass, o *manifest.Object) bool {
	old := pass.Base.Previous(o)
	return old != nil && !inventory.IsFilledInLater(old) && len(inventory.KeysOf(o)) == 0 &&
		o.Get("metadata", "annotations").Len() <= old.Get("metadata", "annotations").Len() &&
		o.Get("metadata", "labels").Len() <= old.Get("metadata", "labels").Len()
}
