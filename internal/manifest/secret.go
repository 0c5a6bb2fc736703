package manifest

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/internal/redact"
)

// HoldsSecrets reports whether the object is a Secret, or is meant to be one and misspells its kind.
func (o *Object) HoldsSecrets() bool {
	kind := strings.ToLower(o.kind.Kind)
	// Where two objects have run together, the last one's kind hides the first one's.
	if redact.IsSecretKind(kind) || (o.fragment.repeatsKeys && secretKind().Match(o.fragment.text)) {
		return true
	}
	return o.kind.Group == "" && kind != "configmap" && (o.Get("data").Exists || o.Get("stringData").Exists)
}

var secretKind = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[ -]*kind: *["']?Secret\b`) })

// maskable describes a value of the object to the package that masks it.
func (o *Object) maskable(value map[string]any) redact.Object {
	return redact.Object{Value: value, IsSecret: o.HoldsSecrets(), Text: o.fragment.text}
}

// AddTo notes the object's name and, of a Secret, its values. Call it before any edit.
func (o *Object) AddTo(secrets *redact.Secrets) {
	secrets.Add(o.maskable(o.Value()), func(keys redact.Path) string { return o.Typed(Keys(keys...)) })
}

// Steps returns the path as package redact takes it.
func (p Path) Steps() redact.Path {
	steps := make(redact.Path, len(p))
	for i, step := range p {
		if steps[i] = step.Key; step.IsIndex {
			steps[i] = redact.Item
		}
	}
	return steps
}

func showablePath(o redact.Object, path Path) Path {
	shown, steps := slices.Clone(path), path.Steps()
	for i := range path {
		if o.HidesKey(steps[:i+1]) {
			shown[i].Key = redact.KeyMask
		}
	}
	return shown
}

// IsEncrypted reports whether SOPS has encrypted the object. Its checksum covers every value, so any edit breaks it.
func (o *Object) IsEncrypted() bool {
	if o.finished {
		return o.encryptedWhenFinished
	}
	sops, _ := o.value["sops"].(map[string]any)
	return sops["mac"] != nil
}

var placeholderPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$[{(A-Z]|\{\{|<[\w:/#.|\- ]+>`) })

// MayBePlaceholder reports whether a later step may fill in part of a text. It knows the forms
// of envsubst, Flux, Go and Jinja templates, and Argo CD's Vault plugin.
func MayBePlaceholder(text string) bool { return placeholderPattern().MatchString(text) }

// HasSetterComment reports whether a comment in the object's text asks kpt or Flux to set a value.
func (o *Object) HasSetterComment() bool {
	return slices.ContainsFunc([]string{"kpt-set:", `"$kpt-set"`, `"$imagepolicy"`, `"$openapi"`}, func(marker string) bool {
		return bytes.Contains(o.fragment.text, []byte(marker))
	})
}
