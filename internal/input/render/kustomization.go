package render

import (
	"bytes"
	"encoding/json"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/preadmit/preadmit/internal/manifest"
)

// adjust returns the kustomization of dir as kustomize is to see it.
func (f *kustomizeFiles) adjust(dir string, source manifest.Source) ([]byte, error) {
	var kustomization types.Kustomization
	if err := kustomization.Unmarshal(source.Data); err != nil {
		return nil, inputError(source.Name, "%s", redactParser(err))
	}
	f.noteDeprecations(source.Name, kustomization)
	kustomization.FixKustomization()
	before, err := json.Marshal(kustomization)
	if err != nil {
		return nil, err
	}
	f.entered++
	f.recordsOrigins = f.recordsOrigins || slices.Contains(kustomization.BuildMetadata, types.OriginAnnotations) ||
		slices.Contains(kustomization.BuildMetadata, types.TransformerAnnotations)
	// What the options add is as little trusted as the file, so they come first.
	var steps []func(dir, name string, k *types.Kustomization) error
	if dir == f.top {
		steps = append(steps, f.options.override)
	}
	steps = append(steps, f.confine)
	if f.options.Downloads != nil {
		steps = append(steps, f.download, f.downloadCharts)
	}
	for _, step := range append(steps, f.notePlugins, f.noteSecretEnvs, checkInlinePatches) {
		if err := step(dir, source.Name, &kustomization); err != nil {
			return nil, err
		}
	}
	after, err := json.Marshal(kustomization)
	if err != nil || bytes.Equal(before, after) {
		return source.Data, err
	}
	return after, nil
}

func (f *kustomizeFiles) noteSecretEnvs(dir, _ string, k *types.Kustomization) error {
	for _, generator := range k.SecretGenerator {
		for _, file := range generator.EnvSources {
			if resolved, err := realPath(from(dir, file)); err == nil {
				f.secretEnvs[resolved] = true
			}
		}
	}
	return nil
}

func checkInlinePatches(_, name string, k *types.Kustomization) error {
	//nolint:staticcheck // Kustomizations still use the deprecated fields.
	for _, patch := range k.PatchesStrategicMerge {
		if _, err := isInline(name, string(patch)); err != nil {
			return err
		}
	}
	return nil
}
