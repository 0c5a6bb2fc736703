package request

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/admission"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/kube/kyverno"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
)

// chainKey is all that differs between the chains of apps that are judged together.
type chainKey struct {
	live        state.Store
	podSecurity string
}

// Chain returns the cluster's admission, or nil if it has nothing to check.
func Chain(pass *rule.Pass) *admission.Chain {
	return inventory.Memo(pass.Objects, chainKey{pass.Cluster.Live, pass.Settings.PodSecurity}, func() *admission.Chain {
		config := admission.Config{
			Cluster: pass.Cluster, PodSecurity: pass.Settings.PodSecurity, AppliedKinds: pass.Objects.KindsOf,
			Applied: func(kind schema.GroupKind) []*manifest.Object { return applied(pass, kind) },
		}
		if !pass.App.GatesSync {
			config.Kyverno = kyverno.FindProgram
		}
		chain, err := admission.New(config)
		if err != nil {
			pass.Abort(err)
		}
		if err != nil || chain.IsEmpty() {
			return nil
		}
		if chain.NeedsPreparing() {
			chain.Prepare(pass.Context, foresee(pass, chain))
		}
		return chain
	})
}

// applied returns the objects of a kind that the apps bring. Any kind may be asked for, as a policy's parameter.
func applied(pass *rule.Pass, kind schema.GroupKind) (objects []*manifest.Object) {
	for _, o := range pass.Objects.Only(kind, nil).OfKind(kind) {
		if pass.Schedule(o).IsApplied {
			objects = append(objects, o)
		}
	}
	return objects
}

// Outline is a request with no content yet, for which the object need not be read again.
func Outline(scope *rule.Scope, o *manifest.Object, kind *apiserver.Kind) admission.Request {
	request := admission.Request{
		Kind: o.Kind(), Type: kind, MayDefault: scope.Cluster.MayDefault, Namespace: o.LiveNamespace(), Destination: scope.Settings.Namespace,
	}
	switch name := o.Kind().Kind; {
	case !inventory.IsWorkload(o) || name == "Pod":
	case name == "CronJob":
		request.Template = manifest.Keys("spec", "jobTemplate", "spec", "template")
	default:
		request.Template = manifest.Keys("spec", "template")
	}
	return request
}

// Admission is the outline of the pass's own object, with how the deployer sends it.
func Admission(pass *rule.Pass) admission.Request {
	request := Outline(pass.Scope, pass.Object, pass.Kind())
	apply, old := pass.Apply(), pass.Old().Object
	request.Strategy, request.Marks = apply.Strategy, apply.Marks
	request.OldHasLastApplied = old != nil && old.Annotation(corev1.LastAppliedConfigAnnotation) != ""
	return request
}

// AsNew is the request that creates the pass's own object.
func AsNew(pass *rule.Pass) admission.Request {
	request := Admission(pass)
	request.Object = pass.Object.Value()
	return request
}

// AsUpdate is the request that admission gets once the object is merged with the old one.
func AsUpdate(pass *rule.Pass, update *apiserver.Verdict) admission.Request {
	request := Admission(pass)
	request.Object, request.Old = update.Stored, update.Old
	request.OldIsWritten = !pass.Old().Object.Get("metadata", "uid").IsSet()
	return request
}

// CreateRefusals returns why the server refuses the object as a new one, once the cluster's mutating policies have changed it.
func CreateRefusals(pass *rule.Pass) []apiserver.Refusal {
	refusals := pass.Verdict().Refusals
	if len(refusals) == 0 {
		return nil
	}
	mutate := mutator(pass)
	if mutate == nil {
		return refusals
	}
	sent := apiserver.Request{Object: pass.Object.Value(), Namespace: pass.Settings.Namespace, Strategy: pass.Apply().Strategy, Mutate: mutate}
	return pass.Kind().OnceMutated(sent, refusals)
}

func mutator(pass *rule.Pass) apiserver.Mutator {
	if chain := Chain(pass); chain != nil {
		return chain.Mutator(pass.Context, Admission(pass))
	}
	return nil
}
