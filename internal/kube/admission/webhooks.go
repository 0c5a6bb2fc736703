package admission

import (
	"cmp"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
)

// webhook is what a webhook matches. What it answers cannot be known.
type webhook struct {
	name       string
	isMutating bool
	scope      scope
	// conditions is nil if it has none.
	conditions func() conditions
}

func loadWebhooks(c *Chain) (mutating, validating []*webhook) {
	for _, g := range load[registrationv1.MutatingWebhookConfiguration](c, mutatingWebhooksKind) {
		for _, w := range g.value.Webhooks {
			resources := registrationv1.MatchResources{NamespaceSelector: w.NamespaceSelector, ObjectSelector: w.ObjectSelector, MatchPolicy: w.MatchPolicy}
			mutating = append(mutating, newWebhook(w.Name, true, resources, w.Rules, w.MatchConditions))
		}
	}
	for _, g := range load[registrationv1.ValidatingWebhookConfiguration](c, validatingWebhooksKind) {
		for _, w := range g.value.Webhooks {
			resources := registrationv1.MatchResources{NamespaceSelector: w.NamespaceSelector, ObjectSelector: w.ObjectSelector, MatchPolicy: w.MatchPolicy}
			validating = append(validating, newWebhook(w.Name, false, resources, w.Rules, w.MatchConditions))
		}
	}
	return mutating, validating
}

func newWebhook(name string, isMutating bool, resources registrationv1.MatchResources, rules []registrationv1.RuleWithOperations, stated []registrationv1.MatchCondition) *webhook {
	// A webhook with no rules matches nothing, and a scope with none everything.
	resources.ResourceRules = []registrationv1.NamedRuleWithOperations{{}}
	for _, rule := range rules {
		resources.ResourceRules = append(resources.ResourceRules, registrationv1.NamedRuleWithOperations{RuleWithOperations: rule})
	}
	w := &webhook{name: name, isMutating: isMutating, scope: newScope(&resources)}
	if len(stated) > 0 {
		w.conditions = sync.OnceValue(func() conditions {
			return compileConditions(stated, sharedCompiler(), plugincel.OptionalVariableDeclarations{HasAuthorizer: true}, nil)
		})
	}
	return w
}

func (r *review) callWebhooks(webhooks []*webhook) {
	for _, w := range webhooks {
		if !w.mayMatch(r) {
			continue
		}
		name := "the validating webhook " + w.name
		if w.isMutating {
			name = "the mutating webhook " + w.name
			r.doubt = cmp.Or(r.doubt, name+" may change it first")
		}
		r.add(Finding{Plugin: Webhook, Effect: NotEvaluated, Message: name})
	}
}

func (w *webhook) mayMatch(r *review) bool {
	m, matches := w.scope.match(r, r.operation())
	if !matches || w.conditions == nil {
		return matches
	}
	view, err := r.view(m.version)
	if err != nil {
		return true
	}
	mayHold, _, _ := w.conditions().hold(r, view, nil)
	return mayHold
}
