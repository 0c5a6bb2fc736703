package argosync

import (
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/manifest"
)

// differ compares versions of one object. It follows https://github.com/argoproj/argo-cd/blob/v3.4.3/gitops-engine/pkg/diff/diff.go.
type differ struct {
	*apiserver.Endpoint
	apply                  deploy.Apply
	namespace              string
	ignoresAggregatedRoles bool
}

// differences returns the fields that a sync seems to Argo CD to change. An error may quote values.
func (d differ) differences(target, live map[string]any) ([]manifest.Path, error) {
	var predicted map[string]any
	var err error
	seen := d.normalized(live)
	switch d.apply.Diff {
	case deploy.ServerDiff:
		sent := apiserver.Sent{Object: target, Namespace: d.namespace, Strategy: deploy.ServerSide, FieldManager: fieldManager}
		if predicted, err = d.Write(live, sent); err != nil {
			return nil, err
		}
		return manifest.Differences(withoutRecords(d.normalized(predicted)), withoutRecords(seen)), nil
	case deploy.MergeDiff:
		predicted, err = d.Merged(seen, d.normalized(target), fieldManager)
	default:
		predicted, err = d.patched(d.normalized(target), seen)
	}
	if err != nil {
		return nil, err
	}
	// Defaults are costly, and make no difference between equals.
	if len(manifest.Differences(withoutRecords(predicted), withoutRecords(seen))) == 0 {
		return nil, nil
	}
	if predicted, err = d.WithDefaults(predicted); err != nil {
		return nil, err
	}
	if seen, err = d.WithDefaults(seen); err != nil {
		return nil, err
	}
	return manifest.Differences(predicted, seen), nil
}

// patched falls back on a two-way patch, which removes nothing.
func (d differ) patched(target, live map[string]any) (map[string]any, error) {
	unstructured.RemoveNestedField(target, "metadata", "namespace")
	if earlier := apiserver.LastApplied(live); earlier != nil {
		earlier = d.cleaned(earlier)
		unstructured.RemoveNestedField(earlier, "metadata", "namespace")
		if predicted, err := d.Patched(earlier, target, d.seenBy(earlier, live), live); err == nil {
			return predicted, nil
		}
	}
	return d.Patched(target, target, d.seenBy(target, live), live)
}

// seenBy hides what the server added where a patch would replace a whole list: in a custom resource, and in claim templates.
func (d differ) seenBy(earlier, live map[string]any) map[string]any {
	if !d.HasGoType() {
		return within(earlier, live).(map[string]any)
	}
	const templates = "volumeClaimTemplates"
	stated, _ := earlier["spec"].(map[string]any)
	spec, _ := live["spec"].(map[string]any)
	if stated[templates] == nil || spec[templates] == nil {
		return live
	}
	live, spec = maps.Clone(live), maps.Clone(spec)
	live["spec"], spec[templates] = spec, within(stated[templates], spec[templates])
	return live
}

// within returns value with only the keys that stated has too. A list keeps all its items.
func within(stated, value any) any {
	switch v := value.(type) {
	case map[string]any:
		fields, isMap := stated.(map[string]any)
		if !isMap {
			return value
		}
		kept := map[string]any{}
		for key := range fields {
			if inner, exists := v[key]; exists {
				kept[key] = within(fields[key], inner)
			}
		}
		return kept
	case []any:
		items, _ := stated.([]any)
		kept := make([]any, len(v))
		for i := range v {
			kept[i] = v[i]
			if i < len(items) {
				kept[i] = within(items[i], v[i])
			}
		}
		return kept
	}
	return value
}

// normalized returns a copy that is spelled as the kind's Go type spells it, without what is never compared.
func (d differ) normalized(object map[string]any) map[string]any {
	if respelled := d.Respelled(object); respelled != nil {
		object = within(object, respelled).(map[string]any)
	}
	return d.cleaned(object)
}

func (d differ) cleaned(object map[string]any) map[string]any {
	// As JSON, a whole number is the same whether it was stored as a fraction or not.
	text, _ := json.Marshal(object) // It was read from YAML or JSON.
	object = map[string]any{}
	_ = kjson.Unmarshal(text, &object)
	delete(object, "status")
	switch root := (manifest.Field{Value: object, Exists: true}); d.Resource.GroupResource().String() {
	case "secrets":
		if data := manifest.StoredData(root); len(data) > 0 {
			object["data"] = data
		}
		delete(object, "stringData")
	case "roles.rbac.authorization.k8s.io", "clusterroles.rbac.authorization.k8s.io":
		if rules := root.Get("rules"); (rules.Exists && rules.Len() == 0) || (d.ignoresAggregatedRoles && root.Get("aggregationRule").IsSet()) {
			object["rules"] = nil
		}
	}
	object = d.apply.Ignored.Without(object)
	unstructured.RemoveNestedField(object, "metadata", "creationTimestamp")
	return object
}

// withoutRecords takes out, in place, what the server and kubectl note about earlier requests.
func withoutRecords(object map[string]any) map[string]any {
	unstructured.RemoveNestedField(object, "metadata", "managedFields")
	unstructured.RemoveNestedField(object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	return object
}
