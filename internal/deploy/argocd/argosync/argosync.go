// Package argosync tells from an object's annotations how Argo CD applies it.
package argosync

import (
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

// OptionsAnnotation holds an object's own sync options.
const OptionsAnnotation = "argocd.argoproj.io/sync-options"

// HasOption reports whether the object itself sets a sync option, such as Replace=true.
func HasOption(o *manifest.Object, option string) bool {
	return slices.Contains(config.SplitList(o.Annotation(OptionsAnnotation)), option)
}

// IsPartial reports whether an object may be only some fields, to be applied to one that is live.
func IsPartial(o *manifest.Object) bool { return HasOption(o, "Validate=false") }

// Phases returns the phases of a sync in which Argo CD applies an object, and whether it is a hook.
// See https://github.com/argoproj/argo-cd/tree/v3.4.3/gitops-engine/pkg/sync/hook.
func Phases(o *manifest.Object) (phases []string, isHook bool) {
	own, helm := o.Annotation("argocd.argoproj.io/hook"), o.Annotation("helm.sh/hook")
	if own == "" && (helm == "" || helm == "crd-install") {
		return []string{"Sync"}, false
	}
	for _, name := range config.SplitList(own) {
		if slices.Contains([]string{"PreSync", "Sync", "PostSync", "SyncFail"}, name) {
			phases = append(phases, name)
		}
	}
	if len(phases) > 0 || slices.Contains(config.SplitList(own), "Skip") {
		return phases, true
	}
	for _, name := range config.SplitList(helm) {
		switch name {
		case "pre-install", "pre-upgrade":
			phases = append(phases, "PreSync")
		case "post-install", "post-upgrade":
			phases = append(phases, "PostSync")
		}
	}
	return phases, true
}
