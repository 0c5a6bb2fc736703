package admission

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
)

type mutatingPolicy struct {
	boundPolicy
	*mutatingProgram
}

// mutatingProgram is what a policy does, wherever it is bound.
type mutatingProgram struct {
	spec registrationv1.MutatingAdmissionPolicySpec
	once func() (conditions, error)

	// These are set once the policy is compiled.
	compiler *plugincel.CompositedCompiler
	patchers []patch.Patcher
	reads    reads
}

func loadMutatingPolicies(c *Chain) []*mutatingPolicy {
	bindings := map[string][]binding{}
	for _, b := range load[registrationv1.MutatingAdmissionPolicyBinding](c, mutatingBindingKind) {
		spec := b.value.Spec
		bindings[spec.PolicyName] = append(bindings[spec.PolicyName], binding{name: b.name, scope: newScope(spec.MatchResources), ref: spec.ParamRef, flaw: misspelling(c, b)})
	}
	var policies []*mutatingPolicy
	loaded := load[registrationv1.MutatingAdmissionPolicy](c, mutatingPolicyKind)
	adoptStrays(bindings, loaded)
	for _, g := range loaded {
		if spec := g.value.Spec; len(bindings[g.name]) > 0 && (hasRules(spec.MatchConstraints) || !g.isApplied) {
			c.readsAnnotations = c.readsAnnotations || mentionsAnnotations(c, g, &spec)
			p := &mutatingPolicy{mutatingProgram: derived(c, g, func() *mutatingProgram {
				program := &mutatingProgram{spec: spec}
				program.once = sync.OnceValues(program.compile)
				return program
			})}
			p.boundPolicy = boundPolicy{
				MutatingPolicy, g.name, newScope(spec.MatchConstraints), isIgnore(spec.FailurePolicy), c.parametersOf(spec.ParamKind), bindings[g.name], p.once,
				flawOfPolicy(c, g, spec.MatchConstraints, len(spec.Mutations)),
			}
			policies = append(policies, p)
		}
	}
	return policies
}

func (p *mutatingProgram) compile() (matchConditions conditions, err error) {
	declared := plugincel.OptionalVariableDeclarations{HasParams: p.spec.ParamKind != nil, HasAuthorizer: true}
	if p.compiler, err = compilerWith(p.spec.Variables, declared); err != nil {
		return conditions{}, err
	}
	variables := readsOfVariables(p.spec.Variables)
	matchConditions = compileConditions(p.spec.MatchConditions, p.compiler, declared, variables)
	failures := matchConditions.evaluator.CompilationErrors()
	declared.HasPatchTypes = true
	add := func(expression plugincel.ExpressionAccessor, patcher func(plugincel.MutatingEvaluator) patch.Patcher) {
		evaluator := p.compiler.CompileMutatingEvaluator(expression, declared, stored)
		failures = append(failures, evaluator.CompilationErrors()...)
		p.patchers, p.reads = append(p.patchers, patcher(evaluator)), append(p.reads, variables.of(expression.GetExpression())...)
	}
	for _, mutation := range p.spec.Mutations {
		switch {
		case mutation.PatchType == registrationv1.PatchTypeJSONPatch && mutation.JSONPatch != nil:
			add(&patch.JSONPatchCondition{Expression: mutation.JSONPatch.Expression}, patch.NewJSONPatcher)
		case mutation.PatchType == registrationv1.PatchTypeApplyConfiguration && mutation.ApplyConfiguration != nil:
			add(&patch.ApplyConfigurationCondition{Expression: mutation.ApplyConfiguration.Expression}, patch.NewApplyConfigurationPatcher)
		}
	}
	return matchConditions, errors.Join(failures...)
}

// applyPolicies reports whether any policy was applied.
func (r *review) applyPolicies() bool {
	for _, p := range inOrder(r, r.chain.mutating) {
		p.each(r, func(call invocation) {
			p.apply(r, call)
			r.applied[p] = r.object.DeepCopyObject()
		})
	}
	return len(r.applied) > 0
}

// reapplyPolicies gives a second turn to those that ask for one, if the object has changed since their first.
func (r *review) reapplyPolicies() {
	for _, p := range inOrder(r, r.chain.mutating) {
		if left := r.applied[p]; left != nil && p.spec.ReinvocationPolicy == registrationv1.IfNeededReinvocationPolicy && !reflect.DeepEqual(left, r.object) {
			p.each(r, func(call invocation) { p.apply(r, call) })
		}
	}
}

func (p *mutatingPolicy) apply(r *review, call invocation) {
	if unknown := p.reads.unknownIn(r); unknown != "" {
		p.skip(r, unknown)
		return
	}
	failure := call.failure
	for _, patcher := range p.patchers {
		if call.failure == nil {
			failure = cmp.Or(failure, p.patch(r, patcher, call))
		}
	}
	if failure != nil && !p.failsOpen {
		r.add(Finding{Plugin: MutatingPolicy, policy: p.name, Doubt: slices.Concat(p.reads, call.reads).doubtIn(r), Message: p.with(call.binding) + ": " + p.describe(r, failure)})
	}
}

func (p *mutatingPolicy) patch(r *review, patcher patch.Patcher, call invocation) error {
	view, err := r.view(r.Kind.Version)
	if err != nil {
		return err
	}
	request := patch.Request{
		MatchedResource: r.resource, VersionedAttributes: view, Namespace: r.namespaceObject(),
		ObjectInterfaces:  admission.NewObjectInterfacesFromScheme(legacyscheme.Scheme),
		OptionalVariables: plugincel.OptionalVariableBindings{VersionedParams: call.parameter, Authorizer: noAuthorizer},
		TypeConverter:     managedfields.NewDeducedTypeConverter(),
	}
	if r.Known.Steps != nil {
		request.TypeConverter = r.Known.Steps.MergeTypes()
	}
	patched, err := patcher.Patch(p.compiler.CreateContext(context.Background()), request, celconfig.RuntimeCELCostBudget)
	if err != nil {
		return err
	}
	// A patch may hold values of CEL's own Go types, which going through JSON makes plain.
	plain := &unstructured.Unstructured{}
	text, err := patched.(*unstructured.Unstructured).MarshalJSON()
	if err = cmp.Or(err, plain.UnmarshalJSON(text)); err != nil {
		return err
	}
	object, err := r.decode(plain.Object)
	if err != nil {
		return err
	}
	if reflect.TypeOf(object) != reflect.TypeOf(r.object) {
		return errors.New("the patch changes the object's kind")
	}
	r.object, r.views, r.lastMutator = object, nil, Finding{Plugin: MutatingPolicy, Message: "once " + p.String() + " has changed it"}
	r.lastPolicy, r.hidesValues = p.String(), r.hidesValues || p.seesSecret(r)
	return nil
}

// doubtWrittenOld allows for what admission added to the live object when it was created, which an update keeps.
func (r *review) doubtWrittenOld() {
	if r.old == nil || !r.OldIsWritten {
		return
	}
	isForCreate := func(s scope) bool {
		_, matches := s.match(r, admission.Create)
		return matches
	}
	if slices.ContainsFunc(r.chain.mutatingWebhooks, func(w *webhook) bool { return isForCreate(w.scope) }) ||
		slices.ContainsFunc(r.chain.mutating, func(p *mutatingPolicy) bool {
			return isForCreate(p.scope) && slices.ContainsFunc(p.bindings, func(b binding) bool { return isForCreate(b.scope) })
		}) {
		r.doubt = "the live object may hold what admission added when it was created"
	}
}
