package admission

import (
	"context"
	"slices"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Webhook stands for the plugins MutatingAdmissionWebhook and ValidatingAdmissionWebhook.
const Webhook Plugin = "Webhook"

var (
	mutatingWebhooksKind   = schema.GroupKind{Group: registrationv1.GroupName, Kind: "MutatingWebhookConfiguration"}
	validatingWebhooksKind = schema.GroupKind{Group: registrationv1.GroupName, Kind: "ValidatingWebhookConfiguration"}

	mutatingWebhookPlugin   = plugin{load: loadMutatingWebhooks, kinds: []schema.GroupKind{mutatingWebhooksKind}, mutates: true}
	validatingWebhookPlugin = plugin{load: loadValidatingWebhooks, kinds: []schema.GroupKind{validatingWebhooksKind}}
)

// webhooks reports which webhooks match a request. They are never called, so their answers are not known.
type webhooks struct{ mutating, validating []*webhook }

type webhook struct {
	name       string
	scope      scope
	conditions func() conditions
}

func loadMutatingWebhooks(c *Chain) step {
	var s webhooks
	for _, e := range load[registrationv1.MutatingWebhookConfiguration](c, mutatingWebhooksKind) {
		if c.replacedWebhooks[e.name] {
			continue
		}
		for _, w := range e.value.Webhooks {
			loaded := newWebhook(c, registrationv1.ValidatingWebhook{
				Name: w.Name, Rules: w.Rules, MatchPolicy: w.MatchPolicy, MatchConditions: w.MatchConditions,
				NamespaceSelector: w.NamespaceSelector, ObjectSelector: w.ObjectSelector,
			})
			s.mutating = append(s.mutating, loaded)
			c.mutators = append(c.mutators, loaded.scope)
		}
	}
	return s
}

func loadValidatingWebhooks(c *Chain) step {
	var s webhooks
	for _, e := range load[registrationv1.ValidatingWebhookConfiguration](c, validatingWebhooksKind) {
		if c.replacedWebhooks[e.name] {
			continue
		}
		for _, w := range e.value.Webhooks {
			s.validating = append(s.validating, newWebhook(c, w))
		}
	}
	return s
}

// newWebhook reads only the fields that decide a match, which a mutating webhook has too.
func newWebhook(c *Chain, stated registrationv1.ValidatingWebhook) *webhook {
	c.isInUse = true
	resources := registrationv1.MatchResources{
		NamespaceSelector: stated.NamespaceSelector, ObjectSelector: stated.ObjectSelector, MatchPolicy: stated.MatchPolicy,
		// A scope with no rules matches everything, but a webhook with none must match nothing.
		ResourceRules: []registrationv1.NamedRuleWithOperations{{}},
	}
	for _, rule := range stated.Rules {
		resources.ResourceRules = append(resources.ResourceRules, registrationv1.NamedRuleWithOperations{RuleWithOperations: rule})
	}
	w := &webhook{name: stated.Name, scope: newScope(&resources)}
	w.scope.isOfWebhook = true
	if len(stated.MatchConditions) > 0 {
		w.conditions = sync.OnceValue(func() conditions {
			return compileConditions(stated.MatchConditions, sharedCompiler(), declarations{HasAuthorizer: true}, nil)
		})
	}
	return w
}

func (s webhooks) mayApply(r *review) bool {
	mayMatch := func(w *webhook) bool { return r.mayMatch(w.scope.mayMatch) }
	return slices.ContainsFunc(s.mutating, mayMatch) || slices.ContainsFunc(s.validating, mayMatch)
}

func (s webhooks) mutate(ctx context.Context, r *review) {
	for _, w := range s.mutating {
		if w.mayBeCalled(ctx, r) {
			r.mayBeChangedBy("the mutating webhook "+w.name, w.scope)
			r.add(Finding{Plugin: Webhook, Effect: NotEvaluated, Message: "the mutating webhook " + w.name})
		}
	}
}

func (s webhooks) validate(ctx context.Context, r *review) {
	for _, w := range s.validating {
		if w.mayBeCalled(ctx, r) {
			r.add(Finding{Plugin: Webhook, Effect: NotEvaluated, Message: "the validating webhook " + w.name})
		}
	}
}

func (w *webhook) mayBeCalled(ctx context.Context, r *review) bool {
	m, matches := w.scope.match(r, r.operation())
	if !matches || w.conditions == nil {
		return matches
	}
	view, err := r.view(m.version)
	return err != nil || !w.conditions().evaluate(ctx, r, view, nil).isFalse
}
