package rule

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argosync"
	"github.com/preadmit/preadmit/internal/kube/admission"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	kinds "github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
)

// chainKey is all that differs between the chains of apps that are judged together.
type chainKey struct {
	held        *state.Held
	podSecurity string
}

// Chain returns what guards the cluster, or nil if nothing does. It is for the phase Judge.
func (p *Pass) Chain() *admission.Chain {
	return inventory.Memo(p.Objects, chainKey{p.Cluster.Held, p.Settings.PodSecurity}, func() *admission.Chain {
		chain, err := admission.New(admission.Guards{
			Cluster: p.Cluster, PodSecurity: p.Settings.PodSecurity,
			// The parameters of a policy may be of any kind.
			Applied: func(kind schema.GroupKind) []*manifest.Object {
				applied := slices.DeleteFunc(slices.Clone(p.Objects.Only(kind, nil).OfKind(kind)), isNeverApplied)
				if kind == inventory.Namespace {
					return append(p.managedNamespaces(), applied...)
				}
				return applied
			},
		})
		if err != nil {
			p.Abort(err)
		}
		if err != nil || chain.IsEmpty() {
			return nil
		}
		return chain
	})
}

func isNeverApplied(o *manifest.Object) bool {
	phases, _ := argosync.Phases(o)
	return len(phases) == 0
}

// Outline is a request with no content yet, for which the object need not be read again.
func (s *Scope) Outline(o *manifest.Object, known *apiserver.Kind) admission.Request {
	request := admission.Request{Kind: o.Kind(), Known: known, Namespace: o.LiveNamespace(), Destination: s.Settings.Namespace}
	switch kind := o.Kind().Kind; {
	case !inventory.IsWorkload(o) || kind == "Pod":
	case kind == "CronJob":
		request.Template = manifest.Keys("spec", "jobTemplate", "spec", "template")
	default:
		request.Template = manifest.Keys("spec", "template")
	}
	return request
}

// Sender returns who sends the object, and how.
func (s *Subject) Sender() admission.Sender {
	sender, old := admission.Sender{Strategy: s.Strategy()}, s.Old().Object
	hasOld := func(annotation string) bool { return old != nil && old.Annotation(annotation) != "" }
	sender.WasApplied = hasOld(corev1.LastAppliedConfigAnnotation)
	switch {
	case s.Object.Kind().GroupKind() == kinds.CRDKind.GroupKind(): // Argo CD does not mark a CRD.
	case s.Host.Role() == Deployed:
		sender.Tracking, sender.App = admission.Tracked, s.Host.Plan.App
	case s.Host.InArgoCD || hasOld(admission.TrackingAnnotation):
		sender.Tracking = admission.Tracked
	case !s.IsPlainApply():
		sender.Tracking = admission.MayBeTracked
	}
	return sender
}

func (p *Pass) mutator() apiserver.Mutator {
	chain := p.Chain()
	if chain == nil {
		return nil
	}
	request := p.Outline(p.Object, p.Kind())
	request.Sender = p.Sender()
	return chain.Mutator(request)
}
