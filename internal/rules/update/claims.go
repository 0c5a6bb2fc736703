package update

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/request"
)

var storageClass = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}

var claimExpansion = &rule.Rule{
	ID:      "update/claim-expansion",
	Summary: "A claim can grow only if its StorageClass allows volume expansion.",
	Reason: "The default admission plugin PersistentVolumeClaimResize refuses a larger request otherwise, and for a claim with no class, " +
		"which is an error with a snapshot as cluster. Nothing is said of a class that is neither in the input nor in cluster.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "plugin/pkg/admission/storage/persistentvolume/resize/admission.go",
	WayOut:   "Set allowVolumeExpansion: true in the StorageClass if its driver can do that, or copy the data to a new claim.",
	Phase:    rule.Judge,
	Facts:    finding.FollowsFromRandom,
	Kinds:    []schema.GroupKind{{Kind: "PersistentVolumeClaim"}},
	Reads:    []schema.GroupKind{storageClass},
	Run:      checkExpansion,
}

func checkExpansion(pass *rule.Pass) {
	if request.IsUntouched(pass) || !request.IsUpdate(pass) || request.Update(pass).IsRefused() {
		return
	}
	old, stored := manifest.Field{Value: request.Update(pass).Old}, manifest.Field{Value: request.Update(pass).Stored}
	size := []string{"spec", "resources", "requests", "storage"}
	before, beforeErr := resource.ParseQuantity(old.Get(size...).Text())
	after, afterErr := resource.ParseQuantity(stored.Get(size...).Text())
	if beforeErr != nil || afterErr != nil || after.Cmp(before) <= 0 {
		return
	}
	obstacle, doubt := obstacleToGrowth(pass, stored)
	if pass.Apply().KeptLive.IsOpen {
		doubt = rule.MayBeIgnored
	}
	switch message := fmt.Sprintf("grows from %s to %s, but %s", &before, &after, obstacle); {
	case obstacle == "":
	case doubt != "":
		pass.Report(pass.Get(size...), rule.Warning("%s (not certain, since %s)", message, doubt).With(finding.FailsSync))
	default:
		pass.Report(pass.Get(size...), rule.Error("%s", message).OfMerged().With(finding.FailsSync))
	}
}

// obstacleToGrowth returns two clauses, either of which may be "": why a claim cannot grow, and why that is not certain.
func obstacleToGrowth(pass *rule.Pass, claim manifest.Field) (obstacle, doubt string) {
	annotated, stated := claim.Get("metadata", "annotations", corev1.BetaStorageClassAnnotation), claim.Get("spec", "storageClassName")
	name := cmp.Or(annotated.Text(), stated.Text())
	if !annotated.IsSet() && !stated.IsSet() && !pass.Old().Object.Get("metadata", "uid").IsSet() {
		doubt = "the claim has whatever class was the default at its creation"
		if chain := request.Chain(pass); chain != nil {
			name = chain.DefaultStorageClass()
		}
		if name == "" && !pass.Cluster.Live.IsComplete(storageClass) {
			return "", ""
		}
	}
	if name == "" {
		if pass.Cluster.Snapshot.KubeVersion == "" {
			doubt = cmp.Or(doubt, "there is no snapshot, and a cluster may turn off the plugin that checks this")
		}
		return "a claim with no StorageClass cannot be expanded", doubt
	}
	if class := findClass(pass, name); class != nil && !class.Get("allowVolumeExpansion").IsTrue() {
		return "the StorageClass " + name + " does not allow volume expansion", doubt
	}
	return "", ""
}

// findClass prefers the input's class, which is applied before any claim.
func findClass(pass *rule.Pass, name string) *manifest.Object {
	if applied := pass.Objects.LookUpAnywhere(storageClass, name); applied != nil {
		return applied
	}
	live, err := pass.Cluster.Live.Find(state.Query{Kind: storageClass, Name: name, ClusterScoped: true})
	if err != nil {
		pass.Abort(err)
	}
	return live.Object
}
