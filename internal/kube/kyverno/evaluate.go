package kyverno

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/cel/lazy"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Request is what a policy sees. Nothing in it is changed.
type Request struct {
	Kind     schema.GroupVersionKind
	Resource schema.GroupVersionResource
	// Old is nil for a create.
	Object, Old map[string]any
	// Namespace is "" if it is not known, and NamespaceObject nil.
	Namespace       string
	NamespaceObject map[string]any
	IsClusterScoped bool
}

// Operation returns CREATE or UPDATE.
func (r Request) Operation() string {
	if r.Old != nil {
		return string(admission.Update)
	}
	return string(admission.Create)
}

// Answer is one thing that a policy says of a request. A request that passes gets none.
type Answer struct {
	// Unknown, if set, says as a clause why some of the policy is not evaluated. The other fields are then empty.
	Unknown string
	// Message may quote the object. Fixed says the same in the policy's own words, and is "" for an expression that fails.
	Message, Fixed string
	// Expression is the one that refuses.
	Expression string
}

// IsFailure reports whether an expression ends in an error, as opposed to being false.
func (a Answer) IsFailure() bool { return a.Unknown == "" && a.Fixed == "" }

// Validate returns an answer for each validation that does not pass, although Kyverno stops at the first.
func (f *Form) Validate(ctx context.Context, request Request) (answers []Answer) {
	e := f.start(ctx, request)
	if applies, instead := e.applies(); !applies {
		return instead
	}
	if f.policy.checksImages() {
		return []Answer{{Unknown: needsRegistry}}
	}
	for _, v := range f.Validations {
		switch result := e.of(v.Expression); {
		case result == types.True:
		case result == types.False:
			answers = append(answers, e.refusalBy(v))
		// A later expression may count on what an earlier one has made sure of.
		case len(answers) == 0 || types.IsUnknown(result):
			answers = append(answers, noResult(v.Expression, result))
		}
	}
	return e.unlessExcused(answers)
}

// Mutate hands each patch to apply, which returns the changed object. It stops at the first that gives an answer.
func (f *Form) Mutate(ctx context.Context, request Request, apply func(patch.Patcher) (map[string]any, error)) []Answer {
	e := f.start(ctx, request)
	if applies, instead := e.applies(); !applies {
		return instead
	}
	if e.mayBeExcused != "" {
		return []Answer{{Unknown: e.mayBeExcused}}
	}
	for _, m := range f.Mutations {
		expression, patcherOf := "", patch.NewJSONPatcher
		switch {
		case m.PatchType == registrationv1.PatchTypeJSONPatch && m.JSONPatch != nil:
			expression = m.JSONPatch.Expression
		case m.PatchType == registrationv1.PatchTypeApplyConfiguration && m.ApplyConfiguration != nil:
			expression, patcherOf = m.ApplyConfiguration.Expression, patch.NewApplyConfigurationPatcher
		default:
			continue
		}
		result := e.of(expression)
		if types.IsUnknownOrError(result) {
			return []Answer{noResult(expression, result)}
		}
		changed, err := apply(patcherOf(evaluated{result}))
		if err != nil {
			return []Answer{{Message: err.Error(), Expression: expression}}
		}
		e.inputs["object"] = changed
	}
	return nil
}

// evaluated hands a result to the server's patchers, which expect to evaluate an expression themselves.
type evaluated struct{ result ref.Val }

func (evaluated) CompilationErrors() []error { return nil }

func (e evaluated) ForInput(
	_ context.Context, _ *admission.VersionedAttributes, _ *admissionv1.AdmissionRequest, _ plugincel.OptionalVariableBindings,
	_ *corev1.Namespace, budget int64,
) (plugincel.EvaluationResult, int64, error) {
	return plugincel.EvaluationResult{EvalResult: e.result}, budget, nil
}

func noResult(expression string, result ref.Val) Answer {
	if reason := reasonOf(result); reason != "" {
		return Answer{Unknown: reason}
	}
	if err, isError := result.(*types.Err); isError {
		return Answer{Message: "an expression fails: " + err.Error(), Expression: expression}
	}
	return Answer{Message: "an expression gives a " + result.Type().TypeName(), Expression: expression}
}

// evaluation is one form at work on one request.
type evaluation struct {
	*Form
	ctx    context.Context
	inputs map[string]any
	// mayBeExcused says, as a clause, why it is not known whether an exception applies.
	mayBeExcused string
}

func (f *Form) start(ctx context.Context, r Request) *evaluation {
	e := &evaluation{Form: f, ctx: ctx, inputs: inputsOf(r)}
	variables := lazy.NewMapValue(types.NewObjectType("variables"))
	for _, v := range f.Variables {
		isPending := false
		variables.Append(v.Name, func(*lazy.MapValue) ref.Val {
			if isPending {
				return types.NewErr("the variable %s reads itself", v.Name)
			}
			isPending = true
			return e.of(v.Expression)
		})
	}
	e.inputs["variables"] = variables
	return e
}

func inputsOf(r Request) map[string]any {
	kind := map[string]any{"group": r.Kind.Group, "version": r.Kind.Version, "kind": r.Kind.Kind}
	resource := map[string]any{"group": r.Resource.Group, "version": r.Resource.Version, "resource": r.Resource.Resource}
	metadata := manifest.Field{Value: r.Object}.Get("metadata")
	request := map[string]any{
		"kind": kind, "requestKind": kind, "resource": resource, "requestResource": resource, "name": metadata.Get("name").Text(),
		"operation": r.Operation(), "dryRun": false, "namespace": r.Namespace, "object": r.Object, "oldObject": nil,
		"userInfo": unknown(needsRequester), "options": unknown(needsRequester), "uid": unknown(needsRequester),
	}
	if r.Old != nil {
		request["oldObject"] = r.Old
	}
	inputs := map[string]any{"request": request, "oldObject": request["oldObject"], "namespaceObject": r.NamespaceObject}
	switch {
	case r.IsClusterScoped:
		inputs["namespaceObject"] = nil
	case r.NamespaceObject == nil:
		inputs["namespaceObject"] = namespaceNamed(r.Namespace)
	}
	switch {
	case r.Kind.GroupKind() == schema.GroupKind{Kind: "Namespace"}:
		request["namespace"] = request["name"]
	case !r.IsClusterScoped && r.Namespace == "":
		object, fields := maps.Clone(r.Object), maps.Clone(metadata.Map())
		object["metadata"], fields["namespace"] = fields, unknown(needsNamespace)
		request["object"], request["namespace"] = object, unknown(needsNamespace)
	}
	inputs["object"] = request["object"]
	return inputs
}

// namespaceNamed is a Namespace of which nothing else is known.
func namespaceNamed(name string) map[string]any {
	missing := unknown(needsNamespace)
	metadata := map[string]any{"name": name, "labels": missing, "annotations": missing, "uid": missing, "creationTimestamp": missing}
	if name == "" {
		metadata["name"] = missing
	}
	return map[string]any{"metadata": metadata, "spec": missing, "status": missing}
}

func (e *evaluation) of(expression string) ref.Val {
	program, err := compile(expression)
	if err != nil {
		return types.WrapErr(err)
	}
	result, _, err := program.ContextEval(e.ctx, e.inputs)
	if err != nil {
		return types.WrapErr(err)
	}
	return result
}

// all is true if every condition is. One that is false outweighs what is not known, and that outweighs an error.
func (e *evaluation) all(conditions []string) (result ref.Val, decisive string) {
	result = types.True
	for _, condition := range conditions {
		switch one := e.of(condition); {
		case one == types.False:
			return one, condition
		case one != types.True && !types.IsUnknown(result):
			result, decisive = one, condition
		}
	}
	return result, decisive
}

// applies tests the exceptions and the match conditions. instead is what the policy says if those have no result.
func (e *evaluation) applies() (applies bool, instead []Answer) {
	if e.isExcused() {
		return false, nil
	}
	var conditions []string
	for _, condition := range e.MatchConditions {
		conditions = append(conditions, condition.Expression)
	}
	switch result, decisive := e.all(conditions); {
	case result == types.True:
		return true, nil
	case result == types.False || (e.policy.FailsOpen && !types.IsUnknown(result)):
		return false, nil
	case e.policy.checksImages():
		return false, []Answer{{Unknown: needsRegistry}}
	default:
		return false, e.unlessExcused([]Answer{noResult(decisive, result)})
	}
}

// isExcused reports whether an exception lifts the whole policy, and otherwise gives it what the exceptions allow.
func (e *evaluation) isExcused() bool {
	images, values := []string{}, []string{}
	for _, exception := range e.policy.exceptions {
		switch result, _ := e.all(exception.conditions); {
		case result == types.False:
		case result != types.True:
			e.mayBeExcused = "the PolicyException " + exception.name + " may lift"
		case exception.expiry != "": // A verdict that read the clock could not be kept.
			e.mayBeExcused = "the PolicyException " + exception.name + " lifts until " + exception.expiry
		case len(exception.images)+len(exception.values) == 0:
			return true
		default:
			images, values = append(images, exception.images...), append(values, exception.values...)
		}
	}
	e.inputs["exceptions"] = map[string]any{"allowedImages": images, "allowedValues": values}
	return false
}

func (e *evaluation) unlessExcused(answers []Answer) []Answer {
	if len(answers) > 0 && e.mayBeExcused != "" {
		return []Answer{{Unknown: e.mayBeExcused}}
	}
	return answers
}

func (e *evaluation) refusalBy(v registrationv1.Validation) Answer {
	answer := Answer{Fixed: cmp.Or(v.Message, fmt.Sprint("failed expression: ", v.Expression)), Expression: v.Expression}
	if v.MessageExpression != "" {
		answer.Message, _ = e.of(v.MessageExpression).Value().(string)
	}
	answer.Message = cmp.Or(answer.Message, answer.Fixed)
	return answer
}
