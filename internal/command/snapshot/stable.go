package snapshot

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// notSavedURL replaces the address of a webhook, which may contain a token. The object stays valid.
const notSavedURL = "https://not-saved.invalid"

// stable leaves out whatever changes without anyone changing the object, and what may be a credential.
func stable(o *unstructured.Unstructured, kind kschema.GroupVersionKind) *unstructured.Unstructured {
	o.SetGroupVersionKind(kind)
	root := manifest.Field{Value: o.Object}
	delete(o.Object, "status")
	maps.DeleteFunc(root.Get("metadata").Map(), func(key string, _ any) bool {
		return key != "name" && key != "namespace" && key != "labels" && key != "annotations"
	})
	annotations := root.Get("metadata", "annotations").Map()
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	if len(annotations) == 0 {
		delete(root.Get("metadata").Map(), "annotations")
	}
	if kind.Group == "admissionregistration.k8s.io" {
		for _, webhook := range root.Get("webhooks").Items() {
			withoutCredentials(webhook.Get("clientConfig").Map())
		}
	}
	return o
}

func withoutCredentials(clientConfig map[string]any) {
	delete(clientConfig, "caBundle")
	if clientConfig["url"] != nil {
		clientConfig["url"] = notSavedURL
	}
}

// essentials leaves out whatever changes without the schema changing, such as conditions and a webhook's certificate.
func essentials(crd unstructured.Unstructured) map[string]any {
	root := manifest.Field{Value: crd.Object}
	spec := root.Get("spec")
	if spec.Get("conversion", "strategy").Text() != "Webhook" {
		delete(spec.Map(), "conversion")
	}
	withoutCredentials(spec.Get("conversion", "webhook", "clientConfig").Map())
	for _, version := range spec.Get("versions").Items() {
		delete(version.Map(), "additionalPrinterColumns")
		if root := version.Get("schema", "openAPIV3Schema"); root.IsSet() {
			version.Get("schema").Map()["openAPIV3Schema"] = schema.WithoutDescriptions(root.Value)
		}
	}
	kept := map[string]any{
		"apiVersion": schema.CRDKind.GroupVersion().String(),
		"kind":       schema.CRDKind.Kind,
		"metadata":   map[string]any{"name": crd.GetName()},
		"spec":       spec.Value,
	}
	// An update may not drop any of these. A single one is the storage version, which the spec shows.
	if stored := root.Get("status", "storedVersions"); stored.Len() > 1 {
		kept["status"] = map[string]any{"storedVersions": stored.Value}
	}
	return kept
}
