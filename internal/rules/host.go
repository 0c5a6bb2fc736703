package rules

import (
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Host says what becomes of a run's output.
type Host struct {
	// InArgoCD says that an error blocks an app whose objects are mostly live already.
	InArgoCD bool
	// SavesSources says that the output replaces the files that people edit, as under fix and kpt.
	SavesSources bool
}

// isSaved reports whether the edits to the object outlast this run.
func (c *Context) isSaved() bool {
	// Of the hosts of a KRM function, only kustomize build is known to throw the items away. It marks each one.
	return c.Host.SavesSources && c.Object.Annotation("kustomize.config.k8s.io/id") == ""
}

const syncOptionsAnnotation = "argocd.argoproj.io/sync-options"

func hasSyncOption(o *manifest.Object, option string) bool {
	return slices.Contains(config.SplitList(o.Annotation(syncOptionsAnnotation)), option)
}

// syncPhases returns the phases of a sync in which Argo CD applies an object, and whether it is a hook.
// See https://github.com/argoproj/argo-cd/tree/v3.4.3/gitops-engine/pkg/sync/hook.
func syncPhases(o *manifest.Object) (phases []string, isHook bool) {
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
