package server

import (
	"encoding/json"
	"errors"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// patched returns a live object after the three-way patch of a client-side apply.
// A kind with no Go type in kubectl has no strategies, and gets a JSON merge patch.
func patched(strategies strategicpatch.LookupPatchMeta, lastApplied, sent, live map[string]any) (merged map[string]any, err error) {
	original, originalErr := json.Marshal(lastApplied)
	modified, modifiedErr := json.Marshal(sent)
	current, currentErr := json.Marshal(live)
	if err := errors.Join(originalErr, modifiedErr, currentErr); err != nil {
		return nil, err
	}
	var result []byte
	if strategies == nil {
		result, err = afterMergePatch(original, modified, current)
	} else {
		result, err = afterStrategicPatch(strategies, original, modified, current)
	}
	if err != nil {
		return nil, err
	}
	err = kjson.Unmarshal(result, &merged)
	return merged, err
}

func afterMergePatch(original, modified, current []byte) ([]byte, error) {
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
	if err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(current, patch)
}

func afterStrategicPatch(strategies strategicpatch.LookupPatchMeta, original, modified, current []byte) ([]byte, error) {
	patch, err := strategicpatch.CreateThreeWayMergePatch(original, modified, current, strategies, true)
	if err != nil {
		return nil, err
	}
	return strategicpatch.StrategicMergePatchUsingLookupPatchMeta(current, patch, strategies)
}
