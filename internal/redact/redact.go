// Package redact decides what is secret, and how it is masked. It works on plain values and on text.
//
//   - [Object] masks by place: a Secret's own values, and the last-applied annotation.
//   - [Application] masks the values that an Application hands on, where they may end in a Secret.
//   - [Masker] masks by content: a Secret's values wherever else they are, and credentials in URLs.
//   - [Helm], [Kustomize], [Jsonnet] and [Parser] keep only the expected words of another program's error.
//
// Mask a text before it is shortened. Nothing that is deployed goes through this package.
package redact

import (
	"regexp"
	"sync"
)

const (
	// Mask stands in for a secret.
	Mask = "(secret)"
	// ChangedMask stands in a diff for a secret that the old side lacks.
	ChangedMask = "(secret, changed)"
	// KeyMask stands in for a key that may be a Secret's value.
	KeyMask = "(hidden key)"
)

const passwordWords = `pass(word|wd|phrase)?|pwd?|token|(api|private|access|secret)[_-]?key|client[_-]?secret`

var (
	// passwordName matches the keys that hold a secret wherever they are.
	passwordName = lazyRegexp(`(?i)(` + passwordWords + `)$`)
	// credentialName is for a key in a Secret or a URL. Elsewhere "secret" and "key" mostly name one.
	credentialName = lazyRegexp(`(?i)(` + passwordWords + `|secret|key|salt|signature|credentials?|jwt|(^|[^a-z])(sig|auth|authorization|` +
		`pin|code))s?[_-]?\d*$|password`)
)

// lazyRegexp compiles on first use, to keep the program's start fast.
func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
