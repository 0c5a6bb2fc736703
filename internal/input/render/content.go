package render

import (
	"bytes"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/preadmit/preadmit/internal/manifest"
)

// What is a manifest file is asked in two ways. In a folder that is known to be an app,
// argoCDReads decides as Argo CD does. In a search of a whole repository, Classify is stricter.

// SkipMarker makes Argo CD skip the file that contains it.
const SkipMarker = "+argocd:skip-file-rendering"

const jsonnetExtension = ".jsonnet"

// HasManifestExtension reports whether path is named as YAML or JSON. As in Argo CD, case matters.
func HasManifestExtension(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path))
}

// IsJsonnet reports whether path is named as a Jsonnet program.
func IsJsonnet(path string) bool { return filepath.Ext(path) == jsonnetExtension }

// Content is what a file seems to hold.
type Content int

// The kinds of content.
const (
	OtherContent Content = iota
	Manifests
	// MarkedToSkip is manifests with the SkipMarker.
	MarkedToSkip
)

// Classify goes by the top-level keys, so that a broken manifest counts as one, and a CI file or
// a value file that embeds a manifest does not.
func Classify(source manifest.Source) Content {
	text := source.UTF8()
	keys := keysAtMargin(text)
	if !isObject(keys) && (bytes.Contains(text, []byte("apiVersion")) || bytes.Contains(text, []byte("metadata"))) {
		keys = parsedKeys(source, text)
	}
	switch {
	case !isObject(keys), isForTool(text):
		return OtherContent
	case bytes.Contains(text, []byte(SkipMarker)):
		return MarkedToSkip
	}
	return Manifests
}

// FailsDirectory reports whether a file that holds no manifests would make Argo CD fail on its folder, as some value files do.
func FailsDirectory(source manifest.Source) bool {
	return filepath.Ext(source.Name) != ".json" && argoCDReads(source) && !startsWithObject(source.UTF8())
}

// argoCDReads reports whether Argo CD renders this file of a directory source.
func argoCDReads(source manifest.Source) bool {
	text := source.UTF8()
	switch extension := filepath.Ext(source.Name); {
	case bytes.Contains(text, []byte(SkipMarker)):
		return false
	case extension == jsonnetExtension:
		return true
	case extension == ".json":
		return !isOtherJSON(text)
	}
	return looksLikeManifest(text) || startsWithObject(text)
}

// looksLikeManifest is Argo CD's test for whether a YAML file's faults are errors.
func looksLikeManifest(text []byte) bool {
	return bytes.Contains(text, []byte("apiVersion:")) && bytes.Contains(text, []byte("kind:")) && bytes.Contains(text, []byte("metadata:"))
}

func startsWithObject(text []byte) bool {
	decoder := kubeyaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 4096)
	for {
		var object *unstructured.Unstructured
		if err := decoder.Decode(&object); err != nil || object != nil {
			return err == nil
		}
	}
}

// isOtherJSON recognizes the likes of a dashboard or package.json. Broken JSON is left for the reader to report.
func isOtherJSON(text []byte) bool {
	var keys map[string]json.RawMessage
	return json.Unmarshal(text, &keys) == nil && keys["kind"] == nil && keys["apiVersion"] == nil
}

// isObject allows for one missing key. Tools such as kind and kubeadm have an apiVersion and a kind too, but none of the rest.
func isObject(keys map[string]bool) bool {
	if keys["apiVersion"] && keys["kind"] {
		return keys["metadata"] || keys["items"] || keys["spec"] || keys["data"] || keys["stringData"]
	}
	return keys["metadata"] && (keys["apiVersion"] || keys["kind"])
}

// isForTool knows the tools whose config looks just like a manifest.
func isForTool(text []byte) bool {
	found := false
	for line := range bytes.Lines(text) {
		if value, isVersion := bytes.CutPrefix(line, []byte("apiVersion:")); isVersion {
			group, _, _ := strings.Cut(strings.Trim(string(value), "\"' \r\n"), "/")
			if found = slices.Contains([]string{"skaffold", "backstage.io", "builtin", "kustomize.config.k8s.io", "preadmit.dev"}, group); !found {
				return false
			}
		}
	}
	return found
}

var tellingKeys = []string{"apiVersion", "kind", "metadata", "items", "spec", "data", "stringData"}

func keysAtMargin(text []byte) map[string]bool {
	keys := map[string]bool{}
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line[0] == ' ' {
			continue
		}
		key, _, isKey := bytes.Cut(line, []byte(":"))
		if name := strings.Trim(string(key), `"' `); isKey && slices.Contains(tellingKeys, name) {
			keys[name] = true
		}
	}
	return keys
}

// parsedKeys serves JSON, flow style and indented documents.
func parsedKeys(source manifest.Source, text []byte) map[string]bool {
	keys := map[string]bool{}
	if stream, err := manifest.Load(context.Background(), source); err == nil {
		for _, o := range stream.Objects() {
			for key := range o.Value() {
				keys[key] = true
			}
		}
		return keys
	}
	var fields map[string]json.RawMessage
	isBrokenJSON := bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) && json.Unmarshal(text, &fields) != nil
	for _, key := range tellingKeys {
		keys[key] = fields[key] != nil || (isBrokenJSON && bytes.Contains(text, []byte(`"`+key+`"`)))
	}
	// JSON with comments, such as a tsconfig.json, is broken too, and may have any one of these keys.
	if isBrokenJSON && !keys["apiVersion"] {
		return nil
	}
	return keys
}
