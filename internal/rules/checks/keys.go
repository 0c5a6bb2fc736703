package checks

import (
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

// ReportMissingKeys reports each reference to a key that a Secret or ConfigMap of the input lacks.
func ReportMissingKeys(pass *rule.Pass, references []inventory.KeyReference, consequence string) {
	for _, reference := range references {
		holder := pass.Objects.LookUp(reference.Kind, pass.Object.LiveNamespace(), reference.Name)
		if holder != nil && reference.Key != "" && !inventory.HoldsKey(holder, reference.Key) {
			pass.Report(reference.At.Get("key"), MissingKeyFinding(holder, "%s has no key %q%s", holder.Ref(), reference.Key, consequence))
		}
	}
}

// MissingKeyFinding is an error about a key that a Secret or ConfigMap lacks, or a warning if the key may yet come.
func MissingKeyFinding(holder *manifest.Object, format string, args ...any) rule.Finding {
	if inventory.IsFilledInLater(holder) {
		return rule.Warning(format+", unless something in the cluster fills it in first", args...)
	}
	return rule.Error(format, args...)
}
