package apiserver

import (
	"encoding/json"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// patched returns a live object after the three-way patch of a client-side apply.
// A kind with no Go type in kubectl has no strategies, and gets a JSON merge patch.
func patched(strategies strategicpatch.LookupPatchMeta, lastApplied, sent, live map[string]any) (map[string]any, error) {
	return threeWay(strategies, lastApplied, sent, live, live)
}

// threeWay works out the patch against current, and applies it to onto.
func threeWay(strategies strategicpatch.LookupPatchMeta, original, modified, current, onto map[string]any) (map[string]any, error) {
	var texts [4][]byte
	var err error
	for i, object := range []map[string]any{original, modified, current, onto} {
		if texts[i], err = json.Marshal(object); err != nil {
			return nil, err
		}
	}
	result, err := threeWayPatch(strategies, texts[0], texts[1], texts[2], texts[3])
	if err != nil {
		return nil, err
	}
	var merged map[string]any
	err = kjson.Unmarshal(result, &merged)
	return merged, err
}

func threeWayPatch(strategies strategicpatch.LookupPatchMeta, original, modified, current, onto []byte) ([]byte, error) {
	if strategies == nil {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
		if err != nil {
			return nil, err
		}
		return jsonpatch.MergePatch(onto, patch)
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(original, modified, current, strategies, true)
	if err != nil {
		return nil, err
	}
	return strategicpatch.StrategicMergePatchUsingLookupPatchMeta(onto, patch, strategies)
}

// crossesDuplicateKeys reports whether a path leads through a list in which two items have the same merge key, such as two
// env entries of one name, or one port for TCP and UDP. The patch for any change there may hit the wrong item.
// See https://github.com/kubernetes/kubernetes/issues/58477.
func crossesDuplicateKeys(shape *schema.Shape, object map[string]any, path manifest.Path) bool {
	for depth, step := range path {
		switch {
		case shape == nil || shape.Type == schema.List && shape.Atomic:
			return false
		case !step.IsIndex:
			shape = shape.Child(step.Key)
			continue
		case len(shape.Keys) > 0:
			list, _ := path[:depth].In(object)
			items, _ := list.([]any)
			seen := make(map[any]bool, len(items))
			for _, item := range items {
				name, _ := identityOf(item, shape.Keys[:1])
				if seen[name] {
					return true
				}
				seen[name] = true
			}
		}
		shape = shape.Element
	}
	return false
}
