package admission

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/preadmit/preadmit/internal/redact"
)

// boundPolicy is what validating and mutating policies have in common.
type boundPolicy struct {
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

type binding struct {
	name    string
	scope   scope
	ref     *registrationv1.ParamRef
	actions []registrationv1.ValidationAction
	flaw    flaw
}

// invocation is one policy with one binding and one parameter, whose conditions hold.
type invocation struct {
	binding   binding
	view      *admission.VersionedAttributes
	parameter runtime.Object
	// failure is the error of a match condition, and reads is what those read.
	failure error
	reads   reads
}

func (p *boundPolicy) String() string {
	if p.plugin == MutatingPolicy {
		return mutatingPolicyKind.Kind + " " + p.name
	}
	return validatingPolicyKind.Kind + " " + p.name
}

// mayMatch is true of a policy with no rules, whose flaw is told to all that its bindings select.
func (p *boundPolicy) mayMatch(resource schema.GroupResource) bool {
	return len(p.scope.rules) == 0 || p.scope.mayMatch(resource)
}

// with names the binding only where that adds something.
func (p *boundPolicy) with(b binding) string {
	if b.name == p.name {
		return p.String()
	}
	return p.String() + " with binding " + b.name
}

// each calls invoke for all that the server would evaluate, and reports what cannot be.
func (p *boundPolicy) each(r *review, invoke func(invocation)) {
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
			r.add(Finding{Plugin: p.plugin, Effect: Warned, OfBrokenPolicy: true, policy: p.name, Message: fmt.Sprintf("%s is not evaluated, since %s", p, broken)})
			continue
		}
		matchConditions, err := p.compiled()
		if err != nil {
			r.add(Finding{Plugin: p.plugin, Effect: Warned, OfBrokenPolicy: true, policy: p.name, Message: fmt.Sprintf("%s is not evaluated, and the server would not take it: %v", p, err)})
			return
		}
		parameters, unknown, err := p.parameters.find(r, b.ref)
		if unknown = cmp.Or(own.unknown, bound.unknown, unknown); unknown != "" {
			p.skip(r, unknown)
			continue
		}
		if err != nil && !p.failsOpen {
			r.add(Finding{Plugin: p.plugin, policy: p.name, OfAbsence: errors.Is(err, errNoParameters), Message: fmt.Sprintf("%s: %v", p.with(b), err)})
		}
		for _, parameter := range parameters {
			view, err := r.view(own.version)
			if err != nil || (p.plugin == MutatingPolicy && own.version != r.Kind.Version) {
				p.skip(r, "takes the kind in the version "+own.version)
				break
			}
			switch mayHold, unknown, err := matchConditions.hold(r, view, parameter); {
			case !mayHold || (err != nil && p.failsOpen):
			case unknown != "":
				p.skip(r, unknown)
			default:
				invoke(invocation{b, view, parameter, err, slices.Concat(matchConditions.reads...)})
			}
		}
	}
}

// skip records that a policy, or part of it, is not evaluated. What it might have changed makes later refusals doubtful.
func (p *boundPolicy) skip(r *review, because string) {
	r.add(Finding{Plugin: p.plugin, Effect: NotEvaluated, policy: p.name, Message: p.String() + ", which " + because})
	if p.plugin == MutatingPolicy {
		r.doubt = cmp.Or(r.doubt, p.String()+" may change it first")
	}
}

// seesSecret reports whether text that an expression has made may hold a Secret's value.
func (p *boundPolicy) seesSecret(r *review) bool {
	return redact.IsSecretKind(r.Kind.Kind) || (p.parameters != nil && redact.IsSecretKind(p.parameters.kind.Kind))
}

func (p *boundPolicy) describe(r *review, failure error) string {
	if p.seesSecret(r) {
		return "an expression fails, in words that may quote a Secret"
	}
	return failure.Error()
}

func (r *review) namespaceObject() *corev1.Namespace {
	if r.Known.ClusterScoped {
		return nil
	}
	return r.assumed.namespace
}

func isIgnore(policy *registrationv1.FailurePolicyType) bool {
	return policy != nil && *policy == registrationv1.Ignore
}
