// Package configmap holds the rules about the files inside ConfigMaps and Secrets, which the API server takes for plain text.
package configmap

import (
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{Name: "configmap", Examples: examples, Rules: []*rule.Rule{fileSyntax, alertRules}}

var fileSyntax = &rule.Rule{
	ID:      "configmap/file-syntax",
	Summary: "Warns of a .json, .yaml or .toml key in a ConfigMap or Secret that does not parse, or loses a repeated YAML key.",
	Reason: "The server takes any text, so the sync succeeds, and the program fails when it next reads the file. Templates and " +
		"placeholders pass, and so does JSON with comments or with one value on each line. So does a file that did not parse in the " +
		"old object either, since its reader seems to take it.",
	Upstream: "JSON, YAML 1.2 and TOML 1.1",
	Link:     "https://kubernetes.io/docs/concepts/configuration/configmap/",
	WayOut:   "Correct the file. The line counts from the start of the key's text.",
	// These rules only report. They run in Store because Judge would keep every ConfigMap in memory until the end.
	Phase: rule.Store,
	Kinds: []schema.GroupKind{inventory.ConfigMap, inventory.Secret},
	Run: func(pass *rule.Pass) {
		for _, f := range filesOf(pass.Object) {
			lost, err := formats[f.extension()](f.text)
			if fault, isFault := errors.AsType[*manifest.InputError](err); isFault && isMistake(pass, f, fault) {
				pass.Report(f.at, rule.Warning("line %d: %s", fault.Position.Line, describeFault(pass, f, fault)).OfKey())
			}
			// Each branch of a template may state the key, and a Secret's keys may be secret.
			if len(lost) == 0 || hasDirectives(f.text) || pass.Object.HoldsSecrets() {
				continue
			}
			for _, key := range lost {
				const message = "the file states %s twice, so its reader refuses it, or drops what %s:%d says"
				pass.Report(f.at, rule.Warning(message, key.Path, f.at.Key(), key.Line).WayOut("Join the two entries.").OfKey())
			}
		}
	},
}

// file is one key of a ConfigMap or Secret.
type file struct {
	at   manifest.Field
	text string
}

func (f file) extension() string { return strings.ToLower(path.Ext(f.at.Key())) }

// filesOf returns the keys whose extension is that of one of the [formats].
func filesOf(o *manifest.Object) (files []file) {
	for _, at := range slices.Concat(o.Get("data").Entries(), o.Get("stringData").Entries()) {
		f := file{at, at.Text()}
		if formats[f.extension()] == nil {
			continue
		}
		if o.Kind().GroupKind() == inventory.Secret && at.Path[0].Key == "data" {
			decoded, err := base64.StdEncoding.DecodeString(f.text)
			if err != nil {
				continue
			}
			f.text = string(decoded)
		}
		f.text = strings.TrimPrefix(f.text, "\ufeff")
		files = append(files, f)
	}
	return files
}

// isMistake reports whether a file that does not parse was meant to.
func isMistake(pass *rule.Pass, f file, fault *manifest.InputError) bool {
	if mayBeTemplate(f, fault) {
		return false
	}
	for _, old := range oldFiles(pass) {
		if old.at.Key() == f.at.Key() {
			_, err := formats[old.extension()](old.text)
			oldFault, hadFault := errors.AsType[*manifest.InputError](err)
			return !hadFault || mayBeTemplate(old, oldFault)
		}
	}
	return resemblesFormat(f)
}

// oldFiles also finds the object under the hash that kustomize gave its old content.
func oldFiles(pass *rule.Pass) []file {
	o := pass.Object
	if old := pass.Old().Object; old != nil {
		return filesOf(old)
	}
	for _, old := range pass.Base.Objects().In(o.Kind().GroupKind(), o.LiveNamespace()) {
		if old.Ref().LastingName() == o.Ref().LastingName() {
			return filesOf(old)
		}
	}
	return nil
}

// describeFault leaves out the parser's words for a Secret, since they may quote it.
func describeFault(pass *rule.Pass, f file, fault *manifest.InputError) string {
	if pass.Object.HoldsSecrets() {
		return fmt.Sprintf("the text does not parse as a %s file", f.extension())
	}
	return fault.Reason
}
