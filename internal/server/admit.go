package server

import (
	"cmp"
	"context"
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

// These stand for what the server makes up for each object. Nothing that holds one may be written.
const (
	generatedUID    = "00000000-0000-4000-8000-70726561646d"
	generatedSuffix = "x7zq9"
)

// admit does what the server's generic store does between decoding and writing, and changes the object likewise.
func admit(strategy rest.RESTCreateStrategy, kind kschema.GroupVersionKind, object runtime.Object, namespace string) field.ErrorList {
	metadata, err := meta.Accessor(object)
	if err != nil {
		return field.ErrorList{field.InternalError(field.NewPath("metadata"), err)}
	}
	var faults field.ErrorList
	if len(metadata.GetManagedFields()) > 0 {
		faults = append(faults, field.Forbidden(field.NewPath("metadata", "managedFields"), "a server-side apply may not state it"))
	}
	metadata.SetManagedFields(nil)
	rest.WipeObjectMetaSystemFields(metadata)
	metadata.SetUID(generatedUID)
	metadata.SetCreationTimestamp(metav1.NewTime(time.Unix(1, 0)))
	if prefix := metadata.GetGenerateName(); metadata.GetName() == "" && prefix != "" {
		metadata.SetName(prefix[:min(len(prefix), names.MaxGeneratedNameLength)] + generatedSuffix)
	}
	if namespace = cmp.Or(metadata.GetNamespace(), namespace, metav1.NamespaceDefault); !strategy.NamespaceScoped() {
		namespace = ""
	}
	metadata.SetNamespace(namespace)

	ctx := request.WithNamespace(logr.NewContext(context.Background(), logr.Discard()), namespace)
	ctx = request.WithRequestInfo(ctx, &request.RequestInfo{IsResourceRequest: true, Verb: "create", APIGroup: kind.Group, APIVersion: kind.Version})
	strategy.PrepareForCreate(ctx, object)
	validated := object
	switch typed := object.(type) {
	case *core.Service:
		var refused field.ErrorList
		validated, refused = allocated(typed)
		faults = append(faults, refused...)
	case *core.Pod:
		validated = withServiceAccount(*typed)
	}
	if faults = append(faults, rest.ValidateCreate(ctx, validated, withFewFaults(strategy))...); len(faults) == 0 {
		strategy.Canonicalize(object)
	}
	return faults
}

// fewFaults cuts a strategy's list of faults short, since the library then takes time by the square of its length.
type fewFaults struct {
	rest.RESTCreateStrategy
	rest.DeclarativeValidationStrategy
}

func withFewFaults(strategy rest.RESTCreateStrategy) rest.RESTCreateStrategy {
	if declarative, isDeclarative := strategy.(rest.DeclarativeValidationStrategy); isDeclarative {
		return fewFaults{strategy, declarative}
	}
	return strategy
}

func (f fewFaults) Validate(ctx context.Context, object runtime.Object) field.ErrorList {
	const most = 1000
	faults := f.RESTCreateStrategy.Validate(ctx, object)
	return faults[:min(len(faults), most)]
}

// withServiceAccount returns a Pod as the ServiceAccount admission plugin hands it to validation.
func withServiceAccount(pod core.Pod) *core.Pod {
	if _, isMirror := pod.Annotations[core.MirrorPodAnnotationKey]; !isMirror {
		pod.Spec.ServiceAccountName = cmp.Or(pod.Spec.ServiceAccountName, "default")
		pod.Spec.DeprecatedServiceAccount = pod.Spec.ServiceAccountName //nolint:staticcheck // Validation wants the two equal.
	}
	return &pod
}
