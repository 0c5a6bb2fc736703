package directory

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

// SkipMarker makes Argo CD skip the file that contains it.
const SkipMarker = "+argocd:skip-file-rendering"

func isMarkedToSkip(text []byte) bool { return bytes.Contains(text, []byte(SkipMarker)) }

// Content is what a file seems to hold.
type Content int

// The kinds of content.
const (
	OtherContent Content = iota
	Manifests
	// MarkedToSkip is manifests with the SkipMarker.
	MarkedToSkip
)

// Classify is for the search of a repository, and is stricter than Argo CD is inside an app's folder. It goes by the top-level
// keys, so that a broken manifest counts as one, and a CI file or a value file that embeds a manifest does not.
func Classify(source manifest.Source) Content {
	text, _ := source.Text() // A manifest in a bad encoding is still a manifest.
	keys := keysAtMargin(text)
	if !isObject(keys) && (bytes.Contains(text, []byte("apiVersion")) || bytes.Contains(text, []byte("metadata"))) {
		keys = parsedKeys(source, text)
	}
	switch {
	case !isObject(keys), isForTool(text):
		return OtherContent
	case isMarkedToSkip(text):
		return MarkedToSkip
	}
	return Manifests
}

// BreaksFolder reports whether a YAML file that holds no manifests would make Argo CD fail on its folder, as some value files do.
func BreaksFolder(source manifest.Source) bool {
	text, _ := source.Text()
	return filepath.Ext(source.Name) != ".json" && !isMarkedToSkip(text) && looksLikeManifest(text) && !startsWithObject(text)
}

// looksLikeManifest is Argo CD's test for whether a YAML file that does not parse is an error.
func looksLikeManifest(text []byte) bool {
	has := func(key string) bool { return bytes.Contains(text, []byte(key)) }
	return has("apiVersion:") && has("kind:") && has("metadata:")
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

// toolGroups are the API groups of tools whose config looks just like a manifest.
var toolGroups = []string{"skaffold", "backstage.io", "builtin", "kustomize.config.k8s.io", "preadmit.dev"}

// isForTool reports whether every document is of one of the toolGroups.
func isForTool(text []byte) bool {
	found := false
	for line := range bytes.Lines(text) {
		if value, isVersion := bytes.CutPrefix(line, []byte("apiVersion:")); isVersion {
			group, _, _ := strings.Cut(strings.Trim(string(value), "\"' \r\n"), "/")
			if !slices.Contains(toolGroups, group) {
				return false
			}
			found = true
		}
	}
	return found
}

var objectKeys = []string{"apiVersion", "kind", "metadata", "items", "spec", "data", "stringData"}

func keysAtMargin(text []byte) map[string]bool {
	keys := map[string]bool{}
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line[0] == ' ' {
			continue
		}
		key, _, isKey := bytes.Cut(line, []byte(":"))
		if name := strings.Trim(string(key), `"' `); isKey && slices.Contains(objectKeys, name) {
			keys[name] = true
		}
	}
	return keys
}

// parsedKeys finds the top-level keys that are not at the margin: in JSON, flow style and indented documents.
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
	for _, key := range objectKeys {
		keys[key] = fields[key] != nil || (isBrokenJSON && bytes.Contains(text, []byte(`"`+key+`"`)))
	}
	// JSON with comments, such as a tsconfig.json, is broken too, and may have any one of these keys.
	if isBrokenJSON && !keys["apiVersion"] {
		return nil
	}
	return keys
}
