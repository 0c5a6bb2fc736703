package apiserver

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/apis/core"
	storageapi "k8s.io/kubernetes/pkg/apis/storage"

	"github.com/preadmit/preadmit/internal/manifest"
)

// generatedVolume is a placeholder for the volume that a claim was bound to.
const generatedVolume = "pvc-" + generatedUID

// settle does to a created object what the server's plugins and the controllers do before the next apply.
// written is the object's manifest. Where they choose a value, it is taken from chosen if that states one.
func settle(object runtime.Object, written, chosen manifest.Field) {
	switch typed := object.(type) {
	case *core.Service:
		settleService(typed, chosen.Get("spec"))
	case *core.Pod:
		*typed = *withServiceAccount(*typed)
	case *core.PersistentVolumeClaim:
		typed.Spec.VolumeName = cmp.Or(typed.Spec.VolumeName, chosen.Get("spec", "volumeName").Text(), generatedVolume)
		typed.Status.Phase = core.ClaimBound
		typed.Status.Capacity = typed.Spec.Resources.Requests.DeepCopy()
	case *apiextensions.CustomResourceDefinition:
		established := apiextensions.CustomResourceDefinitionCondition{Type: apiextensions.Established, Status: apiextensions.ConditionTrue}
		typed.Status.Conditions = []apiextensions.CustomResourceDefinitionCondition{established}
		if stated := written.Get("status", "storedVersions").Texts(); len(stated) > 0 {
			typed.Status.StoredVersions = stated
		}
	}
}

func hasChosenValues(kind kschema.GroupVersionKind) bool {
	return kind.Group == "" && (kind.Kind == "Service" || kind.Kind == "PersistentVolumeClaim")
}

// beginUpdate does what lies between decoding and the strategy: the default admission plugins and the REST storage.
func beginUpdate(object, old runtime.Object) field.ErrorList {
	switch typed := object.(type) {
	case *core.Service:
		return beginServiceUpdate(typed, old.(*core.Service))
	case *core.Pod:
		keepAdmitted(&typed.Spec, &old.(*core.Pod).Spec)
	case *storageapi.StorageClass:
		// No empty map is stored, and 1.34 still tells one from none. The libraries no longer do.
		if emulatedMinor() == 34 && typed.Parameters != nil && len(typed.Parameters)+len(old.(*storageapi.StorageClass).Parameters) == 0 {
			const detail = "Kubernetes 1.34 takes an empty map for a change of this immutable field; leave the key out"
			return field.ErrorList{field.Forbidden(field.NewPath("parameters"), detail)}
		}
	}
	return nil
}

// keepAdmitted puts back what the plugins Priority and DefaultTolerationSeconds gave a Pod.
func keepAdmitted(spec, old *core.PodSpec) {
	spec.Priority = cmp.Or(spec.Priority, old.Priority)
	spec.PreemptionPolicy = cmp.Or(spec.PreemptionPolicy, old.PreemptionPolicy)
	for _, had := range old.Tolerations {
		isDefault := had.Key == corev1.TaintNodeNotReady || had.Key == corev1.TaintNodeUnreachable
		if isDefault && !slices.ContainsFunc(spec.Tolerations, func(t core.Toleration) bool { return t.Key == had.Key }) {
			spec.Tolerations = append(spec.Tolerations, had)
		}
	}
}
