package apiserver

import (
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/internal/kube/schema"
)

// metadataOnly is the shape of an object of which only the metadata is known.
var metadataOnly = sync.OnceValue(func() *schema.Shape {
	return &schema.Shape{Type: schema.Struct, Undeclared: schema.Kept, Fields: map[string]*schema.Shape{"metadata": metadataShape()}}
})

// hasOwnMetadataCheck is true of a custom kind with no CRD at hand. Backstage's descriptors only look like objects.
func (k *Kind) hasOwnMetadataCheck() bool {
	return !k.IsChecked() && k.Unserved == nil && strings.Contains(k.name.Group, ".") && !strings.HasSuffix(k.name.Group, "backstage.io")
}

// KnownShape returns a shape that may refuse fields: that of the kind, or else that of the metadata, which all kinds share. It may be nil.
func (k *Kind) KnownShape() *schema.Shape {
	switch {
	case k.IsChecked():
		return k.Shape
	case k.hasOwnMetadataCheck():
		return metadataOnly()
	}
	return nil
}

// metadataRefusals returns what any server refuses in the metadata of a new object.
func metadataRefusals(kind kschema.GroupVersionKind, object map[string]any) []Refusal {
	if object["metadata"] == nil {
		return nil
	}
	object = map[string]any{"metadata": object["metadata"]}
	malformed, undecodable := findMalformed(metadataOnly(), object)
	var decoded metav1.PartialObjectMetadata
	if runtime.DefaultUnstructuredConverter.FromUnstructured(without(object, undecodable), &decoded) != nil {
		return malformed
	}
	metadata := &decoded.ObjectMeta
	if metadata.Name == "" && metadata.GenerateName != "" {
		metadata.Name = generatedSuffix
	}
	metadata.ManagedFields, metadata.Generation = nil, 0
	checkName := apivalidation.NameIsDNSSubdomain
	// Users, groups and roles have names such as system:admin.
	if schema.IsOfOpenShift(kind.Group) {
		checkName = func(name string, _ bool) []string { return content.IsPathSegmentName(name) }
	}
	invalid := apivalidation.ValidateObjectMeta(metadata, metadata.Namespace != "", checkName, field.NewPath("metadata"))
	refusals := refusalsOf(object, kind, invalid[:min(len(invalid), maxErrors)]...)
	for i, refusal := range refusals {
		if refusal.Path.Under("metadata", "name") || refusal.Path.Under("metadata", "generateName") {
			refusals[i].Unless |= Aggregated
		}
	}
	return append(malformed, unrelatedTo(undecodable, refusals)...)
}
