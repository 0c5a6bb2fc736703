package update

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rule"
)

var storageClass = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}

var claimExpansion = &rule.Rule{
	ID:       "update/claim-expansion",
	Summary:  "A claim can grow only if its StorageClass allows volume expansion.",
	Reason:   "The default admission plugin PersistentVolumeClaimResize refuses a larger request otherwise. Nothing is said of a class that is neither in the input nor in cluster.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "plugin/pkg/admission/storage/persistentvolume/resize/admission.go",
	WayOut:   "Set allowVolumeExpansion: true in the StorageClass if its driver can do that, or copy the data to a new claim.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{{Kind: "PersistentVolumeClaim"}},
	Reads:    []schema.GroupKind{storageClass},
	Run:      checkExpansion,
}

func checkExpansion(pass *rule.Pass) {
	if pass.IsUntouched() || !pass.IsUpdate() || pass.Update().IsRefused() {
		return
	}
	old, stored := manifest.Field{Value: pass.Update().Old}, manifest.Field{Value: pass.Update().Stored}
	size := []string{"spec", "resources", "requests", "storage"}
	before, beforeErr := resource.ParseQuantity(old.Get(size...).Text())
	after, afterErr := resource.ParseQuantity(stored.Get(size...).Text())
	if beforeErr != nil || afterErr != nil || after.Cmp(before) <= 0 {
		return
	}
	name := cmp.Or(stored.Get("metadata", "annotations", corev1.BetaStorageClassAnnotation).Text(), stored.Get("spec", "storageClassName").Text())
	if class := findClass(pass, name); class != nil && !class.Get("allowVolumeExpansion").IsTrue() {
		pass.Report(pass.Get(size...), rule.Error("grows from %s to %s, but the StorageClass %s does not allow volume expansion", &before, &after, name).OfMerged())
	}
}

// findClass prefers the input's class, which is applied before any claim.
func findClass(pass *rule.Pass, name string) *manifest.Object {
	if applied := pass.Objects.LookUpAnywhere(storageClass, name); applied != nil {
		return applied
	}
	held, err := pass.Cluster.Held.Named(storageClass, name)
	if err != nil {
		pass.Abort(err)
	}
	if len(held) == 0 {
		return nil
	}
	return held[0]
}
