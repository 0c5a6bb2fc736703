package argocd

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

var scaledReplicas = &rule.Rule{
	ID:      "argocd/scaled-replicas",
	Summary: "Warns of replicas on a workload that an autoscaler in the input scales.",
	Reason: "A HorizontalPodAutoscaler or KEDA ScaledObject changes replicas. The workload is then OutOfSync in every diff mode, and each " +
		"sync scales it back. replicas: 0, which turns a HorizontalPodAutoscaler off, is not reported, nor is a count that the autoscaler's " +
		"bounds fix.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "docs/user-guide/best_practices.md",
	WayOut: "Remove replicas at a quiet time (see argocd/remove-scaled-replicas), or list it under the Application's ignoreDifferences " +
		"with RespectIgnoreDifferences=true.",
	Phase: rule.Judge,
	Reads: []schema.GroupKind{inventory.Autoscaler, inventory.ScaledObject},
	Run: func(pass *rule.Pass) {
		if scaler := rivalForReplicas(pass); scaler != nil && !pass.Apply().Ignored.MayCover(manifest.Keys("spec", "replicas")) {
			const message = "%s scales this workload, so it goes OutOfSync and each sync resets the count"
			pass.Report(pass.Get("spec", "replicas"), rule.Warning(message, scaler.Ref()).With(finding.Drifts))
		}
	},
}

var removeScaledReplicas = &rule.Rule{
	ID:      "argocd/remove-scaled-replicas",
	Summary: "Removes replicas from a workload that an autoscaler in the input scales.",
	Reason: "This ends the fight that argocd/scaled-replicas warns of. The risk: the first sync after replicas is removed can reset a " +
		"running workload to one replica, until the autoscaler scales it up again.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "docs/user-guide/best_practices.md",
	WayOut:   "Sync at a quiet time, or first take replicas out of the live object's record with kubectl apply edit-last-applied.",
	OptIn:    true,
	Phase:    rule.Relate,
	Kinds:    inventory.WorkloadKinds,
	Reads:    []schema.GroupKind{inventory.Autoscaler, inventory.ScaledObject},
	Run: func(pass *rule.Pass) {
		if scaler := rivalForReplicas(pass); scaler != nil {
			const message = "removed replicas, which %s manages; the first sync without it can scale the workload to 1 for a moment"
			pass.Remove(pass.Get("spec", "replicas"), rule.Edit{Finding: rule.Warning(message, scaler.Ref())})
		}
	},
}

// scaleTarget names what an autoscaler scales. The group is anyGroup where the reference gives no apiVersion.
type scaleTarget struct {
	kind schema.GroupKind
	inventory.Key
}

const anyGroup = "*"

// rivalForReplicas returns the autoscaler that changes the replicas that the object states, or nil.
func rivalForReplicas(pass *rule.Pass) *manifest.Object {
	kind, key := pass.Object.Kind().GroupKind(), inventory.KeyOf(pass.Object)
	scalers := inventory.Memo(pass.Objects, key.Namespace, func() map[scaleTarget]*manifest.Object {
		return autoscalersIn(pass, key.Namespace)
	})
	scaler := cmp.Or(scalers[scaleTarget{kind, key}], scalers[scaleTarget{schema.GroupKind{Group: anyGroup, Kind: kind.Kind}, key}])
	if scaler == nil {
		return nil
	}
	replicas, stated := pass.Get("spec", "replicas").Int()
	isHPA := scaler.Kind().GroupKind() == inventory.Autoscaler
	least, most := scaler.Get("spec", "minReplicaCount").Value, scaler.Get("spec", "maxReplicaCount").Value
	if isHPA {
		least, most = scaler.Get("spec", "minReplicas").Value, scaler.Get("spec", "maxReplicas").Value
		if least == nil {
			least = int64(1)
		}
	}
	if !stated || (least == replicas && most == replicas) || (isHPA && replicas == 0 && least != int64(0)) {
		return nil
	}
	return scaler
}

func autoscalersIn(pass *rule.Pass, namespace string) map[scaleTarget]*manifest.Object {
	scalers := map[scaleTarget]*manifest.Object{}
	for _, kind := range []schema.GroupKind{inventory.Autoscaler, inventory.ScaledObject} {
		for _, scaler := range pass.Objects.In(kind, namespace) {
			if scaler.Annotation("autoscaling.keda.sh/paused") == "true" {
				continue
			}
			reference := scaler.Get("spec", "scaleTargetRef")
			target := schema.GroupKind{Group: anyGroup, Kind: reference.Get("kind").Text()}
			if kind == inventory.ScaledObject {
				target = schema.GroupKind{Group: inventory.Deployment.Group, Kind: cmp.Or(target.Kind, inventory.Deployment.Kind)}
			}
			if apiVersion := reference.Get("apiVersion").Text(); apiVersion != "" {
				target.Group = apiVersion[:max(strings.Index(apiVersion, "/"), 0)]
			}
			scalers[scaleTarget{target, inventory.Key{Namespace: scaler.LiveNamespace(), Name: reference.Get("name").Text()}}] = scaler
		}
	}
	return scalers
}
