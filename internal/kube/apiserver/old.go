package apiserver

import (
	"cmp"
	"errors"
	"reflect"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/manifest"
)

// oldObject is what is known of the object that a request meets, in the request's version.
type oldObject struct {
	// stored has the object as the server holds it, and then what else it may be where the server chose a value.
	stored []map[string]any
	// lastApplied is nil when it is not known.
	lastApplied map[string]any
	// owners are those of a live object that states them.
	owners                 []metav1.ManagedFieldsEntry
	isLive, isOtherVersion bool
}

var (
	errOldUnreadable = errors.New("the old object cannot be read as this kind")
	errOldRefused    = errors.New("the server would not have stored the old object as it is written")
)

// isLive tells a copy from a cluster from an object as it was written.
func isLive(object map[string]any) bool {
	metadata := manifest.Field{Value: object, Exists: true}.Get("metadata")
	return metadata.Get("uid").Text() != "" || metadata.Get("resourceVersion").Text() != "" || metadata.Get("managedFields").Len() > 0 ||
		metadata.Get("annotations", corev1.LastAppliedConfigAnnotation).Text() != ""
}

// readOld works out what was stored and who applied what.
func (u *updater) readOld(given, sent map[string]any, namespace string) (oldObject, error) {
	stated := &unstructured.Unstructured{Object: given}
	old := oldObject{isLive: isLive(given), isOtherVersion: stated.GroupVersionKind() != u.kind, owners: stated.GetManagedFields()}
	for i := range old.owners {
		old.owners[i].APIVersion = u.kind.GroupVersion().String()
	}
	bare := addressed(given, stated.GroupVersionKind(), namespace)
	annotation := manifest.Field{Value: given, Exists: true}.Get("metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	var annotated map[string]any
	switch {
	case !old.isLive:
		old.lastApplied = addressed(given, u.kind, namespace)
	case kjson.Unmarshal([]byte(annotation.Text()), &annotated) == nil && annotated != nil:
		old.lastApplied = addressed(annotated, u.kind, namespace)
	}
	// Where values are chosen by the server, a request that states one may well state the chosen one.
	for _, chosen := range []map[string]any{nil, sent} {
		object, err := u.resource.read(bare)
		if err != nil {
			return old, errOldUnreadable
		}
		if !old.isLive {
			if !admit(u.resource.strategy(), u.kind, object, namespace).canBeLive() {
				return old, errOldRefused
			}
			settle(object, manifest.Field{Value: given, Exists: true}, manifest.Field{Value: chosen, Exists: true})
		}
		stored, err := u.resource.readBack(object)
		if err != nil {
			return old, errOldUnreadable
		}
		identity := &unstructured.Unstructured{Object: stored}
		identity.SetUID(cmp.Or(stated.GetUID(), generatedUID))
		if len(old.stored) == 0 || !reflect.DeepEqual(stored, old.stored[0]) {
			old.stored = append(old.stored, stored)
		}
		if old.isLive || !hasChosenValues(object) {
			break
		}
	}
	return old, nil
}

// canBeLive reports whether some cluster may hold the object in spite of the objections.
func (f objections) canBeLive() bool {
	for _, invalid := range f.onCreate {
		if !f.tolerated[invalid] {
			return false
		}
	}
	return true
}

// addressed returns a copy of an object for a kind and namespace, without the server's bookkeeping.
func addressed(object map[string]any, kind kschema.GroupVersionKind, namespace string) map[string]any {
	copied := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(object)}
	copied.SetGroupVersionKind(kind)
	copied.SetNamespace(namespace)
	for _, name := range []string{"managedFields", "resourceVersion", "uid", "selfLink"} {
		unstructured.RemoveNestedField(copied.Object, "metadata", name)
	}
	unstructured.RemoveNestedField(copied.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	return copied.Object
}

// claims returns what the applier may have applied before, the likeliest first. nil stands for the stated owners.
func (old oldObject) claims(way deploy.Strategy, mayBeForeign bool) []map[string]any {
	nothing := map[string]any{"apiVersion": old.stored[0]["apiVersion"], "kind": old.stored[0]["kind"]}
	applier := applierOf(old.owners)
	var claims []map[string]any
	isKnown := true
	switch {
	case way == deploy.Replace:
		return []map[string]any{nothing}
	case mayBeForeign && (!old.isLive || (way == deploy.ServerSide && applier != argoCDManager)):
		return []map[string]any{nothing}
	case way == deploy.ServerSide && applier != "":
		claims = append(claims, nil)
	case old.lastApplied != nil:
		// Moving from client-side to server-side apply hands the applier the defaults too.
		claims, isKnown = append(claims, old.lastApplied), way == deploy.ClientSide || !old.isLive
	default:
		claims, isKnown = append(claims, nothing), way == deploy.ClientSide && len(old.owners) > 0
	}
	if !isKnown || old.isOtherVersion {
		claims = append(claims, mostThatWasApplied(old.stored[0]))
	}
	return claims
}

func (old oldObject) showsNoApplier() bool { return len(old.owners) == 0 && old.lastApplied == nil }

// mostThatWasApplied leaves out of a stored object the immutable values that are plainly the cluster's own.
func mostThatWasApplied(stored map[string]any) map[string]any {
	claim, root := addressed(stored, kindOf(stored), namespaceOf(stored)), manifest.Field{Value: stored, Exists: true}
	switch kindOf(stored).GroupKind().String() {
	case "Job.batch":
		if !root.Get("spec", "manualSelector").IsTrue() {
			unstructured.RemoveNestedField(claim, "spec", "selector")
			for _, label := range []string{"controller-uid", "job-name", batchv1.ControllerUidLabel, batchv1.JobNameLabel} {
				unstructured.RemoveNestedField(claim, "spec", "template", "metadata", "labels", label)
			}
		}
	case "PersistentVolumeClaim":
		if root.Get("metadata", "annotations", "pv.kubernetes.io/bound-by-controller").IsSet() {
			unstructured.RemoveNestedField(claim, "spec", "volumeName")
		}
	}
	return claim
}

func kindOf(object map[string]any) kschema.GroupVersionKind {
	return (&unstructured.Unstructured{Object: object}).GroupVersionKind()
}

func namespaceOf(object map[string]any) string {
	return (&unstructured.Unstructured{Object: object}).GetNamespace()
}
