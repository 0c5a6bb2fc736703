package apiserver

import (
	"encoding/json"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/preadmit/preadmit/internal/deploy"
)

// Sent is one object as kubectl sends it.
type Sent struct {
	Object       map[string]any
	Namespace    string
	Strategy     deploy.Strategy
	FieldManager string
	// Chosen, if it states a value that the cluster chooses for a new object, makes the cluster choose that one.
	Chosen map[string]any
}

var errRefused = errors.New("the server refuses the object")

// Write returns the object that the cluster has after kubectl has sent one over live, which is nil or an earlier result.
// The result has its managed fields and kubectl's annotation. [Kind.Judge] tells why a request fails. Call it outside [Emulate].
func (e *Endpoint) Write(live map[string]any, sent Sent) (stored map[string]any, err error) {
	sent.Namespace = e.namespaceFor(sent.Object, sent.Namespace)
	sent.Object = addressed(sent.Object, e.kind, sent.Namespace)
	e.inItsRelease(func() {
		stored, err = e.write(live, sent)
		if err != nil || sent.Strategy != deploy.ServerSide || !takeOver(stored, sent.FieldManager) {
			return
		}
		// kubectl applies once more, to drop what it now owns and does not state. It only warns if that is refused.
		if again, err := e.write(stored, sent); err == nil {
			stored = again
		}
	})
	return stored, err
}

func (e *Endpoint) inItsRelease(work func()) {
	if e.minor == 0 {
		work()
	} else {
		Emulate(e.minor, work)
	}
}

// takeOver gives a server-side manager the fields of client-side applies, defaults included, and reports whether there were any.
// See migrateToSSAIfNecessary in https://github.com/kubernetes/kubectl/blob/v0.34.0/pkg/cmd/apply/apply.go.
func takeOver(stored map[string]any, manager string) bool {
	object, earlier := &unstructured.Unstructured{Object: stored}, sets.New[string]()
	annotation := fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "annotations", corev1.LastAppliedConfigAnnotation))
	for _, entry := range csaupgrade.FindFieldsOwners(object.GetManagedFields(), metav1.ManagedFieldsOperationUpdate, annotation) {
		earlier.Insert(entry.Manager)
	}
	return len(earlier) > 0 && csaupgrade.UpgradeManagedFields(object, earlier, manager) == nil
}

func (e *Endpoint) write(live map[string]any, sent Sent) (map[string]any, error) {
	merged, err := e.arrive(live, sent)
	if err != nil {
		return nil, err
	}
	owners := merged.GetManagedFields()
	merged.SetManagedFields(nil)
	var stored map[string]any
	if live == nil {
		stored, err = e.created(merged.Object, sent.Chosen, sent.Strategy, sent.Namespace)
	} else {
		stored, err = e.updated(merged.Object, withoutOwners(live), sent)
	}
	if err == nil {
		(&unstructured.Unstructured{Object: stored}).SetManagedFields(owners)
	}
	return stored, err
}

// arrive returns the object as it is before validation, with its new owners.
func (e *Endpoint) arrive(live map[string]any, sent Sent) (*unstructured.Unstructured, error) {
	fields, err := e.owners()
	if err != nil {
		return nil, err
	}
	before := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(live)}
	before.SetGroupVersionKind(e.kind)
	merged, manager := sent.Object, "kubectl-replace"
	switch sent.Strategy {
	case deploy.ServerSide:
		return fields.apply(before, sent.Object, sent.FieldManager)
	case deploy.ClientSide:
		manager = sent.FieldManager
		if merged, err = e.appliedClientSide(live, sent.Object); err != nil {
			return nil, err
		}
	}
	decoded, err := e.storage.read(merged, sent.Strategy)
	if err != nil {
		return nil, err
	}
	defaulted, err := e.storage.readBack(decoded)
	if err != nil {
		return nil, err
	}
	tracked, err := fields.manager.Update(before, &unstructured.Unstructured{Object: defaulted}, manager)
	if err != nil {
		return nil, err
	}
	return tracked.(*unstructured.Unstructured), nil
}

func (e *Endpoint) appliedClientSide(live, object map[string]any) (map[string]any, error) {
	text, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	annotated := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(object)}
	annotations := rootOf(object).Get("metadata", "annotations").TextMap()
	annotations[corev1.LastAppliedConfigAnnotation] = string(text)
	annotated.SetAnnotations(annotations)
	if live == nil {
		deploy.DropNulls(annotated.Object)
		return annotated.Object, nil
	}
	earlier := LastApplied(live)
	if earlier == nil {
		earlier = map[string]any{}
	}
	return patched(e.storage.patchStrategies(), earlier, annotated.Object, withoutOwners(live))
}

func (e *Endpoint) updated(merged, live map[string]any, sent Sent) (map[string]any, error) {
	stored, invalid, err := (&update{Endpoint: e, namespace: sent.Namespace}).validate(sent.Strategy, merged, live)
	if len(invalid) > 0 {
		return nil, errRefused
	}
	return stored, err
}

func withoutOwners(live map[string]any) map[string]any {
	live = runtime.DeepCopyJSON(live)
	unstructured.RemoveNestedField(live, "metadata", "managedFields")
	return live
}
