package testcluster

import (
	"context"
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/preadmit/preadmit/conformance/internal/object"
)

// applyClientSide takes the steps of kubectl apply, with the same patch libraries:
// https://github.com/kubernetes/kubectl/blob/v0.34.3/pkg/cmd/apply/patcher.go
func (c *Cluster) applyClientSide(ctx context.Context, o object.Object, dryRun []string) (object.Object, error) {
	resource, namespace, err := c.resourceOf(o)
	if err != nil {
		return nil, err
	}
	desired, err := withLastApplied(o, namespace)
	if err != nil {
		return nil, err
	}
	live, err := resource.Get(ctx, o.Name(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		dropNulls(desired.Object)
		return content(resource.Create(ctx, desired, metav1.CreateOptions{FieldManager: Applier, DryRun: dryRun}))
	}
	if err != nil {
		return nil, err
	}
	patchType, patch, err := c.threeWayPatch(desired, live)
	if err != nil {
		return nil, err
	}
	return content(resource.Patch(ctx, o.Name(), patchType, patch, metav1.PatchOptions{FieldManager: Applier, DryRun: dryRun}))
}

func withLastApplied(o object.Object, namespace string) (*unstructured.Unstructured, error) {
	desired := wrapped(o.With())
	desired.SetNamespace(namespace)
	stated, _, err := unstructured.NestedNullCoercingStringMap(desired.Object, "metadata", "annotations")
	if err != nil && o.At("metadata.annotations").IsSet() {
		return nil, err
	}
	annotations := map[string]string{}
	maps.Copy(annotations, stated)
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	desired.SetAnnotations(annotations)
	record, err := desired.MarshalJSON()
	annotations[corev1.LastAppliedConfigAnnotation] = string(record)
	desired.SetAnnotations(annotations)
	return desired, err
}

func (c *Cluster) threeWayPatch(desired, live *unstructured.Unstructured) (types.PatchType, []byte, error) {
	kind, err := c.Schema(desired.GroupVersionKind())
	if err != nil {
		return "", nil, err
	}
	original := []byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
	modified, _ := json.Marshal(desired.Object) // Both came from JSON.
	current, _ := json.Marshal(live.Object)
	if !kind.takesStrategicPatch {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
		return types.MergePatchType, patch, err
	}
	mergeKeys := strategicpatch.PatchMetaFromOpenAPIV3{Schema: kind.Root, SchemaList: kind.components}
	patch, err := strategicpatch.CreateThreeWayMergePatch(original, modified, current, mergeKeys, true)
	return types.StrategicMergePatchType, patch, err
}

func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, child any) bool { return child == nil })
		for _, child := range value {
			dropNulls(child)
		}
	case []any:
		for _, child := range value {
			dropNulls(child)
		}
	}
}
