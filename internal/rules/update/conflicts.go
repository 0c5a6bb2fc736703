package update

import (
	"fmt"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/request"
)

var immutableField = &rule.Rule{
	ID:      "update/immutable-field",
	Summary: "An update may not change an immutable field, or break a CRD's transition rule.",
	Reason: "The object would be admitted as new, but not over the one that the cluster holds, so this sync and every later one fails. " +
		"The object is merged as the apply would merge it, and then goes through the server's own update validation.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "staging/src/k8s.io/apiserver/pkg/registry/rest/update.go",
	WayOut:   keepOrRecreate,
	Phase:    rule.Judge,
	Facts:    finding.FollowsFromRandom,
	Run:      reportConflicts(apiserver.Changed, keepOrRecreate),
}

const keepOrRecreate = "Keep the old value, or delete the object so that it is created anew."

var mergedObject = &rule.Rule{
	ID:      "update/merged-object",
	Summary: "An object must still be valid once it is merged with the one that the cluster holds.",
	Reason: "An apply removes only what the same applier set before. A default or another writer's field stays, and may not go with the " +
		"new values: a Deployment that switches to Recreate keeps its defaulted rollingUpdate under server-side apply.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "staging/src/k8s.io/apiserver/pkg/endpoints/handlers/patch.go",
	WayOut:   clearLeftovers,
	Phase:    rule.Judge,
	Facts:    finding.FollowsFromRandom,
	Run:      reportConflicts(apiserver.Merged, clearLeftovers),
}

const clearLeftovers = "Remove what is left over from the live object by hand, sync once with Replace=true, or delete the object so that " +
	"it is created anew."

var storedVersion = &rule.Rule{
	ID:      "update/stored-version",
	Summary: "A CRD must keep every version in which its objects may be stored.",
	Reason: "The server lists each version that was ever the storage version in status.storedVersions, and refuses a CRD that lacks one " +
		"of them.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "staging/src/k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation/validation.go",
	WayOut:   migrateFirst,
	Phase:    rule.Judge,
	Facts:    finding.FollowsFromRandom,
	Run:      reportConflicts(apiserver.StillStored, migrateFirst),
}

const migrateFirst = "Keep the version, with storage: false, until every object is written anew and the version is taken out of " +
	"status.storedVersions."

func reportConflicts(cause apiserver.ConflictCause, wayOut string) func(*rule.Pass) {
	return func(pass *rule.Pass) {
		if request.IsUntouched(pass) || request.Update(pass) == nil || request.IsForcedAnew(pass) {
			return
		}
		for _, refusal := range request.Update(pass).Refusals {
			if refusal.Conflict == nil || refusal.Conflict.Cause != cause {
				continue
			}
			message := describe(refusal)
			if pass.Settings.Placeholders == config.On && manifest.MayBePlaceholder(refusal.Conflict.Old) {
				refusal.Doubtful = true
			}
			if old := pass.Old(); old.Doubt != "" {
				refusal.Doubtful = true
				message += ", " + old.Doubt
			} else if refusal.Doubtful && refusal.Doubt == "" && refusal.Only == deploy.UnknownStrategy {
				message += " (depending on what is not known of the cluster or the live object)"
			}
			refused := request.OfRefusal(refusal, message).WayOut("%s %s", wayOut, deploy.CostOfRecreating(pass.Object))
			pass.Report(pass.Object.At(refusal.Path), refused)
		}
	}
}

func describe(refusal apiserver.Refusal) string {
	switch conflict := refusal.Conflict; {
	case conflict.Cause == apiserver.Merged && conflict.Old != "":
		return fmt.Sprintf("once merged with the old object, changes from %s to %s: %s", conflict.Old, conflict.New, refusal.Message)
	case conflict.Cause == apiserver.Merged:
		return "once merged with the old object: " + refusal.Message
	case conflict.Old != "":
		return fmt.Sprintf("changes from %s to %s: %s", conflict.Old, conflict.New, refusal.Message)
	}
	return refusal.Message
}

var notJudged = &rule.Rule{
	ID:      "update/not-judged",
	Summary: "Say when an object that the cluster holds could only be judged as a create.",
	Reason: "An old object that is malformed or invalid as it is written does not show what the cluster stored, and one in another " +
		"version of a CRD with a conversion webhook cannot be converted offline. Silence would look like a pass.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "staging/src/k8s.io/apiextensions-apiserver/pkg/apiserver/conversion/webhook_converter.go",
	WayOut:   "Give cluster the live object in this version, from kubectl get -o yaml --show-managed-fields.",
	Phase:    rule.Judge,
	Facts:    finding.FollowsFromRandom,
	Run: func(pass *rule.Pass) {
		if request.IsUntouched(pass) {
			return
		}
		// An object that is refused as a create has its own findings.
		if v := request.Update(pass); v != nil && v.NotAnUpdate != nil && !v.IsRefused() && pass.Old().Doubt == "" {
			pass.Report(manifest.Field{}, rule.Warning("judged as a create, since %v", v.NotAnUpdate))
		}
	},
}
