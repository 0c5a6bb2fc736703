package admission

import (
	"cmp"
	"context"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/cel/environment"
)

// stored is the CEL environment for a policy that the cluster has accepted. It has every library in every version.
const stored = environment.StoredExpressions

// noAuthorizer keeps an expression that needs the authorizer from failing. The result of such an expression is not used.
var noAuthorizer = authorizer.AuthorizerFunc(func(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
	return authorizer.DecisionNoOpinion, "", nil
})

// declarations says which of params and authorizer an expression may use.
type declarations = plugincel.OptionalVariableDeclarations

func baseEnvironment() *environment.EnvSet {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
}

// sharedCompiler is for webhooks and for policies with no variables. Making a compiler costs more than compiling most policies.
var sharedCompiler = sync.OnceValue(func() plugincel.ConditionCompiler { return plugincel.NewConditionCompiler(baseEnvironment()) })

func compilerWith(variables []registrationv1.Variable, declared declarations) (*plugincel.CompositedCompiler, error) {
	compiler, err := plugincel.NewCompositedCompiler(baseEnvironment())
	if err != nil {
		return nil, err
	}
	for _, variable := range variables {
		expression := &validating.Variable{Name: variable.Name, Expression: variable.Expression}
		if result := compiler.CompileAndStoreVariable(expression, declared, stored); result.Error != nil {
			return nil, result.Error
		}
	}
	return compiler, nil
}

// conditions is the match conditions of a policy or webhook.
type conditions struct {
	evaluator plugincel.ConditionEvaluator
	reads     []reads
}

func compileConditions(
	stated []registrationv1.MatchCondition, compiler plugincel.ConditionCompiler, declared declarations, variables variableReads,
) conditions {
	var compiled conditions
	var expressions []plugincel.ExpressionAccessor
	for i := range stated {
		expressions = append(expressions, (*matchconditions.MatchCondition)(&stated[i]))
		compiled.reads = append(compiled.reads, variables.of(stated[i].Expression))
	}
	compiled.evaluator = compiler.CompileCondition(expressions, declared, stored)
	return compiled
}

// outcome is the result of match conditions.
type outcome struct {
	isFalse bool
	// unknown says what a condition needs that is not known, or is "".
	unknown string
	err     error
}

// evaluate follows the server, where one false condition outweighs the errors of others. It also outweighs what is not known.
func (c conditions) evaluate(ctx context.Context, r *review, view *admission.VersionedAttributes, parameter runtime.Object) outcome {
	if len(c.reads) == 0 {
		return outcome{}
	}
	resource, kind := metav1.GroupVersionResource(r.resource), metav1.GroupVersionKind(view.VersionedKind)
	request := plugincel.CreateAdmissionRequest(view.Attributes, resource, kind)
	bound := plugincel.OptionalVariableBindings{VersionedParams: parameter, Authorizer: noAuthorizer}
	results, _, err := c.evaluator.ForInput(ctx, view, request, bound, nil, celconfig.RuntimeCELCostBudgetMatchConditions)
	all := outcome{err: err}
	for i, result := range results {
		switch needed := c.reads[i].unknownIn(r); {
		case needed != "":
			all.unknown = needed
		case result.Error != nil:
			all.err = cmp.Or(all.err, result.Error)
		case result.EvalResult.Value() == false:
			return outcome{isFalse: true}
		}
	}
	return all
}
