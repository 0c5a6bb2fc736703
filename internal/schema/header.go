package schema

import (
	"cmp"
	"fmt"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

// SnapshotFile marks a folder as a snapshot and holds its header.
const SnapshotFile = "preadmit-snapshot.yaml"

const snapshotKind = "Snapshot"

// SnapshotHeader is what a snapshot knows about its cluster besides the CRDs.
type SnapshotHeader struct {
	KubeVersion string
}

// Encode returns the content of [SnapshotFile]. It is marked as local config, so that it is harmless among manifests.
func (h SnapshotHeader) Encode() []byte {
	return manifest.YAML(map[string]any{
		"apiVersion": config.APIVersion,
		"kind":       snapshotKind,
		"metadata":   map[string]any{"name": "cluster", "annotations": map[string]any{"config.kubernetes.io/local-config": "true"}},
		"spec":       map[string]any{"kubeVersion": h.KubeVersion},
	})
}

// ReadSnapshotHeader reads a [SnapshotFile]. It ignores fields that it does not know, so that the format can grow.
func ReadSnapshotHeader(path string) (SnapshotHeader, error) {
	source, err := manifest.ReadFile(path, 1<<20)
	if err != nil {
		return SnapshotHeader{}, manifest.InSetup(err)
	}
	o, err := manifest.ReadMap(source)
	if err != nil {
		return SnapshotHeader{}, manifest.InSetup(err)
	}
	if kind := o.Kind(); kind.GroupVersion().String() != config.APIVersion || kind.Kind != snapshotKind {
		return SnapshotHeader{}, fmt.Errorf("%s is not a %s %s; it may come from a newer preadmit", path, config.APIVersion, snapshotKind)
	}
	var settings config.Config
	version := o.Get("spec", "kubeVersion")
	if err := settings.Set("kubeVersion", cmp.Or(version.Text(), o.Typed(version.Path))); err != nil {
		return SnapshotHeader{}, fmt.Errorf("%s: %w", o.Position(version.Path), err)
	}
	return SnapshotHeader{KubeVersion: settings.KubeVersion}, nil
}
