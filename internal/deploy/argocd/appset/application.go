package appset

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	kjson "sigs.k8s.io/json"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/manifest"
)

// application fills the template, with a generator's own template over it, from one set of parameters.
func (e *expander) application(override manifest.Field, set parameters) (map[string]any, error) {
	spec := e.set.Get("spec")
	template := spec.Get("template")
	template.Value = overlay(override.Value, template.Value)
	if err := e.budget.spendOn(template.Value); err != nil {
		return nil, &Error{template.Path, err}
	}
	// With no parameters Argo CD neither fills the template nor adds the finalizer.
	if len(set) > 0 {
		var err error
		template.Value, err = e.templates.fillTree(template, func(field manifest.Field) (string, error) {
			return e.templates.fill(field.Text(), set)
		}, set)
		if err != nil {
			return nil, inOverride(err, template.Path, override)
		}
	}
	app := e.assemble(template)
	metadata := manifest.Field{Value: app}.Get("metadata")
	preservesResources := spec.Get("syncPolicy", "preserveResourcesOnDeletion").IsTrue()
	if len(set) > 0 && metadata.Get("finalizers").Len() == 0 && !preservesResources {
		metadata.Map()["finalizers"] = []any{argoapi.ResourcesFinalizer}
	}

	// The copy shares nothing with the ApplicationSet or with other Applications.
	var copied map[string]any
	encoded, err := json.Marshal(app)
	if err == nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(encoded, &copied)
	}
	if err != nil {
		return nil, &Error{template.Path, err}
	}
	patch := spec.Get("templatePatch")
	if !patch.IsSet() {
		return copied, nil
	}
	patched, err := e.patch(copied, patch.Text(), set)
	if err != nil {
		return nil, errorAt(patch.Path, "for the Application %q: %w", metadata.Get("name").Text(), err)
	}
	return e.assemble(manifest.Field{Value: patched}), nil
}

// assemble takes what the controller copies into an Application, which lives in the set's namespace.
func (e *expander) assemble(from manifest.Field) map[string]any {
	metadata := map[string]any{}
	for _, key := range []string{"name", "labels", "annotations", "finalizers"} {
		if value := from.Get("metadata", key).Value; !isEmpty(value) {
			metadata[key] = value
		}
	}
	if namespace := e.set.Get("metadata", "namespace").Text(); namespace != "" {
		metadata["namespace"] = namespace
	}
	spec := map[string]any{}
	maps.Copy(spec, from.Get("spec").Map())
	return map[string]any{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": spec}
}

// overlay gives top's fields, and base's where top's are empty. Lists and valuesObject are not merged.
func overlay(top, base any) any {
	topFields, isTopMap := top.(map[string]any)
	baseFields, isBaseMap := base.(map[string]any)
	if !isTopMap || !isBaseMap {
		if isEmpty(top) && base != nil {
			return base
		}
		return top
	}
	merged := maps.Clone(baseFields)
	for key, value := range topFields {
		if key == "valuesObject" && value != nil {
			merged[key] = value
		} else {
			merged[key] = overlay(value, baseFields[key])
		}
	}
	return merged
}

func isEmpty(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return manifest.Field{Value: value}.Len() == 0
	}
	return value == nil || value == "" || value == false || value == int64(0)
}

// inOverride moves an error from the outer template to the generator's, if the field came from there.
func inOverride(err error, template manifest.Path, override manifest.Field) error {
	if at, hasPath := errors.AsType[*Error](err); hasPath {
		below := at.Path[len(template):]
		value, _ := below.In(override.Value)
		if !isEmpty(value) {
			return &Error{slices.Concat(override.Path, below), at.Err}
		}
	}
	return err
}
