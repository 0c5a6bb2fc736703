package kubectl

import (
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/preadmit/preadmit/internal/manifest"
)

// AnnotationRoom is the server's limit on annotations, less some room for one that a deployer adds.
const AnnotationRoom = validation.TotalAnnotationSizeLimitB - 512

// ClientSideSize returns the size of an object's annotations once client-side apply has added its copy.
func ClientSideSize(o *manifest.Object) int {
	annotations := o.Get("metadata", "annotations").TextMap()
	// Every value of a manifest has a JSON form.
	copied, _ := json.Marshal(o.Value())
	size := len(copied)
	if earlier, isStated := annotations[corev1.LastAppliedConfigAnnotation]; isStated {
		left, _ := json.Marshal(earlier)
		size -= len(left)
	}
	return size + sizeWith(annotations, corev1.LastAppliedConfigAnnotation, "")
}

// CanAnnotate reports whether an object is still admitted with this annotation among its own.
func CanAnnotate(o *manifest.Object, key, value string) bool {
	annotations := o.Get("metadata", "annotations")
	return sizeWith(annotations.TextMap(), key, value) <= AnnotationRoom && o.CanSet(annotations.Path.Key(key))
}

func sizeWith(annotations map[string]string, key, value string) int {
	annotations = maps.Clone(annotations)
	annotations[key] = value
	size := 0
	for key, text := range annotations {
		size += len(key) + len(text)
	}
	return size
}
