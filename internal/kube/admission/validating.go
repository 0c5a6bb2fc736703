package admission

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

type validatingPolicy struct {
	boundPolicy
	*validatingProgram
}

// validatingProgram is what a policy does, wherever it is bound.
type validatingProgram struct {
	spec registrationv1.ValidatingAdmissionPolicySpec
	once func() (conditions, error)

	// These are set once the policy is compiled.
	validator                        validating.Validator
	validationReads, annotationReads []reads
}

// loadValidatingPolicies leaves out those with no binding, which do nothing.
func loadValidatingPolicies(c *Chain) []*validatingPolicy {
	bindings := map[string][]binding{}
	for _, b := range load[registrationv1.ValidatingAdmissionPolicyBinding](c, validatingBindingKind) {
		spec := b.value.Spec
		bindings[spec.PolicyName] = append(bindings[spec.PolicyName], binding{b.name, newScope(spec.MatchResources), spec.ParamRef, spec.ValidationActions, cmp.Or(misspelling(c, b), flawOfActions(b))})
	}
	var policies []*validatingPolicy
	loaded := load[registrationv1.ValidatingAdmissionPolicy](c, validatingPolicyKind)
	adoptStrays(bindings, loaded)
	for _, g := range loaded {
		if spec := g.value.Spec; len(bindings[g.name]) > 0 && (hasRules(spec.MatchConstraints) || !g.isApplied) {
			c.readsAnnotations = c.readsAnnotations || mentionsAnnotations(c, g, &spec)
			p := &validatingPolicy{validatingProgram: derived(c, g, func() *validatingProgram {
				program := &validatingProgram{spec: spec}
				program.once = sync.OnceValues(program.compile)
				return program
			})}
			p.boundPolicy = boundPolicy{
				ValidatingPolicy, g.name, newScope(spec.MatchConstraints), isIgnore(spec.FailurePolicy), c.parametersOf(spec.ParamKind), bindings[g.name], p.once,
				flawOfPolicy(c, g, spec.MatchConstraints, len(spec.Validations)+len(spec.AuditAnnotations)),
			}
			policies = append(policies, p)
		}
	}
	return policies
}

// compile puts the server's validator together as its plugin does.
func (p *validatingProgram) compile() (conditions, error) {
	declared := plugincel.OptionalVariableDeclarations{HasParams: p.spec.ParamKind != nil, HasAuthorizer: true}
	compiler, variables := sharedCompiler(), readsOfVariables(p.spec.Variables)
	if len(p.spec.Variables) > 0 {
		var err error
		if compiler, err = compilerWith(p.spec.Variables, declared); err != nil {
			return conditions{}, err
		}
	}
	var validations, messages, annotations []plugincel.ExpressionAccessor
	for _, v := range p.spec.Validations {
		validations = append(validations, &validating.ValidationCondition{Expression: v.Expression, Message: v.Message, Reason: v.Reason})
		p.validationReads = append(p.validationReads, variables.of(v.Expression))
		if messages = append(messages, nil); v.MessageExpression != "" {
			messages[len(messages)-1] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
	}
	for _, a := range p.spec.AuditAnnotations {
		annotations = append(annotations, &validating.AuditAnnotationCondition{Key: a.Key, ValueExpression: a.ValueExpression})
		p.annotationReads = append(p.annotationReads, variables.of(a.ValueExpression))
	}
	matchConditions := compileConditions(p.spec.MatchConditions, compiler, declared, variables)
	checks, audits := compiler.CompileCondition(validations, declared, stored), compiler.CompileCondition(annotations, declared, stored)
	texts := compiler.CompileCondition(messages, plugincel.OptionalVariableDeclarations{HasParams: declared.HasParams}, stored)
	p.validator = validating.NewValidator(checks, nil, audits, texts, p.spec.FailurePolicy, nil)
	return matchConditions, errors.Join(slices.Concat(matchConditions.evaluator.CompilationErrors(), checks.CompilationErrors(), audits.CompilationErrors(), texts.CompilationErrors())...)
}

func (r *review) checkPolicies() {
	for _, p := range r.chain.validating {
		p.each(r, func(call invocation) { p.check(r, call) })
	}
}

func (p *validatingPolicy) check(r *review, call invocation) {
	if call.failure != nil {
		p.deny(r, call.binding, call.reads, p.describe(r, call.failure))
		return
	}
	resource := r.resource.GroupResource().WithVersion(call.view.VersionedKind.Version)
	result := p.validator.Validate(context.Background(), resource, call.view, call.parameter, r.namespaceObject(), celconfig.RuntimeCELCostBudget, noAuthorizer)
	for i, decision := range result.Decisions {
		// A policy that fails as a whole, as when it passes its cost budget, has one decision.
		read, message := slices.Concat(p.validationReads...), decision.Message
		if len(result.Decisions) == len(p.validationReads) {
			read = p.validationReads[i]
		}
		switch unknown := read.unknownIn(r); {
		case unknown != "":
			p.skip(r, unknown)
		case decision.Action != validating.ActionDeny:
		case decision.Evaluation != validating.EvalDeny:
			p.deny(r, call.binding, read, p.describe(r, errors.New(message)))
		case p.seesSecret(r):
			p.deny(r, call.binding, read, cmp.Or(p.spec.Validations[i].Message, "failed expression: "+p.spec.Validations[i].Expression))
		default:
			p.deny(r, call.binding, read, message)
		}
	}
	// An audit annotation that fails refuses the request, whatever the binding's actions.
	for i, annotation := range result.AuditAnnotations {
		if annotation.Action == validating.AuditAnnotationActionError && p.annotationReads[i].unknownIn(r) == "" {
			denying := binding{name: call.binding.name, actions: []registrationv1.ValidationAction{registrationv1.Deny}}
			p.deny(r, denying, p.annotationReads[i], p.describe(r, errors.New(annotation.Error)))
		}
	}
}

func (p *validatingPolicy) deny(r *review, b binding, read reads, message string) {
	f := Finding{Plugin: ValidatingPolicy, policy: p.name, Path: read.field(r), Message: p.with(b) + ": " + message}
	switch {
	case slices.Contains(b.actions, registrationv1.Deny):
		f.Doubt = read.doubtIn(r)
	case slices.Contains(b.actions, registrationv1.Warn):
		f.Effect = Warned
	default:
		return
	}
	r.add(f)
}
