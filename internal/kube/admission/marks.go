package admission

import (
	"cmp"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/internal/deploy"
)

// mark adds what the deployer adds to the object. An old object that is only a manifest would have gained the same.
func (r *review) mark() {
	isUpdate := r.old != nil
	if isUpdate && (r.OldHasLastApplied || (r.OldIsWritten && r.assumed.isClientSide)) {
		addLastApplied(r.old, r.Old)
	}
	if r.assumed.isClientSide || (isUpdate && r.OldHasLastApplied && r.Strategy != deploy.Replace) {
		addLastApplied(r.object, r.Object)
	}
	for _, mark := range r.assumed.marks {
		if isUpdate && mark.KeepsLiveValue {
			mark.Value = cmp.Or(valueOf(mark, r.old), mark.Value)
		}
		if isUpdate && r.OldIsWritten {
			addMark(r.old, mark)
		}
		addMark(r.object, mark)
	}
}

func valueOf(mark deploy.Mark, object runtime.Object) string {
	if mark.IsLabel {
		return metadataOf(object).GetLabels()[mark.Key]
	}
	return metadataOf(object).GetAnnotations()[mark.Key]
}

func addMark(object runtime.Object, mark deploy.Mark) {
	metadata := metadataOf(object)
	if mark.IsLabel {
		metadata.SetLabels(labels.Merge(metadata.GetLabels(), labels.Set{mark.Key: mark.Value}))
	} else {
		metadata.SetAnnotations(labels.Merge(metadata.GetAnnotations(), labels.Set{mark.Key: mark.Value}))
	}
}

func addLastApplied(object runtime.Object, applied map[string]any) {
	text, _ := json.Marshal(applied) // Every value of a manifest has a JSON form.
	addMark(object, deploy.Mark{Key: corev1.LastAppliedConfigAnnotation, Value: string(text)})
}
