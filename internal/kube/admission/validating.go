package admission

import (
	"cmp"
	"context"
	"errors"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// ValidatingPolicy is the plugin ValidatingAdmissionPolicy.
const ValidatingPolicy Plugin = "ValidatingAdmissionPolicy"

var (
	validatingPolicyKind  = schema.GroupKind{Group: registrationv1.GroupName, Kind: string(ValidatingPolicy)}
	validatingBindingKind = schema.GroupKind{Group: registrationv1.GroupName, Kind: "ValidatingAdmissionPolicyBinding"}

	validatingPolicyPlugin = plugin{load: loadValidatingPolicies, kinds: []schema.GroupKind{validatingPolicyKind, validatingBindingKind}}
)

type validatingPolicies struct {
	noop
	policies []validatingPolicy
}

type validatingPolicy struct {
	*boundPolicy
	*validatingProgram
}

type validatingProgram struct {
	spec registrationv1.ValidatingAdmissionPolicySpec

	// These are set once the policy is compiled.
	validator                        validating.Validator
	validationReads, annotationReads []reads
}

func loadValidatingPolicies(c *Chain) step {
	bindings := map[string][]binding{}
	for _, e := range load[registrationv1.ValidatingAdmissionPolicyBinding](c, validatingBindingKind) {
		spec := e.value.Spec
		b := binding{e.name, newScope(spec.MatchResources), spec.ParamRef, spec.ValidationActions, cmp.Or(findTypo(c, e), flawOfActions(e))}
		bindings[spec.PolicyName] = append(bindings[spec.PolicyName], b)
	}
	entries := load[registrationv1.ValidatingAdmissionPolicy](c, validatingPolicyKind)
	bindMisspelled(bindings, entries)
	var s validatingPolicies
	for _, e := range entries {
		spec := e.value.Spec
		expressions := len(spec.Validations) + len(spec.AuditAnnotations)
		common := policySpec{spec.MatchConstraints, spec.FailurePolicy, spec.ParamKind, expressions, spec.String}
		if bound, program := bind(c, ValidatingPolicy, e, common, bindings[e.name], &validatingProgram{spec: spec}); bound != nil {
			s.policies = append(s.policies, validatingPolicy{bound, program})
		}
	}
	return s
}

// compile puts the server's validator together as its plugin does.
func (p *validatingProgram) compile() (conditions, error) {
	declared := declarations{HasParams: p.spec.ParamKind != nil, HasAuthorizer: true}
	compiler := sharedCompiler()
	variables := readsOfVariables(p.spec.Variables)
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
		var message plugincel.ExpressionAccessor
		if v.MessageExpression != "" {
			message = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
		messages = append(messages, message)
	}
	for _, a := range p.spec.AuditAnnotations {
		annotations = append(annotations, &validating.AuditAnnotationCondition{Key: a.Key, ValueExpression: a.ValueExpression})
		p.annotationReads = append(p.annotationReads, variables.of(a.ValueExpression))
	}
	matchConditions := compileConditions(p.spec.MatchConditions, compiler, declared, variables)
	checks := compiler.CompileCondition(validations, declared, stored)
	audits := compiler.CompileCondition(annotations, declared, stored)
	texts := compiler.CompileCondition(messages, declarations{HasParams: declared.HasParams}, stored)
	p.validator = validating.NewValidator(checks, nil, audits, texts, p.spec.FailurePolicy, nil)
	return matchConditions, errors.Join(slices.Concat(
		matchConditions.evaluator.CompilationErrors(), checks.CompilationErrors(), audits.CompilationErrors(), texts.CompilationErrors(),
	)...)
}

func (s validatingPolicies) mayApply(r *review) bool {
	return slices.ContainsFunc(s.policies, func(p validatingPolicy) bool { return r.mayMatch(p.mayMatch) })
}

func (s validatingPolicies) validate(ctx context.Context, r *review) {
	for _, p := range s.policies {
		p.each(ctx, r, func(call invocation) { p.check(ctx, r, call) })
	}
}

func (p validatingPolicy) check(ctx context.Context, r *review, call invocation) {
	if call.failure != nil {
		p.deny(r, call.binding, call.reads, p.describeFailure(r, call.failure.Error()))
		return
	}
	resource := r.resource.GroupResource().WithVersion(call.view.VersionedKind.Version)
	result := p.validator.Validate(ctx, resource, call.view, call.parameter, r.namespaceObject(), celconfig.RuntimeCELCostBudget, noAuthorizer)
	for i, decision := range result.Decisions {
		var read reads
		if len(result.Decisions) == len(p.validationReads) {
			read = p.validationReads[i]
		} else { // A policy that fails altogether, as when it exceeds its cost budget, has one decision.
			read = union(p.validationReads...)
		}
		switch unknown := read.unknownIn(r); {
		case unknown != "":
			p.skip(r, unknown)
		case decision.Action != validating.ActionDeny:
		case decision.Evaluation != validating.EvalDeny:
			p.deny(r, call.binding, read, p.describeFailure(r, decision.Message))
		case p.seesSecret(r): // A messageExpression may quote it.
			p.deny(r, call.binding, read, cmp.Or(p.spec.Validations[i].Message, "failed expression: "+p.spec.Validations[i].Expression))
		default:
			p.deny(r, call.binding, read, decision.Message)
		}
	}
	// An audit annotation that fails refuses the request, whatever the binding's actions.
	for i, annotation := range result.AuditAnnotations {
		if annotation.Action == validating.AuditAnnotationActionError && p.annotationReads[i].unknownIn(r) == "" {
			denying := binding{name: call.binding.name, actions: []registrationv1.ValidationAction{registrationv1.Deny}}
			p.deny(r, denying, p.annotationReads[i], p.describeFailure(r, annotation.Error))
		}
	}
}

func (p validatingPolicy) deny(r *review, b binding, read reads, message string) {
	f := Finding{Plugin: ValidatingPolicy, Policy: p.name, Path: read.field(r), Message: p.nameWith(b) + ": " + message}
	switch {
	case slices.Contains(b.actions, registrationv1.Deny):
		f.AddDoubt(read.doubtIn(r))
	case slices.Contains(b.actions, registrationv1.Warn):
		f.Effect = Warned
	default:
		return
	}
	r.add(f)
}
