package argosync

import (
	"path"
	"strings"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/manifest"
)

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

// ignoredFields returns what the ignoreDifferences of the Application and of argocd-cm say of an object.
func (d *Deployer) ignoredFields(o *manifest.Object) deploy.Fields {
	entries := d.Application.Get("spec", "ignoreDifferences").Items()
	if d.Installation != nil {
		entries = append(entries, d.Installation.IgnoredDifferences...)
	}
	var ignored deploy.Fields
	for _, entry := range entries {
		if !isAbout(entry, o) {
			continue
		}
		if entry.Get("jqPathExpressions").Len()+entry.Get("managedFieldsManagers").Len() > 0 {
			ignored.IsOpen = true
		}
		for _, pointer := range entry.Get("jsonPointers").Texts() {
			if below, isPointer := strings.CutPrefix(pointer, "/"); isPointer {
				ignored.Pointers = append(ignored.Pointers, keysOf(below))
			}
		}
	}
	return ignored
}

func keysOf(pointer string) []string {
	keys := strings.Split(pointer, "/")
	for i, key := range keys {
		keys[i] = unescapePointer.Replace(key)
	}
	return keys
}

func isAbout(entry manifest.Field, o *manifest.Object) bool {
	matches := func(key, value string) bool {
		matched, _ := path.Match(entry.Get(key).Text(), value)
		return matched
	}
	matchesIfSet := func(key, value string) bool { return entry.Get(key).Text() == "" || matches(key, value) }
	isOfKind := matches("group", o.Kind().Group) && matches("kind", o.Kind().Kind)
	return isOfKind && matchesIfSet("name", o.Name()) && matchesIfSet("namespace", o.LiveNamespace())
}
