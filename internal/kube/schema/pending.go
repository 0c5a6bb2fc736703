package schema

import (
	"context"
	"io/fs"
	"path/filepath"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

// SnapshotFile is replaced by state.SnapshotFile.
const SnapshotFile = "preadmit-snapshot.yaml"

// SnapshotHeader is replaced by state.SnapshotHeader, in which WholeKinds is CompleteKinds. Only tests use this one.
type SnapshotHeader struct {
	KubeVersion string
	WholeKinds  []kschema.GroupKind
}

// Encode is replaced with its type.
func (h SnapshotHeader) Encode() []byte {
	kinds := []any{}
	for _, kind := range h.WholeKinds {
		kinds = append(kinds, kind.String())
	}
	spec := map[string]any{"kubeVersion": h.KubeVersion, "wholeKinds": kinds}
	return manifest.YAML(map[string]any{"apiVersion": config.APIVersion, "kind": "Snapshot", "spec": spec})
}

// Files is replaced with OpenFiles.
type Files map[kschema.GroupKind][]*CRD

// Find is replaced by (*state.Cluster).LiveCRDs.
func (f Files) Find(kind kschema.GroupKind) ([]*CRD, error) { return f[kind], nil }

// OpenFiles is replaced by new(state.Cache).Open(config.Config{Cluster: paths}). Only rules/table_test.go uses it.
func OpenFiles(_ string, paths []string, maxSize int64) (Files, error) {
	found := Files{}
	return found, filepath.WalkDir(paths[0]+"/", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".yaml" {
			return err
		}
		source, err := manifest.ReadFile(path, maxSize)
		if err != nil {
			return err
		}
		stream, err := manifest.Load(context.Background(), source)
		if err != nil {
			return err
		}
		for _, o := range stream.Objects() {
			if crd := NewCRD(o); crd != nil {
				found[crd.Kind] = append(found[crd.Kind], crd)
			}
		}
		return nil
	})
}
