package argosync

import (
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Sync is one object of an app on its way into a cluster.
// See applyObject in https://github.com/argoproj/argo-cd/blob/v3.4.3/gitops-engine/pkg/sync/sync_context.go.
type Sync struct {
	// Old is nil for an object that is not known to exist.
	Old, New *manifest.Object
	// AppOptions are the Application's own sync options.
	AppOptions []string
}

func (s Sync) has(option string) bool {
	return slices.Contains(s.AppOptions, option) || HasOption(s.New, option)
}

func (s Sync) oldHas(option string) bool { return s.Old != nil && HasOption(s.Old, option) }

// IsServerSide reports whether an apply is server-side.
func (s Sync) IsServerSide() bool {
	return s.has("ServerSideApply=true") && !HasOption(s.New, "ServerSideApply=false")
}

// IsPartial reports whether the object may be only some fields, to be applied to one that is live.
func (s Sync) IsPartial() bool { return s.has("Validate=false") }

// Replaces reports whether the whole object is sent in place of an apply.
func (s Sync) Replaces() bool { return s.has("Replace=true") || s.oldHas("Replace=true") }

// Forces reports whether the object has Force=true, which the app's options cannot give it.
// A client-side apply then deletes and creates it when the server refuses the patch.
func (s Sync) Forces() bool { return HasOption(s.New, "Force=true") || s.oldHas("Force=true") }

// Recreates reports whether every sync of the object deletes the old one and creates the new, whatever has changed.
func (s Sync) Recreates() bool {
	phases, isHook := Phases(s.New)
	if isHook && (len(phases) == 0 || isDeletedBetweenSyncs(s.New)) {
		return len(phases) > 0
	}
	return s.Replaces() && s.Forces() && !s.IsNeverDeleted()
}

// IsNeverDeleted reports whether a replace is a plain update even with Force=true, since deleting would take other objects along.
func (s Sync) IsNeverDeleted() bool {
	kind := s.New.Kind()
	return s.Replaces() && (kind.Kind == "Namespace" || (kind.Kind == "CustomResourceDefinition" && kind.Group == "apiextensions.k8s.io"))
}

// isDeletedBetweenSyncs is false only for a hook that is deleted on failure alone. The default is BeforeHookCreation.
func isDeletedBetweenSyncs(hook *manifest.Object) bool {
	own := config.SplitList(hook.Annotation("argocd.argoproj.io/hook-delete-policy"))
	helm := config.SplitList(hook.Annotation("helm.sh/hook-delete-policy"))
	has := func(ownName, helmName string) bool {
		return slices.Contains(own, ownName) || slices.Contains(helm, helmName)
	}
	return has("BeforeHookCreation", "before-hook-creation") || has("HookSucceeded", "hook-succeeded") || !has("HookFailed", "hook-failed")
}

// IsHelmHookOnly reports whether only Helm's annotation makes an object a hook.
func IsHelmHookOnly(o *manifest.Object) bool {
	_, isHook := Phases(o)
	return isHook && o.Annotation("argocd.argoproj.io/hook") == ""
}
