package argosync

import (
	"strings"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/manifest"
)

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

// ignoreEntries returns the ignoreDifferences of the Application, and then those of argocd-cm.
func (d *Deployer) ignoreEntries() []manifest.Field {
	entries := d.Application.Get("spec", "ignoreDifferences").Items()
	if d.Installation != nil {
		entries = append(entries, d.Installation.IgnoredDifferences...)
	}
	return entries
}

// ignoredFields follows https://github.com/argoproj/argo-cd/blob/v3.4.3/util/argo/normalizers/diff_normalizer.go.
func (d *Deployer) ignoredFields(o *manifest.Object) deploy.Fields {
	ignored := deploy.Fields{Of: o, SparesOthers: d.version().AtLeast(3, 5)}
	for _, entry := range d.ignoreEntries() {
		if !argoapi.IsIgnoredBy(entry, o) {
			continue
		}
		ignored.IsOpen = ignored.IsOpen || entry.Get("managedFieldsManagers").Len() > 0
		for _, pointer := range entry.Get("jsonPointers").Texts() {
			if below, isPointer := strings.CutPrefix(pointer, "/"); isPointer {
				ignored.Selectors = append(ignored.Selectors, pointerSelector(below))
				ignored.HasPointers = true
			}
		}
		for _, expression := range entry.Get("jqPathExpressions").Texts() {
			if selector := d.querySelector(expression); selector != nil {
				ignored.Selectors = append(ignored.Selectors, selector)
			} else {
				ignored.IsOpen = true
			}
		}
	}
	return ignored
}

func pointerSelector(pointer string) deploy.Selector {
	return func(func() map[string]any) []deploy.Pointer {
		keys := strings.Split(pointer, "/")
		for i, key := range keys {
			keys[i] = unescapePointer.Replace(key)
		}
		return []deploy.Pointer{keys}
	}
}
