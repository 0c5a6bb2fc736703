package kyverno

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Policy is one of the CEL policies.
type Policy struct {
	Identity
	// Forms are the policy as it is written, and then what autogen makes of it. A policy that skips admission has none.
	Forms []*Form
	// Mutates is false for a policy that validates. Enforces is false for one that only audits or warns.
	Mutates, Enforces bool
	// FailsOpen says that its failurePolicy is Ignore.
	FailsOpen bool
	// Check returns why the policy does not compile, or nil.
	Check func() error

	exceptions []Exception
}

// Form is the expressions of a policy for some resources.
type Form struct {
	policy *Policy
	spec
}

// spec has what admission needs of any of the kinds.
type spec struct {
	MatchConstraints  *registrationv1.MatchResources    `json:"matchConstraints"`
	MatchConditions   []registrationv1.MatchCondition   `json:"matchConditions"`
	Variables         []registrationv1.Variable         `json:"variables"`
	Validations       []registrationv1.Validation       `json:"validations"`
	ValidationActions []registrationv1.ValidationAction `json:"validationActions"`
	Mutations         []registrationv1.Mutation         `json:"mutations"`
	FailurePolicy     registrationv1.FailurePolicyType  `json:"failurePolicy"`
}

// ErrSyntax is in the error of an expression that no release of Kyverno can parse.
var ErrSyntax = errors.New("is no valid CEL")

// ReadPolicy returns an error for a policy whose fields have the wrong types, or that says nothing of what it matches.
func ReadPolicy(id Identity, stated manifest.Field, exceptions []Exception) (*Policy, error) {
	p := &Policy{Identity: id, Mutates: strings.Contains(id.Kind.Kind, "Mutating")}
	own := &Form{policy: p}
	p.Check = sync.OnceValue(own.check)
	evaluation := stated.Get("evaluation")
	isOfOtherObjects := stated.Get("targetMatchConstraints").Len() > 0
	isOfPayloads := cmp.Or(evaluation.Get("mode").Text(), "Kubernetes") != "Kubernetes"
	if isOfPayloads || evaluation.Get("admission", "enabled").Value == false || isOfOtherObjects {
		p.Check = func() error { return nil }
		return p, nil
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stated.Map(), &own.spec); err != nil {
		return nil, errors.New("has a field of the wrong type")
	}
	if own.MatchConstraints == nil || len(own.MatchConstraints.ResourceRules) == 0 {
		return nil, errors.New("has no matchConstraints.resourceRules")
	}
	if len(own.Validations)+len(own.Mutations) == 0 {
		return nil, errors.New("has no expression to run")
	}
	p.Enforces = len(own.ValidationActions) == 0 || slices.Contains(own.ValidationActions, registrationv1.Deny)
	p.FailsOpen = own.FailurePolicy == registrationv1.Ignore
	p.Forms = append([]*Form{own}, own.generated(stated.Get("autogen", "podControllers", "controllers"))...)
	for _, e := range exceptions {
		if slices.Contains(e.policies, id.Kind.Kind+"/"+id.Name) {
			p.exceptions = append(p.exceptions, e)
		}
	}
	return p, nil
}

func (p *Policy) checksImages() bool { return strings.Contains(p.Kind.Kind, "Image") }

// expressions returns the text of each, to be read or rewritten.
func (s *spec) expressions() (all []*string) {
	for i := range s.MatchConditions {
		all = append(all, &s.MatchConditions[i].Expression)
	}
	for i := range s.Variables {
		all = append(all, &s.Variables[i].Expression)
	}
	for i, v := range s.Validations {
		all = append(all, &s.Validations[i].Expression)
		if v.MessageExpression != "" {
			all = append(all, &s.Validations[i].MessageExpression)
		}
	}
	for _, m := range s.Mutations {
		if m.JSONPatch != nil {
			all = append(all, &m.JSONPatch.Expression)
		}
		if m.ApplyConfiguration != nil {
			all = append(all, &m.ApplyConfiguration.Expression)
		}
	}
	return all
}

func (f *Form) check() error {
	if f.policy.checksImages() { // Those have functions of their own.
		return nil
	}
	for _, expression := range f.expressions() {
		compiled, err := compile(*expression)
		if err != nil {
			return err
		}
		for _, name := range compiled.variables {
			if !slices.ContainsFunc(f.Variables, func(v registrationv1.Variable) bool { return v.Name == name }) {
				return errors.New("reads variables." + name + ", which it does not define")
			}
		}
	}
	return nil
}

// Exception is a PolicyException for CEL policies.
type Exception struct {
	name string
	// policies are spelled Kind/name.
	policies   []string
	conditions []string
	// images and values, if any, are handed to the policy, which is then not skipped.
	images, values []string
	expiry         string
}

// ReadException never fails. What cannot be read names no policy.
func ReadException(o *manifest.Object) Exception {
	stated := o.Get("spec")
	e := Exception{
		name: o.Name(), images: stated.Get("images").Texts(), values: stated.Get("allowedValues").Texts(), expiry: stated.Get("expiresAt").Text(),
	}
	for _, ref := range stated.Get("policyRefs").Items() {
		e.policies = append(e.policies, ref.Get("kind").Text()+"/"+ref.Get("name").Text())
	}
	for _, condition := range stated.Get("matchConditions").Items() {
		e.conditions = append(e.conditions, condition.Get("expression").Text())
	}
	return e
}
