package apiserver

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage/names"
	"k8s.io/kubernetes/pkg/apis/core"
)

// These are placeholders for what the server generates. No edit may write a value that contains one.
const (
	generatedUID    = "00000000-0000-4000-8000-70726561646d"
	generatedSuffix = "x7zq9"
)

// createResult is what the server's validation says of a new object.
type createResult struct {
	invalid field.ErrorList
	// tolerated marks the errors that the server does not raise when a live object is applied unchanged.
	tolerated map[*field.Error]bool
	// warnings are given only for a valid object.
	warnings []string
}

// validateCreate does what the server's generic store does between decoding and writing, and changes the object likewise.
func validateCreate(strategy rest.RESTCreateStrategy, kind kschema.GroupVersionKind, object runtime.Object, namespace string) createResult {
	metadata, err := meta.Accessor(object)
	if err != nil {
		return createResult{invalid: field.ErrorList{field.InternalError(field.NewPath("metadata"), err)}}
	}
	found := createResult{tolerated: map[*field.Error]bool{}}
	if len(metadata.GetManagedFields()) > 0 {
		found.invalid = append(found.invalid, statedManagedFields())
	}
	canBeLive := metadata.GetName() != ""
	metadata.SetManagedFields(nil)
	rest.WipeObjectMetaSystemFields(metadata)
	metadata.SetUID(generatedUID)
	metadata.SetCreationTimestamp(metav1.NewTime(time.Unix(1, 0)))
	if prefix := metadata.GetGenerateName(); metadata.GetName() == "" && prefix != "" {
		metadata.SetName(prefix[:min(len(prefix), names.MaxGeneratedNameLength)] + generatedSuffix)
	}
	namespace = cmp.Or(metadata.GetNamespace(), namespace, metav1.NamespaceDefault)
	if !strategy.NamespaceScoped() {
		namespace = ""
	}
	metadata.SetNamespace(namespace)

	ctx := requestContext("create", kind, namespace)
	strategy.PrepareForCreate(ctx, object)
	validated := object
	switch typed := object.(type) {
	case *core.Service:
		var refused field.ErrorList
		validated, refused = allocated(typed)
		found.invalid = append(found.invalid, refused...)
		for _, one := range refused {
			// The allocator of an update lets two protocols share any node port.
			found.tolerated[one] = canBeLive && strings.HasSuffix(one.Field, ".nodePort")
		}
	case *core.Pod:
		validated = withServiceAccount(*typed)
	}
	invalid := rest.ValidateCreate(ctx, validated, withFewErrors(strategy))
	if len(invalid) == 0 {
		invalid = tooNewExpressions(validated)
	}
	if len(invalid) > 0 && len(invalid) < maxErrors && canBeLive {
		found.tolerate(requestContext("update", kind, namespace), strategy, validated, invalid)
	}
	found.invalid = append(found.invalid, invalid...)
	if len(found.invalid) == 0 {
		found.warnings = warningsOnCreate(ctx, strategy, validated)
		strategy.Canonicalize(object)
	}
	return found
}

var managedFieldsPath = field.NewPath("metadata", "managedFields")

func statedManagedFields() *field.Error {
	return field.Forbidden(managedFieldsPath, "a server-side apply may not state it")
}

func requestContext(verb string, kind kschema.GroupVersionKind, namespace string) context.Context {
	ctx := request.WithNamespace(logr.NewContext(context.Background(), logr.Discard()), namespace)
	info := &request.RequestInfo{IsResourceRequest: true, Verb: verb, APIGroup: kind.Group, APIVersion: kind.Version}
	return request.WithRequestInfo(ctx, info)
}

// tolerate validates the object as an update of itself. The server lets a live object keep
// a value that has since become invalid: https://github.com/kubernetes/enhancements/issues/4008.
func (f createResult) tolerate(ctx context.Context, strategy rest.RESTCreateStrategy, object runtime.Object, invalid field.ErrorList) {
	updates, canUpdate := strategy.(rest.RESTUpdateStrategy)
	// An update does not check the name, but no object has ever been stored under an invalid one.
	isOfName := func(e *field.Error) bool { return e.Field == "metadata.name" || e.Field == "metadata.namespace" }
	if !canUpdate || slices.ContainsFunc(invalid, isOfName) {
		return
	}
	live := object.DeepCopyObject()
	metadata, _ := meta.Accessor(live) // The caller has used it.
	metadata.SetResourceVersion("1")
	stillInvalid := map[string]bool{}
	for _, e := range rest.ValidateUpdate(ctx, live.DeepCopyObject(), live, updates) {
		stillInvalid[e.Field] = true
	}
	for _, e := range invalid {
		f.tolerated[e] = !stillInvalid[e.Field]
	}
}

// canBeLive reports whether some cluster may have the object in spite of the errors.
func (f createResult) canBeLive() bool {
	return !slices.ContainsFunc(f.invalid, func(e *field.Error) bool { return !f.tolerated[e] })
}

const maxErrors = 1000

// fewErrors cuts a strategy's list of errors short, since the library takes quadratic time over it.
type fewErrors struct {
	rest.RESTCreateStrategy
	rest.DeclarativeValidationStrategy
}

func withFewErrors(strategy rest.RESTCreateStrategy) rest.RESTCreateStrategy {
	if declarative, isDeclarative := strategy.(rest.DeclarativeValidationStrategy); isDeclarative {
		return fewErrors{strategy, declarative}
	}
	return strategy
}

func (f fewErrors) Validate(ctx context.Context, object runtime.Object) field.ErrorList {
	invalid := f.RESTCreateStrategy.Validate(ctx, object)
	return invalid[:min(len(invalid), maxErrors)]
}

// withServiceAccount returns a Pod as the ServiceAccount admission plugin hands it to validation.
func withServiceAccount(pod core.Pod) *core.Pod {
	if _, isMirror := pod.Annotations[core.MirrorPodAnnotationKey]; !isMirror {
		pod.Spec.ServiceAccountName = cmp.Or(pod.Spec.ServiceAccountName, "default")
		pod.Spec.DeprecatedServiceAccount = pod.Spec.ServiceAccountName //nolint:staticcheck // Validation wants the two equal.
	}
	return &pod
}
