package argocd

import (
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

var dataLoss = &rule.Rule{
	ID:      "argocd/data-loss",
	Summary: "In plan --base, warn where a change deletes data.",
	Reason: "An object that leaves an app is pruned, and an Application with Argo CD's finalizer takes all its objects with it. " +
		"For a claim, a volume, a Namespace or a CRD, a revert does not bring back what was in it.",
	Upstream: argoCDUpstream,
	Link:     argoCDSource + "docs/user-guide/app_deletion.md",
	WayOut:   "If the data is to stay, first merge a change that gives the object the sync options Prune=false,Delete=false.",
	Phase:    rule.Judge,
	Roles:    []deploy.Role{deploy.Removed},
	Run: func(pass *rule.Pass) {
		if pass.Object.Kind().GroupKind() == argoapi.ApplicationKind && applicationOf(pass.Object).Cascades() {
			pass.Report(manifest.Field{}, rule.Warning("%s, and its finalizer deletes all that it deployed", pass.App.Removal).WayOut(keepObjects))
		} else if lost := whatIsLost(pass); lost != "" {
			pass.Report(manifest.Field{}, rule.Warning("%s, and %s", pass.App.Removal, lost))
		}
	},
}

const keepObjects = "If its objects are to stay, first merge a change that removes the finalizer, or that sets " +
	"preserveResourcesOnDeletion in its ApplicationSet."

func whatIsLost(pass *rule.Pass) string {
	switch pass.Object.Kind().GroupKind().String() {
	case "PersistentVolumeClaim":
		return "its volume's data goes with it unless the reclaim policy is Retain"
	case "PersistentVolume":
		if pass.Get("spec", "persistentVolumeReclaimPolicy").Text() == "Delete" {
			return "its data goes with it"
		}
		return "its claim loses the data, which stays on the disk"
	case "Namespace":
		return "everything in it goes with it"
	case "CustomResourceDefinition.apiextensions.k8s.io":
		return "every object of its kind goes with it"
	case "StatefulSet.apps":
		policy := pass.Get("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted").Text()
		if policy == "Delete" && pass.Get("spec", "volumeClaimTemplates").Len() > 0 {
			return "its retention policy deletes its claims"
		}
	}
	return ""
}
