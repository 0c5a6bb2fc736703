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
)

// oldObject is what is known of the object that a request meets, in the request's version.
type oldObject struct {
	// stored has the object as the server stores it. A second entry has other values where the server chose them.
	stored []map[string]any
	// lastApplied is nil when it is not known.
	lastApplied map[string]any
	// owners are the managed fields of a live object.
	owners                 []metav1.ManagedFieldsEntry
	isLive, isOtherVersion bool
}

var (
	errOldUnreadable = errors.New("the old object cannot be read as this kind")
	errOldRefused    = errors.New("the server would not have stored the old object as it is written")
)

// isLive reports whether an object was read from a cluster, and is not just a manifest.
func isLive(object map[string]any) bool {
	metadata := rootOf(object).Get("metadata")
	return metadata.Get("uid").Text() != "" || metadata.Get("resourceVersion").Text() != "" || metadata.Get("managedFields").Len() > 0 ||
		metadata.Get("annotations", corev1.LastAppliedConfigAnnotation).Text() != ""
}

// readOld works out what was stored and who applied what.
func (e *Endpoint) readOld(given map[string]any, sentBy deploy.Strategy, sent map[string]any, namespace string) (oldObject, error) {
	stated := &unstructured.Unstructured{Object: given}
	old := oldObject{isLive: isLive(given), isOtherVersion: stated.GroupVersionKind() != e.kind, owners: stated.GetManagedFields()}
	for i := range old.owners {
		old.owners[i].APIVersion = e.kind.GroupVersion().String()
	}
	bare := addressed(given, stated.GroupVersionKind(), namespace)
	switch annotated := LastApplied(given); {
	case !old.isLive:
		old.lastApplied = addressed(given, e.kind, namespace)
		if sentBy == deploy.ClientSide {
			deploy.DropNulls(bare)
		}
	case annotated != nil:
		old.lastApplied = addressed(annotated, e.kind, namespace)
	}
	// If the request states a value that the server chooses, such as a cluster IP, the server may well have chosen that one.
	for _, chosen := range []map[string]any{nil, sent} {
		stored, err := e.storedFrom(bare, old.isLive, namespace, chosen)
		if err != nil {
			return old, err
		}
		identity := &unstructured.Unstructured{Object: stored}
		identity.SetUID(cmp.Or(stated.GetUID(), generatedUID))
		if len(old.stored) == 0 || !reflect.DeepEqual(stored, old.stored[0]) {
			old.stored = append(old.stored, stored)
		}
		if old.isLive || !hasChosenValues(e.kind) {
			break
		}
	}
	return old, nil
}

func (e *Endpoint) storedFrom(bare map[string]any, isLive bool, namespace string, chosen map[string]any) (map[string]any, error) {
	if !isLive {
		return e.created(bare, chosen, deploy.UnknownStrategy, namespace)
	}
	object, err := e.storage.read(bare, deploy.UnknownStrategy)
	if err != nil {
		return nil, errOldUnreadable
	}
	return e.readBackOld(object)
}

// created returns what is stored of a new object by the time of the next apply.
func (e *Endpoint) created(written, chosen map[string]any, strategy deploy.Strategy, namespace string) (map[string]any, error) {
	object, err := e.storage.read(written, strategy)
	if err != nil {
		return nil, errOldUnreadable
	}
	if !validateCreate(e.storage.restStrategy(), e.kind, object, namespace).canBeLive() {
		return nil, errOldRefused
	}
	settle(object, rootOf(written), rootOf(chosen))
	return e.readBackOld(object)
}

func (e *Endpoint) readBackOld(object runtime.Object) (map[string]any, error) {
	stored, err := e.storage.readBack(object)
	if err != nil {
		return nil, errOldUnreadable
	}
	return stored, nil
}

// LastApplied returns what the last client-side apply sent for a live object, or nil.
func LastApplied(live map[string]any) (sent map[string]any) {
	if kjson.Unmarshal([]byte(rootOf(live).Get("metadata", "annotations", corev1.LastAppliedConfigAnnotation).Text()), &sent) != nil {
		return nil
	}
	return sent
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

// earlierApplies returns what the deployer may have applied before, the likeliest first. nil means that the managed fields tell.
func (u *update) earlierApplies(strategy deploy.Strategy) []map[string]any {
	old := u.old
	nothing := map[string]any{"apiVersion": old.stored[0]["apiVersion"], "kind": old.stored[0]["kind"]}
	applier := applierOf(old.owners, u.request.FieldManager)
	isOthers := !old.isLive || (strategy == deploy.ServerSide && applier != u.request.FieldManager)
	var likeliest map[string]any
	isCertain := true
	switch {
	case strategy == deploy.Replace, u.request.MayBeForeign && isOthers:
		return []map[string]any{nothing}
	// No strategy reads the record that another keeps of what it applied.
	case !old.isLive && cmp.Or(u.request.OldStrategy, strategy) != strategy:
		return []map[string]any{nothing}
	case strategy == deploy.ServerSide && applier != "":
	case old.lastApplied != nil:
		likeliest = old.lastApplied
		// Moving from client-side to server-side apply hands the applier the defaults too.
		isCertain = strategy == deploy.ClientSide || !old.isLive
	default:
		likeliest = nothing
		isCertain = strategy == deploy.ClientSide && len(old.owners) > 0
	}
	if isCertain && !old.isOtherVersion {
		return []map[string]any{likeliest}
	}
	return []map[string]any{likeliest, mostThatWasApplied(old.stored[0])}
}

func (old oldObject) showsNoApplier() bool { return len(old.owners) == 0 && old.lastApplied == nil }

// mostThatWasApplied leaves out of a stored object the immutable values that are plainly the cluster's own.
func mostThatWasApplied(stored map[string]any) map[string]any {
	applied := addressed(stored, kindOf(stored), namespaceOf(stored))
	root := rootOf(stored)
	switch kindOf(stored).GroupKind().String() {
	case "Job.batch":
		if !root.Get("spec", "manualSelector").IsTrue() {
			unstructured.RemoveNestedField(applied, "spec", "selector")
			for _, label := range []string{"controller-uid", "job-name", batchv1.ControllerUidLabel, batchv1.JobNameLabel} {
				unstructured.RemoveNestedField(applied, "spec", "template", "metadata", "labels", label)
			}
		}
	case "PersistentVolumeClaim":
		if root.Get("metadata", "annotations", "pv.kubernetes.io/bound-by-controller").IsSet() {
			unstructured.RemoveNestedField(applied, "spec", "volumeName")
		}
	}
	return applied
}

func kindOf(object map[string]any) kschema.GroupVersionKind {
	return (&unstructured.Unstructured{Object: object}).GroupVersionKind()
}

func namespaceOf(object map[string]any) string {
	return (&unstructured.Unstructured{Object: object}).GetNamespace()
}
