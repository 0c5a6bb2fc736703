package admission

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
)

// MutatingPolicy is the plugin MutatingAdmissionPolicy.
const MutatingPolicy Plugin = "MutatingAdmissionPolicy"

var (
	mutatingPolicyKind  = schema.GroupKind{Group: registrationv1.GroupName, Kind: string(MutatingPolicy)}
	mutatingBindingKind = schema.GroupKind{Group: registrationv1.GroupName, Kind: "MutatingAdmissionPolicyBinding"}

	mutatingPolicyPlugin = plugin{
		load: loadMutatingPolicies, kinds: []schema.GroupKind{mutatingPolicyKind, mutatingBindingKind}, mutates: true,
	}
)

type mutatingPolicies struct {
	noop
	policies []mutatingPolicy
}

type mutatingPolicy struct {
	*boundPolicy
	*mutatingProgram
}

type mutatingProgram struct {
	spec registrationv1.MutatingAdmissionPolicySpec

	// These are set once the policy is compiled.
	compiler *plugincel.CompositedCompiler
	patchers []patch.Patcher
	reads    reads
}

func loadMutatingPolicies(c *Chain) step {
	bindings := map[string][]binding{}
	for _, e := range load[registrationv1.MutatingAdmissionPolicyBinding](c, mutatingBindingKind) {
		spec := e.value.Spec
		b := binding{name: e.name, scope: newScope(spec.MatchResources), ref: spec.ParamRef, flaw: findTypo(c, e)}
		bindings[spec.PolicyName] = append(bindings[spec.PolicyName], b)
	}
	entries := load[registrationv1.MutatingAdmissionPolicy](c, mutatingPolicyKind)
	bindMisspelled(bindings, entries)
	var s mutatingPolicies
	for _, e := range entries {
		spec := e.value.Spec
		common := policySpec{spec.MatchConstraints, spec.FailurePolicy, spec.ParamKind, len(spec.Mutations), spec.String}
		if bound, program := bind(c, MutatingPolicy, e, common, bindings[e.name], &mutatingProgram{spec: spec}); bound != nil {
			s.policies = append(s.policies, mutatingPolicy{bound, program})
			c.mutators = append(c.mutators, bound)
		}
	}
	c.dependsOnOrder = c.dependsOnOrder || len(s.policies) > 1
	return s
}

func (p *mutatingProgram) compile() (matchConditions conditions, err error) {
	declared := declarations{HasParams: p.spec.ParamKind != nil, HasAuthorizer: true}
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
		p.patchers = append(p.patchers, patcher(evaluator))
		p.reads = union(p.reads, variables.of(expression.GetExpression()))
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

func (s mutatingPolicies) mayApply(r *review) bool {
	return slices.ContainsFunc(s.policies, func(p mutatingPolicy) bool { return r.mayMatch(p.mayMatch) })
}

// mutate gives a second turn to the built-in steps, and then to each policy that asks for one if the object has changed since its first.
func (s mutatingPolicies) mutate(ctx context.Context, r *review) {
	leftBy := map[mutatingPolicy]runtime.Object{}
	for _, p := range inOrder(r, s.policies) {
		p.each(ctx, r, func(call invocation) {
			p.apply(ctx, r, call)
			leftBy[p] = r.object.DeepCopyObject()
		})
	}
	if len(leftBy) == 0 {
		return
	}
	r.reinvokeBuiltins(ctx)
	for _, p := range inOrder(r, s.policies) {
		mayRunAgain := leftBy[p] != nil && p.spec.ReinvocationPolicy == registrationv1.IfNeededReinvocationPolicy
		if mayRunAgain && !reflect.DeepEqual(leftBy[p], r.object) {
			p.each(ctx, r, func(call invocation) { p.apply(ctx, r, call) })
		}
	}
}

func (p mutatingPolicy) apply(ctx context.Context, r *review, call invocation) {
	if unknown := p.reads.unknownIn(r); unknown != "" {
		p.skip(r, unknown)
		return
	}
	failure := call.failure
	if failure == nil {
		for _, patcher := range p.patchers {
			failure = cmp.Or(failure, p.patch(ctx, r, patcher, call))
		}
	}
	if failure != nil && !p.failsOpen {
		r.add(Finding{
			Plugin: MutatingPolicy, Policy: p.name, Certainty: apiserver.Doubted(union(p.reads, call.reads).doubtIn(r)),
			Message: p.nameWith(call.binding) + ": " + p.describeFailure(r, failure.Error()),
		})
	}
}

func (p mutatingPolicy) patch(ctx context.Context, r *review, patcher patch.Patcher, call invocation) error {
	if err := r.patch(p.compiler.CreateContext(ctx), patcher, call.parameter); err != nil {
		return err
	}
	r.changedBy(MutatingPolicy, p.String(), p.seesSecret(r))
	return nil
}

// patch changes the object as a mutating policy says. The parameter may be nil.
func (r *review) patch(ctx context.Context, patcher patch.Patcher, parameter runtime.Object) error {
	view, err := r.view(r.Kind.Version)
	if err != nil {
		return err
	}
	request := patch.Request{
		MatchedResource: r.resource, VersionedAttributes: view, Namespace: r.namespaceObject(),
		ObjectInterfaces:  admission.NewObjectInterfacesFromScheme(legacyscheme.Scheme),
		OptionalVariables: plugincel.OptionalVariableBindings{VersionedParams: parameter, Authorizer: noAuthorizer},
		TypeConverter:     managedfields.NewDeducedTypeConverter(),
	}
	if r.Type.Endpoint != nil {
		request.TypeConverter = r.Type.Endpoint.MergeTypes()
	}
	patched, err := patcher.Patch(ctx, request, celconfig.RuntimeCELCostBudget)
	if err != nil {
		return err
	}
	// A patch may leave values of CEL's own Go types. A round trip through JSON makes them plain.
	plain := &unstructured.Unstructured{}
	text, err := patched.(*unstructured.Unstructured).MarshalJSON()
	if err := cmp.Or(err, plain.UnmarshalJSON(text)); err != nil {
		return err
	}
	return r.replaceObject(plain.Object)
}

func (r *review) replaceObject(value map[string]any) error {
	object, err := r.decode(value)
	if err != nil {
		return err
	}
	if reflect.TypeOf(object) != reflect.TypeOf(r.object) {
		return errors.New("the patch changes the object's kind")
	}
	r.object = object
	r.views = nil
	return nil
}

// changedBy records a policy that has changed the object.
func (r *review) changedBy(plugin Plugin, policy string, seesSecret bool) {
	r.lastChange = change{plugin: plugin, description: "once " + policy + " has changed it", by: policy}
	r.mayHaveSecret = r.mayHaveSecret || seesSecret
}
