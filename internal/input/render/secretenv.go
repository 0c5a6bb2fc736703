package render

import (
	"bytes"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// checkSecretEnv refuses a line such as "password: x" in a secretGenerator's env file.
// kustomize makes a key of all of it, which the server would refuse and quote.
func checkSecretEnv(source manifest.Source) error {
	for i, line := range bytes.Split(bytes.TrimPrefix(source.Data, []byte("\uFEFF")), []byte("\n")) {
		key, _, _ := bytes.Cut(bytes.TrimSpace(line), []byte("="))
		if len(key) > 0 && key[0] != '#' && len(validation.IsConfigMapKey(string(key))) > 0 {
			return &manifest.InputError{
				Position: finding.Position{File: source.Name, Line: i + 1},
				Reason:   `a line of a secretGenerator's env file must be KEY=VALUE, with only letters, digits, "-", "_" and "." in the key`,
			}
		}
	}
	return nil
}
