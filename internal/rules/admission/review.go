package admission

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/cluster"
	"github.com/preadmit/preadmit/internal/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rule"
	"github.com/preadmit/preadmit/internal/server"
	"github.com/preadmit/preadmit/internal/server/admission"
)

// chainKey is all that differs between the chains of apps that are judged together.
type chainKey struct {
	held        *cluster.Held
	podSecurity string
}

// chainOf returns nil if nothing guards the cluster.
func chainOf(pass *rule.Pass) *admission.Chain {
	return inventory.Memo(pass.Objects, chainKey{pass.Cluster.Held, pass.Settings.PodSecurity}, func() *admission.Chain {
		chain, err := admission.New(admission.Guards{
			Cluster: pass.Cluster, PodSecurity: pass.Settings.PodSecurity,
			// The parameters of a policy may be of any kind.
			Applied: func(kind schema.GroupKind) []*manifest.Object {
				applied := slices.DeleteFunc(slices.Clone(pass.Objects.Only(kind, nil).OfKind(kind)), isNeverApplied)
				if kind == inventory.Namespace {
					return append(managedNamespaces(pass), applied...)
				}
				return applied
			},
		})
		if err != nil {
			pass.Abort(err)
		}
		if err != nil || chain.IsEmpty() {
			return nil
		}
		return chain
	})
}

// findingsOf takes the object through the chain once, for all the rules.
func findingsOf(pass *rule.Pass) []admission.Finding {
	chain := chainOf(pass)
	if chain == nil {
		return nil
	}
	return inventory.Memo(pass.Objects, pass.Object, func() []admission.Finding {
		request := outline(pass.Object, pass.Kind(), pass.Scope)
		if unserved := pass.Kind().Unserved; !chain.MayGuard(request) || (unserved != nil && !unserved.Doubtful) {
			return nil
		}
		// What validation refuses never gets as far as most guards.
		switch {
		case pass.IsUpdate() && (pass.Update().IsRefused() || pass.Update().Stored == nil):
			return nil
		case pass.IsUpdate():
			request.Object, request.Old = pass.Update().Stored, pass.Update().Old
			request.OldIsWritten = !pass.Old().Object.Get("metadata", "uid").IsSet()
		case slices.ContainsFunc(pass.Verdict().Refusals, isRefusedEveryWay):
			return nil
		default:
			request.Object = pass.Object.Value()
		}
		return chain.Review(request)
	})
}

func isRefusedEveryWay(refusal server.Refusal) bool {
	return !refusal.Doubtful && refusal.Unless&server.ClientSide == 0
}

// outline is a request with no content yet, for which the object need not be read again.
func outline(o *manifest.Object, known *server.Kind, scope *rule.Scope) admission.Request {
	request := admission.Request{Kind: o.Kind(), Known: known, Namespace: o.LiveNamespace(), Destination: scope.Settings.Namespace}
	switch kind := o.Kind().Kind; {
	case !inventory.IsWorkload(o) || kind == "Pod":
	case kind == "CronJob":
		request.Template = manifest.Keys("spec", "jobTemplate", "spec", "template")
	default:
		request.Template = manifest.Keys("spec", "template")
	}
	return request
}

// at is enough of a field to report on, and spares reading the object.
func at(path manifest.Path) manifest.Field { return manifest.Field{Path: path} }
