package admission

import (
	"context"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/kyverno"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Kyverno stands for the policies that enforce, and KyvernoAudit for those that only audit or warn.
const (
	Kyverno      Plugin = "Kyverno"
	KyvernoAudit Plugin = "KyvernoAudit"
)

// kyvernoPlugin is not marked as one that mutates, since its webhook says so where a snapshot lacks its policies.
var kyvernoPlugin = plugin{load: loadKyverno, kinds: kyverno.Kinds}

// kyvernoStep is both families of Kyverno's policies, behind what its installation lets through.
type kyvernoStep struct {
	installation *kyverno.Installation
	webhooks     scope
	cel          celPolicies
	classic      *classicPolicies
}

func loadKyverno(c *Chain) step {
	var policies []entry[kyverno.Identity]
	for _, kind := range slices.Concat(kyverno.PolicyKinds, kyverno.ClassicKinds) {
		for _, e := range entriesOf[kyverno.Identity](c, kind, kyverno.IsNamespaced(kind)) {
			e.value = kyverno.Identity{Kind: kind, Namespace: e.namespace, Name: e.name}
			policies = append(policies, e)
			c.hasApplied = c.hasApplied || e.isApplied
		}
	}
	cluster := c.config.Cluster
	if slices.ContainsFunc(kyverno.Kinds, cluster.Live.IsComplete) && len(cluster.Snapshot.Unsaved(kyverno.Kinds)) == 0 {
		c.replaceKyvernoWebhooks(true)
		c.replaceKyvernoWebhooks(false)
	}
	if len(policies) == 0 {
		return noop{}
	}
	c.isInUse, c.hasPolicies = true, true
	s := &kyvernoStep{installation: kyverno.FindInstallation(c.sourcesOf(configMapKind), c.sourcesOf(deploymentKind))}
	selectors := s.installation.Webhooks
	s.webhooks = newScope(&registrationv1.MatchResources{
		NamespaceSelector: selectors.NamespaceSelector, ObjectSelector: selectors.ObjectSelector,
	})
	isClassic := func(e entry[kyverno.Identity]) bool { return slices.Contains(kyverno.ClassicKinds, e.value.Kind) }
	firstClassic := slices.IndexFunc(policies, isClassic)
	if firstClassic < 0 {
		firstClassic = len(policies)
	}
	s.cel = loadCELPolicies(c, policies[:firstClassic], s.exceptions(c, kyverno.ExceptionKind))
	s.classic = loadClassicPolicies(c, policies[firstClassic:], s.exceptions(c, kyverno.ClassicExceptionKind))
	if s.cel.mutates() || s.classic.mutates() {
		c.mutators = append(c.mutators, s)
	}
	return s
}

var (
	configMapKind  = schema.GroupKind{Kind: "ConfigMap"}
	deploymentKind = schema.GroupKind{Group: "apps", Kind: "Deployment"}
)

// sourcesOf returns the objects of a namespaced kind.
func (c *Chain) sourcesOf(kind schema.GroupKind) (objects []*manifest.Object) {
	for _, e := range entriesOf[struct{}](c, kind, true) {
		objects = append(objects, e.source)
	}
	return objects
}

func (s *kyvernoStep) exceptions(c *Chain, kind schema.GroupKind) []*manifest.Object {
	return slices.DeleteFunc(c.sourcesOf(kind), func(o *manifest.Object) bool { return !s.installation.Heeds(o.LiveNamespace()) })
}

// replaceKyvernoWebhooks says that the policies behind Kyverno's mutating or validating webhooks are known.
func (c *Chain) replaceKyvernoWebhooks(mutates bool) {
	if mutates {
		c.replacedWebhooks["kyverno-resource-mutating-webhook-cfg"] = true
	} else {
		c.replacedWebhooks["kyverno-resource-validating-webhook-cfg"] = true
	}
}

func (s *kyvernoStep) mayApply(r *review) bool {
	return slices.Contains(kyverno.Kinds, r.Kind.GroupKind()) || s.cel.mayApply(r) || s.classic.mayApply(r)
}

// matchesCreate is false for a policy that runs on an update too, since that adds again what it added to the new object.
func (s *kyvernoStep) matchesCreate(r *review) bool {
	return s.isCalled(r) && (s.cel.mutatesOnlyCreate(r) || s.classic.mutatesOnlyCreate(r))
}

func (s *kyvernoStep) isCalled(r *review) bool {
	_, matches := s.webhooks.match(r, r.operation())
	return matches && !s.installation.Ignores(r.Kind, r.Namespace, metadataOf(r.object).GetName())
}

func (s *kyvernoStep) mutate(ctx context.Context, r *review) {
	if !s.isCalled(r) {
		return
	}
	before := r.lastChange
	s.cel.mutate(ctx, r)
	s.classic.mutate(r)
	if r.lastChange != before {
		r.reinvokeBuiltins(ctx)
	}
}

func (s *kyvernoStep) validate(ctx context.Context, r *review) {
	s.cel.checkPolicy(r)
	s.classic.checkPolicy(r)
	if !s.isCalled(r) {
		return
	}
	first := len(r.findings)
	s.cel.validate(ctx, r)
	s.classic.validate(r)
	doubtRefusals(r.findings[first:], s.installation.Doubt(r.target != Itself))
	if m, _ := s.webhooks.match(r, r.operation()); m.unknown != "" {
		doubtRefusals(r.findings[first:], "Kyverno "+m.unknown)
	}
}

// isItself reports whether the request is for a policy.
func (r *review) isItself(id kyverno.Identity) bool {
	return r.Kind.GroupKind() == id.Kind && metadataOf(r.object).GetName() == id.Name && id.Reaches(r.Namespace)
}

// skipKyverno records a policy or rule that matches and is not evaluated.
func (r *review) skipKyverno(name, clause string, mutates bool) {
	r.add(Finding{Plugin: Kyverno, Policy: name, Effect: NotEvaluated, Message: name + ", which " + clause})
	if mutates {
		r.AddDoubt(name + " may change it first")
	}
}

// addKyverno records a violation. A policy that does not enforce gives a warning.
func (r *review) addKyverno(f Finding, enforces bool) {
	f.Plugin, f.Message = Kyverno, f.Policy+": "+strings.TrimSpace(f.Message)
	if !enforces {
		f.Plugin, f.Effect = KyvernoAudit, Warned
		f.Message = "it is admitted, but breaks " + f.Message
	}
	r.add(f)
}
