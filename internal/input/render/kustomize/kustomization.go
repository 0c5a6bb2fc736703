package kustomize

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// adjust returns the kustomization of dir as kustomize is to see it.
func (b *build) adjust(dir string, source manifest.Source) ([]byte, error) {
	var kustomization types.Kustomization
	if err := kustomization.Unmarshal(source.Data); err != nil {
		return nil, paths.Errorf(source.Name, "%s", redact.Parser(err))
	}
	if len(kustomization.OpenAPI) > 0 && !b.mayHaveOwnSchema {
		return nil, errHasOwnSchema
	}
	b.noteDeprecations(source.Name, kustomization)
	kustomization.FixKustomization()
	if b.isOwn(dir) {
		b.slips.addKustomization(dir, source, kustomization)
	}
	before, err := json.Marshal(kustomization)
	if err != nil {
		return nil, err
	}
	b.entered++
	b.recordsOrigins = b.recordsOrigins || slices.Contains(kustomization.BuildMetadata, types.OriginAnnotations) ||
		slices.Contains(kustomization.BuildMetadata, types.TransformerAnnotations)
	// The options are untrusted too, so they are applied before the checks.
	var steps []func(dir, name string, k *types.Kustomization) error
	if dir == b.top {
		steps = append(steps, b.override)
	}
	steps = append(steps, b.confine)
	if b.Downloads != nil {
		steps = append(steps, b.download)
	} else {
		steps = append(steps, b.noteOwnDownloads)
	}
	for _, step := range append(steps, b.downloadCharts, b.notePlugins, b.noteSecretEnvs, checkInlinePatches) {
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

// noteDeprecations takes over the warnings that kustomize would print with no file name.
func (b *build) noteDeprecations(name string, k types.Kustomization) {
	for _, warning := range *k.CheckDeprecatedFields() {
		warning, _, _ = strings.Cut(strings.TrimPrefix(warning, "# Warning: "), " Run 'kustomize edit fix'")
		b.notes = append(b.notes, finding.Note{Kind: finding.Deprecated, File: name, Message: warning})
	}
}

func (b *build) noteSecretEnvs(dir, _ string, k *types.Kustomization) error {
	for _, generator := range k.SecretGenerator {
		for _, file := range generator.EnvSources {
			if resolved, err := paths.Real(paths.From(dir, file)); err == nil {
				b.secretEnvs[resolved] = true
			}
		}
	}
	return nil
}

// checkSecretEnv refuses a line such as "password: x" in a secretGenerator's env file.
// kustomize makes a key of all of it, which the server would refuse and quote.
func checkSecretEnv(source manifest.Source) error {
	// Source.Text would split lines differently from kustomize, which knows neither UTF-16 nor CR as a line's end.
	text, _ := unicode.UTF8BOM.NewDecoder().String(string(source.Data))
	for i, line := range strings.Split(text, "\n") {
		key, _, _ := strings.Cut(strings.TrimSpace(line), "=")
		if key != "" && key[0] != '#' && len(validation.IsConfigMapKey(key)) > 0 {
			return &manifest.InputError{
				Position: finding.Position{File: source.Name, Line: i + 1},
				Reason:   `a line of a secretGenerator's env file must be KEY=VALUE, with only letters, digits, "-", "_" and "." in the key`,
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
