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

// stored is the environment of a policy that the cluster has taken, which has every library in every version.
const stored = environment.StoredExpressions

// noAuthorizer lets an expression run whose result is then not used.
var noAuthorizer = authorizer.AuthorizerFunc(func(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
	return authorizer.DecisionNoOpinion, "", nil
})

func baseEnvironment() *environment.EnvSet {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
}

// sharedCompiler serves whatever has no variables. Making a compiler costs more than compiling most policies.
var sharedCompiler = sync.OnceValue(func() plugincel.ConditionCompiler { return plugincel.NewConditionCompiler(baseEnvironment()) })

func compilerWith(variables []registrationv1.Variable, declared plugincel.OptionalVariableDeclarations) (*plugincel.CompositedCompiler, error) {
	compiler, err := plugincel.NewCompositedCompiler(baseEnvironment())
	if err != nil {
		return nil, err
	}
	for _, variable := range variables {
		if result := compiler.CompileAndStoreVariable(&validating.Variable{Name: variable.Name, Expression: variable.Expression}, declared, stored); result.Error != nil {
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

func compileConditions(stated []registrationv1.MatchCondition, compiler plugincel.ConditionCompiler, declared plugincel.OptionalVariableDeclarations, variables variableReads) conditions {
	var compiled conditions
	var expressions []plugincel.ExpressionAccessor
	for i := range stated {
		expressions = append(expressions, (*matchconditions.MatchCondition)(&stated[i]))
		compiled.reads = append(compiled.reads, variables.of(stated[i].Expression))
	}
	compiled.evaluator = compiler.CompileCondition(expressions, declared, stored)
	return compiled
}

// hold follows the server, where one false condition outweighs the errors of others. It also outweighs what is not known.
func (c conditions) hold(r *review, view *admission.VersionedAttributes, parameter runtime.Object) (mayHold bool, unknown string, err error) {
	if len(c.reads) == 0 {
		return true, "", nil
	}
	request := plugincel.CreateAdmissionRequest(view.Attributes, metav1.GroupVersionResource(r.resource), metav1.GroupVersionKind(view.VersionedKind))
	bound := plugincel.OptionalVariableBindings{VersionedParams: parameter, Authorizer: noAuthorizer}
	results, _, err := c.evaluator.ForInput(context.Background(), view, request, bound, nil, celconfig.RuntimeCELCostBudgetMatchConditions)
	for i, result := range results {
		switch needed := c.reads[i].unknownIn(r); {
		case needed != "":
			unknown = needed
		case result.Error != nil:
			err = cmp.Or(err, result.Error)
		case result.EvalResult.Value() == false:
			return false, "", nil
		}
	}
	return true, unknown, err
}
