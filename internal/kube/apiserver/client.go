package apiserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// These methods are what a client such as Argo CD can work out with Kubernetes' libraries, and no server.
// None changes its arguments. Their errors may quote values.

// HasGoType reports whether a client has the kind's Go type.
func (e *Endpoint) HasGoType() bool { return e.storage.patchStrategies() != nil }

// typed returns nil if there is no Go type, or if the object does not decode into it.
func (e *Endpoint) typed(object map[string]any, isStrict bool) runtime.Object {
	if !e.HasGoType() || checkDecodable(e.shape, object) != nil {
		return nil
	}
	typed, newErr := schemeOf(e.kind.Group).New(e.kind)
	text, textErr := json.Marshal(object)
	decoder := json.NewDecoder(bytes.NewReader(text))
	if isStrict {
		decoder.DisallowUnknownFields()
	}
	if newErr != nil || textErr != nil || decoder.Decode(typed) != nil {
		return nil
	}
	return typed
}

// Respelled returns the object as its Go type writes it, or nil if it has no such type or does not fit it.
func (e *Endpoint) Respelled(object map[string]any) map[string]any {
	typed := e.typed(object, true)
	if typed == nil {
		return nil
	}
	respelled, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed) // It is nil on an error.
	return respelled
}

// WithDefaults patches in the defaults of the kind's Go type, and keeps the fields that the type lacks. Call it outside [Emulate].
func (e *Endpoint) WithDefaults(object map[string]any) (map[string]any, error) {
	typed := e.typed(object, false)
	if typed == nil {
		return object, nil
	}
	before, beforeErr := json.Marshal(typed)
	e.inItsRelease(func() { schemeOf(e.kind.Group).Default(typed) })
	after, afterErr := json.Marshal(typed)
	text, textErr := json.Marshal(object)
	patch, patchErr := strategicpatch.CreateTwoWayMergePatch(before, after, typed)
	if err := errors.Join(beforeErr, afterErr, textErr, patchErr); err != nil {
		return nil, err
	}
	text, err := strategicpatch.StrategicMergePatch(text, patch, typed)
	if err != nil {
		return nil, err
	}
	var defaulted map[string]any
	err = kjson.Unmarshal(text, &defaulted)
	return defaulted, err
}

// Patched returns live after the three-way patch that is worked out against seen, which may be a part of it.
func (e *Endpoint) Patched(lastApplied, sent, seen, live map[string]any) (map[string]any, error) {
	return threeWay(e.storage.patchStrategies(), lastApplied, sent, seen, live)
}

// Transplant is a [deploy.Transplant] that only adds and changes.
func (e *Endpoint) Transplant(from, to, onto map[string]any) (map[string]any, error) {
	return threeWay(e.storage.patchStrategies(), to, to, from, onto)
}

// Merged returns live as a server-side apply merges it, by its managed fields, with no defaults and no validation.
func (e *Endpoint) Merged(live, sent map[string]any, manager string) (map[string]any, error) {
	fields, err := e.owners()
	if err != nil {
		return nil, err
	}
	return fields.merge(live, sent, (&unstructured.Unstructured{Object: live}).GetManagedFields(), manager)
}

// Repeats returns the list items that a server-side apply cannot tell from an earlier one.
func (e *Endpoint) Repeats(object map[string]any) []Refusal {
	refusals, _ := findMalformed(e.shape, object)
	return slices.DeleteFunc(refusals, func(r Refusal) bool { return r.Unless&ClientSide == 0 })
}
