package apiserver

import (
	"sync"

	celgo "github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/apiserver/pkg/util/compatibility"
	basecompatibility "k8s.io/component-base/compatibility"
	"k8s.io/kubernetes/pkg/apis/admissionregistration"
	admissionvalidation "k8s.io/kubernetes/pkg/apis/admissionregistration/validation"

	"github.com/preadmit/preadmit/internal/lib/parallel"
)

// celVersion is the release whose CEL libraries and formats a new expression may use. It is the one
// before the server's own, so that a cluster can be rolled back.
func celVersion(minor uint) *version.Version { return version.MajorMinor(1, minor-1) }

// setCELVersion is process-wide, like the feature gates that it goes with.
func setCELVersion(minor uint) {
	effective := compatibility.DefaultComponentGlobalsRegistry.EffectiveVersionFor(basecompatibility.DefaultKubeComponent)
	effective.(basecompatibility.MutableEffectiveVersion).SetMinCompatibilityVersion(celVersion(minor))
}

// fixSharedCompiler makes the libraries build, at the newest version, the compiler that they keep for the life of
// the process. Otherwise the first cluster's version would apply to all. [tooNewExpressions] makes up for it.
var fixSharedCompiler = sync.OnceFunc(func() {
	Emulate(newestMinor, func() {
		admissionvalidation.ValidateValidatingAdmissionPolicy(&admissionregistration.ValidatingAdmissionPolicy{
			Spec: admissionregistration.ValidatingAdmissionPolicySpec{Validations: []admissionregistration.Validation{{Expression: "true"}}},
		})
	})
})

var compilersByMinor parallel.Memo[uint, plugincel.Compiler]

// tooNewExpressions compiles, for the emulated version, what the libraries gave to their shared compiler.
func tooNewExpressions(object runtime.Object) (invalid field.ErrorList) {
	for path, text := range sharedExpressions(object) {
		current := environment.DefaultCompatibilityVersion()
		if current.AtLeast(celVersion(newestMinor)) {
			return nil
		}
		compiler, _ := compilersByMinor.Get(current.Minor(), func() (plugincel.Compiler, error) {
			return plugincel.NewCompiler(environment.MustBaseEnvSet(current)), nil
		})
		declared := plugincel.OptionalVariableDeclarations{HasParams: true, HasAuthorizer: true}
		if result := compiler.CompileCELExpression(anyExpression(text), declared, environment.NewExpressions); result.Error != nil {
			invalid = append(invalid, field.Invalid(path, text, result.Error.Detail))
		}
	}
	return invalid
}

func sharedExpressions(object runtime.Object) map[*field.Path]string {
	expressions := map[*field.Path]string{}
	add := func(path *field.Path, text string) {
		if text != "" {
			expressions[path] = text
		}
	}
	addConditions := func(parent *field.Path, conditions []admissionregistration.MatchCondition) {
		for i, condition := range conditions {
			add(parent.Child("matchConditions").Index(i).Child("expression"), condition.Expression)
		}
	}
	switch typed := object.(type) {
	case *admissionregistration.ValidatingWebhookConfiguration:
		for i, webhook := range typed.Webhooks {
			addConditions(field.NewPath("webhooks").Index(i), webhook.MatchConditions)
		}
	case *admissionregistration.MutatingWebhookConfiguration:
		for i, webhook := range typed.Webhooks {
			addConditions(field.NewPath("webhooks").Index(i), webhook.MatchConditions)
		}
	case *admissionregistration.MutatingAdmissionPolicy:
		addConditions(field.NewPath("spec"), typed.Spec.MatchConditions)
	case *admissionregistration.ValidatingAdmissionPolicy:
		spec := field.NewPath("spec")
		addConditions(spec, typed.Spec.MatchConditions)
		if len(typed.Spec.Variables) > 0 {
			break // Such a policy gets a compiler of its own.
		}
		for i, validation := range typed.Spec.Validations {
			add(spec.Child("validations").Index(i).Child("expression"), validation.Expression)
			add(spec.Child("validations").Index(i).Child("messageExpression"), validation.MessageExpression)
		}
		for i, annotation := range typed.Spec.AuditAnnotations {
			add(spec.Child("auditAnnotations").Index(i).Child("valueExpression"), annotation.ValueExpression)
		}
	}
	return expressions
}

// anyExpression may be of any type, which the libraries have checked already.
type anyExpression string

func (e anyExpression) GetExpression() string    { return string(e) }
func (anyExpression) ReturnTypes() []*celgo.Type { return []*celgo.Type{celgo.AnyType} }
