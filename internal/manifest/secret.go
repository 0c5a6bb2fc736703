package manifest

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"slices"
	"sync"

	"github.com/preadmit/preadmit/internal/redact"
)

// HoldsSecrets reports whether the object's values must be masked.
func (o *Object) HoldsSecrets() bool {
	// Where a missing --- has run two objects together, the last one's kind hides the first one's.
	if o.fragment.repeatsKeys && secretKind().Match(o.fragment.text) {
		return true
	}
	if o.finished {
		return o.summary.isSecret
	}
	return redact.IsSecret(o.kind.GroupKind(), o.value)
}

var secretKind = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[ -]*kind: *["']?Secret\b`) })

// StoredData returns a Secret's data as the server stores it, with its stringData encoded into it.
func StoredData(secret Field) map[string]any {
	data := map[string]any{}
	for key, text := range secret.Get("data").TextMap() {
		data[key] = text
	}
	for key, text := range secret.Get("stringData").TextMap() {
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	return data
}

// maskable describes a value of the object to the package that masks it.
func (o *Object) maskable(value map[string]any) redact.Object {
	return redact.Object{Value: value, IsSecret: o.HoldsSecrets(), Text: o.fragment.text}
}

// AddTo notes the object's name and, of a Secret, its values. Call it before any edit.
func (o *Object) AddTo(secrets *redact.Secrets) {
	// That spares a finished object from being parsed again.
	if o.IsNamed() && !o.HoldsSecrets() {
		secrets.AddNames(o.Name(), o.Namespace())
		return
	}
	secrets.Add(o.maskable(o.Value()), func(keys redact.Path) string { return o.Typed(Keys(keys...)) })
}

// Steps returns the path as package redact takes it.
func (p Path) Steps() redact.Path {
	steps := make(redact.Path, len(p))
	for i, step := range p {
		steps[i] = step.Key
		if step.IsIndex {
			steps[i] = redact.Item
		}
	}
	return steps
}

func showablePath(o redact.Object, path Path) Path {
	shown := slices.Clone(path)
	steps := path.Steps()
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
		return o.summary.isEncrypted
	}
	sops, _ := o.value["sops"].(map[string]any)
	return sops["mac"] != nil
}

var placeholderPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$[{(A-Z]|\{\{|<[\w:/#.|\- ]+>`) })

// MayBePlaceholder reports whether a later step may fill in part of a text. It recognizes the forms
// of envsubst, Flux, Go and Jinja templates, and Argo CD's Vault plugin.
func MayBePlaceholder(text string) bool { return placeholderPattern().MatchString(text) }

// HasSetterComment reports whether a comment in the object's text asks kpt or Flux to set a value.
func (o *Object) HasSetterComment() bool {
	return slices.ContainsFunc([]string{"kpt-set:", `"$kpt-set"`, `"$imagepolicy"`, `"$openapi"`}, func(marker string) bool {
		return bytes.Contains(o.fragment.text, []byte(marker))
	})
}
