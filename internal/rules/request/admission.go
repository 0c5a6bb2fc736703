package request

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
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

// Chain returns the cluster's admission, or nil if it has nothing to check.
func Chain(pass *rule.Pass) *admission.Chain {
	return inventory.Memo(pass.Objects, chainKey{pass.Cluster.Held, pass.Settings.PodSecurity}, func() *admission.Chain {
		chain, err := admission.New(admission.Guards{
			Cluster: pass.Cluster, PodSecurity: pass.Settings.PodSecurity,
			Applied: func(kind schema.GroupKind) []*manifest.Object { return applied(pass, kind) },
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

// applied returns the objects of a kind that the apps bring. Any kind may be asked for, as a policy's parameter.
func applied(pass *rule.Pass, kind schema.GroupKind) (objects []*manifest.Object) {
	if kind == inventory.Namespace {
		objects = deployersNamespaces(pass)
	}
	for _, o := range pass.Objects.Only(kind, nil).OfKind(kind) {
		if pass.Schedule(o).IsApplied {
			objects = append(objects, o)
		}
	}
	return objects
}

// deployersNamespaces returns those that the deployers apply by themselves, in the order of the apps' names.
func deployersNamespaces(pass *rule.Pass) (namespaces []*manifest.Object) {
	if !pass.App.IsPlanned() {
		return nil
	}
	apps := map[string]*deploy.App{}
	for o := range pass.Objects.All() {
		app := pass.ScopeOf(o).App
		apps[app.Name] = app
	}
	for _, name := range slices.Sorted(maps.Keys(apps)) {
		namespace := apps[name].Deployer.Namespace(apps[name])
		if namespace == nil {
			continue
		}
		if stream, err := manifest.Load(context.Background(), manifest.Source{Name: name, Data: manifest.YAML(namespace)}); err == nil {
			namespaces = append(namespaces, stream.Objects()...)
		}
	}
	return namespaces
}

// Outline is a request with no content yet, for which the object need not be read again.
func Outline(scope *rule.Scope, o *manifest.Object, known *apiserver.Kind) admission.Request {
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

// Sender returns who sends the object, and how.
func Sender(s *rule.Pass) admission.Sender {
	sender, old := admission.Sender{Strategy: s.Apply().Strategy}, s.Old().Object
	hasOld := func(annotation string) bool { return old != nil && old.Annotation(annotation) != "" }
	sender.WasApplied = hasOld(corev1.LastAppliedConfigAnnotation)
	switch {
	case s.Object.Kind().GroupKind() == kinds.CRDKind.GroupKind(): // Argo CD does not mark a CRD.
	case s.App.Role == deploy.Managed:
		sender.Tracking, sender.App = admission.Tracked, s.App.Name
	case s.App.GatesSync || hasOld(admission.TrackingAnnotation):
		sender.Tracking = admission.Tracked
	case !s.App.IsAppliedByHand():
		sender.Tracking = admission.MayBeTracked
	}
	return sender
}

func mutator(pass *rule.Pass) apiserver.Mutator {
	chain := Chain(pass)
	if chain == nil {
		return nil
	}
	request := Outline(pass.Scope, pass.Object, pass.Kind())
	request.Sender = Sender(pass)
	return chain.Mutator(request)
}
