package apps

import (
	"bytes"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

// content is what a file seems to hold.
type content int

const (
	other content = iota
	manifests
	encrypted
	markedToSkip
)

// holdsManifests decides whether a file that no chart or kustomization claims is read.
func (s *search) holdsManifests(e entry) bool {
	insisted := e.named && !s.options.SkipOtherFiles
	if filepath.Base(e.path) == config.DefaultFile || (e.named && !insisted && slices.ContainsFunc(slices.Collect(upwards(e.real)), isSnapshot)) {
		return false
	}
	source, err := manifest.ReadFile(e.path, s.options.MaxSize)
	if err != nil {
		return true // The fault is reported when the app is read.
	}
	switch found := sniff(source); {
	case found == encrypted:
		s.skip(e.path, "it is encrypted with SOPS")
	case found == markedToSkip && !insisted:
		s.skip(e.path, "it is marked "+skipMarker)
	default:
		return insisted || found == manifests
	}
	return false
}

const skipMarker = "+argocd:skip-file-rendering"

// sniff goes by the top-level keys, so that a broken manifest counts as one, and a CI file or
// a value file that embeds a manifest does not.
func sniff(source manifest.Source) content {
	text := asUTF8(source.Data)
	keys := keysAtMargin(text)
	if !isObject(keys) && (bytes.Contains(text, []byte("apiVersion")) || bytes.Contains(text, []byte("metadata"))) {
		keys = parsedKeys(source, text)
	}
	switch {
	case !isObject(keys), isForTool(text):
		return other
	case keys["sops"]:
		return encrypted
	case bytes.Contains(text, []byte(skipMarker)):
		return markedToSkip
	}
	return manifests
}

func asUTF8(data []byte) []byte {
	if text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		return text
	}
	return data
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

var tellingKeys = []string{"apiVersion", "kind", "metadata", "items", "spec", "data", "stringData", "sops"}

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
