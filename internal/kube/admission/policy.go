package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/preadmit/preadmit/internal/redact"
)

// boundPolicy is what validating and mutating policies have in common.
type boundPolicy struct {
	// plugin is also the policy's kind.
	plugin     Plugin
	name       string
	scope      scope
	failsOpen  bool
	parameters *parameters
	bindings   []binding
	// compiled compiles the policy on its first call.
	compiled func() (conditions, error)
	flaw     flaw
}

// policySpec is the part of a spec that both kinds of policy have.
type policySpec struct {
	constraints   *registrationv1.MatchResources
	failurePolicy *registrationv1.FailurePolicyType
	paramKind     *registrationv1.ParamKind
	// expressions counts the validations or mutations.
	expressions int
	// text prints the spec.
	text func() string
}

func (s policySpec) hasRules() bool {
	return s.constraints != nil && len(s.constraints.ResourceRules) > 0
}

type binding struct {
	name    string
	scope   scope
	ref     *registrationv1.ParamRef
	actions []registrationv1.ValidationAction
	flaw    flaw
}

// program is the expressions of a policy.
type program interface {
	// compile returns the match conditions, and keeps the rest.
	compile() (conditions, error)
}

// sharedProgram lets all chains use one program for a live policy, so that it is compiled once.
type sharedProgram[P program] struct {
	program  P
	compiled func() (conditions, error)
}

// bind returns nil for a policy that does nothing. Otherwise it also returns the program to run, which may be another chain's.
func bind[T any, P program](c *Chain, plugin Plugin, e entry[T], spec policySpec, bindings []binding, fresh P) (*boundPolicy, P) {
	if len(bindings) == 0 || (e.isApplied && !spec.hasRules()) {
		return nil, fresh
	}
	c.isInUse, c.hasPolicies = true, true
	// Searching the text spares compiling a policy that no request matches.
	c.readsAnnotations = c.readsAnnotations || derived(c, e, func() bool { return strings.Contains(spec.text(), "annotations") })
	shared := derived(c, e, func() sharedProgram[P] { return sharedProgram[P]{fresh, sync.OnceValues(fresh.compile)} })
	return &boundPolicy{
		plugin: plugin, name: e.name, scope: newScope(spec.constraints), bindings: bindings, compiled: shared.compiled,
		failsOpen:  spec.failurePolicy != nil && *spec.failurePolicy == registrationv1.Ignore,
		parameters: c.parametersOf(spec.paramKind), flaw: flawOfPolicy(c, e, spec),
	}, shared.program
}

// invocation is one run of a policy, with one binding and one parameter.
type invocation struct {
	binding   binding
	view      *admission.VersionedAttributes
	parameter runtime.Object
	// failure is the error of a match condition, and reads is what the conditions read.
	failure error
	reads   reads
}

func (p *boundPolicy) String() string { return string(p.plugin) + " " + p.name }

// mayMatch is also true of a policy with no rules, so that its flaw is reported to all that its bindings select.
func (p *boundPolicy) mayMatch(resource schema.GroupResource) bool {
	return len(p.scope.rules) == 0 || p.scope.mayMatch(resource)
}

func (p *boundPolicy) matchesCreate(r *review) bool {
	return p.scope.matchesCreate(r) && slices.ContainsFunc(p.bindings, func(b binding) bool { return b.scope.matchesCreate(r) })
}

// nameWith names the policy, and the binding too if that has another name.
func (p *boundPolicy) nameWith(b binding) string {
	if b.name == p.name {
		return p.String()
	}
	return p.String() + " with binding " + b.name
}

// each calls invoke for every binding and parameter with which the server would run the policy, and reports those that cannot be run.
func (p *boundPolicy) each(ctx context.Context, r *review, invoke func(invocation)) {
	own, matches := p.scope.match(r, r.operation())
	if !matches {
		return
	}
	for _, b := range p.bindings {
		bound, matches := b.scope.match(r, r.operation())
		if !matches {
			continue
		}
		if broken := cmp.Or(p.flaw, b.flaw); broken != "" {
			p.reportBroken(r, "since "+string(broken))
			continue
		}
		if _, err := p.compiled(); err != nil {
			p.reportBroken(r, "and the server would not take it: "+err.Error())
			return
		}
		parameters, unknown, err := p.parameters.find(r, b.ref)
		switch unknown := cmp.Or(own.unknown, bound.unknown, unknown); {
		case unknown != "":
			p.skip(r, unknown)
		case err != nil && !p.failsOpen:
			message := fmt.Sprintf("%s: %v", p.nameWith(b), err)
			r.add(Finding{Plugin: p.plugin, Policy: p.name, OfAbsence: errors.Is(err, errNoParameters), Message: message})
		default:
			for _, parameter := range parameters {
				p.invokeIfMatched(ctx, r, own.version, invocation{binding: b, parameter: parameter}, invoke)
			}
		}
	}
}

// invokeIfMatched tests the match conditions, on the object in the version in which the policy takes it.
func (p *boundPolicy) invokeIfMatched(ctx context.Context, r *review, version string, call invocation, invoke func(invocation)) {
	view, err := r.view(version)
	if err != nil || (p.plugin == MutatingPolicy && version != r.Kind.Version) {
		p.skip(r, "takes the kind in the version "+version)
		return
	}
	conditions, _ := p.compiled() // The caller has seen any error.
	switch result := conditions.evaluate(ctx, r, view, call.parameter); {
	case result.isFalse || (result.err != nil && p.failsOpen):
	case result.unknown != "":
		p.skip(r, result.unknown)
	default:
		invoke(invocation{call.binding, view, call.parameter, result.err, union(conditions.reads...)})
	}
}

func (p *boundPolicy) reportBroken(r *review, clause string) {
	message := p.String() + " is not evaluated, " + clause
	r.add(Finding{Plugin: p.plugin, Policy: p.name, Effect: Warned, OfBrokenPolicy: true, Message: message})
}

// skip records that a policy, or part of it, is not evaluated. What it might have changed makes later refusals doubtful.
func (p *boundPolicy) skip(r *review, clause string) {
	r.add(Finding{Plugin: p.plugin, Policy: p.name, Effect: NotEvaluated, Message: p.String() + ", which " + clause})
	if p.plugin == MutatingPolicy {
		r.mayBeChangedBy(p.String(), p.scope)
	}
}

// seesSecret reports whether the object or the parameter is a Secret, so that any text that an expression makes may quote it.
func (p *boundPolicy) seesSecret(r *review) bool {
	return redact.IsSecret(r.Kind.GroupKind(), nil) || (p.parameters != nil && redact.IsSecret(p.parameters.name.GroupKind(), nil))
}

const secretFailure = "an expression fails, in words that may quote a Secret"

// describeFailure returns the error of an expression, unless that may quote a Secret.
func (p *boundPolicy) describeFailure(r *review, failure string) string {
	if p.seesSecret(r) {
		return secretFailure
	}
	return failure
}

func (r *review) namespaceObject() *corev1.Namespace {
	if r.Type.ClusterScoped {
		return nil
	}
	return r.assumed.namespace
}
