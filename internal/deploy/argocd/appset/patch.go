package appset

import (
	"encoding/json"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	kjson "sigs.k8s.io/json"

	"github.com/preadmit/preadmit/internal/manifest"
)

// patch fills a templatePatch and applies it to app, which it may change.
func (e *expander) patch(app map[string]any, template string, set parameters) (patched map[string]any, err error) {
	text, err := e.templates.fill(template, set)
	if err != nil {
		return nil, err
	}
	var encoded json.RawMessage
	if err := e.budget.unmarshalYAML(text, &encoded); err != nil {
		return nil, fmt.Errorf("the filled patch is not YAML: %w", err)
	}
	if len(encoded) == 0 {
		return app, nil
	}
	var patch map[string]any
	var typed typedApplication
	if err := kjson.UnmarshalCaseSensitivePreserveInts(encoded, &patch); err != nil {
		return nil, fmt.Errorf("the filled patch is not a map: %w", err)
	}
	if err := json.Unmarshal(encoded, &typed); err != nil {
		return nil, fmt.Errorf("the filled patch does not fit an Application: %w", err)
	}

	// The library compares the values of its directives without checking their types.
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("the patch has a malformed directive; %w", ErrControllerPanic)
		}
	}()
	project := manifest.Field{Value: app}.Get("spec", "project").Text()
	patched, err = strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(app, patch, applicationSchema{})
	if err != nil {
		return nil, err
	}
	if spec := (manifest.Field{Value: patched}).Get("spec").Map(); spec != nil {
		spec["project"] = project
	}
	return patched, nil
}

// typedApplication has the fields of a patch whose types nothing else checks.
type typedApplication struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Destination          struct{ Server, Name, Namespace string }             `json:"destination"`
		IgnoreDifferences    []struct{ JSONPointers, JQPathExpressions []string } `json:"ignoreDifferences"`
		RevisionHistoryLimit int64                                                `json:"revisionHistoryLimit"`
		SyncPolicy           struct {
			Automated   struct{ Prune, SelfHeal, AllowEmpty, Enabled bool } `json:"automated"`
			SyncOptions []string                                            `json:"syncOptions"`
			Retry       struct{ Limit int64 }                               `json:"retry"`
		} `json:"syncPolicy"`
	} `json:"spec"`
}

// applicationSchema says how an Application is patched. Outside metadata, maps merge and lists are replaced.
type applicationSchema struct{ key string }

func (s applicationSchema) Name() string { return s.key }

func (s applicationSchema) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	switch {
	case s.key == "" && key == "metadata":
		return strategicpatch.PatchMetaFromStruct{T: reflect.TypeFor[metav1.ObjectMeta]()}, strategicpatch.PatchMeta{}, nil
	case s.key == "valuesObject":
		// https://github.com/argoproj/argo-cd/issues/22850
		return nil, strategicpatch.PatchMeta{}, fmt.Errorf("both the template and the patch set valuesObject.%s, "+
			"and Argo CD cannot merge a map or list there "+
			"(\"unable to find api field in struct RawExtension\"); set it in only one of them", key)
	}
	return applicationSchema{key}, strategicpatch.PatchMeta{}, nil
}

func (s applicationSchema) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return s.LookupPatchMetadataForStruct(key)
}
