package argosync

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Removal is what becomes of a live object that its app no longer has.
type Removal struct {
	// How is a clause.
	How       string
	IsDeleted bool
	// IsAutomatic says that nobody has to ask for the deletion.
	IsAutomatic bool
	// Drifts says that the app is OutOfSync for as long as the object is there.
	Drifts bool
}

// ByHand is the removal of an object that no automated sync prunes.
func ByHand(live *manifest.Object) Removal {
	return Removal{How: "the next sync that is told to prune deletes it", IsDeleted: true, Drifts: showsAsExtra(live)}
}

// Prune follows pruneObject in https://github.com/argoproj/argo-cd/blob/v3.4.3/gitops-engine/pkg/sync/sync_context.go.
// The namespace is "" for a cluster-scoped object.
func (d *Deployer) Prune(live *manifest.Object, namespace string) Removal {
	if how := d.whyUnseen(live, namespace); how != "" {
		return Removal{How: how}
	}
	isDestination := live.Kind().Kind == "Namespace" && live.Name() == d.Application.Destination().Namespace
	switch option := d.optionValue(live, "Prune"); {
	case d.Schedule(live).IsHook:
		return Removal{How: "a hook is not pruned"}
	case isDestination && d.managedMetadata().IsSet():
		return Removal{How: "Argo CD keeps the Namespace of an app with managedNamespaceMetadata"}
	case option == "false" && showsAsExtra(live):
		return Removal{How: "Prune=false keeps it, and the app stays OutOfSync", Drifts: true}
	case option == "false":
		return Removal{How: "Prune=false keeps it"}
	case option == "confirm" || !d.Application.PrunesByItself():
		return ByHand(live)
	}
	return Removal{How: "the next automated sync prunes it", IsDeleted: true, IsAutomatic: true}
}

// Cascade is about the deletion of the Application itself.
// See shouldBeDeleted in https://github.com/argoproj/argo-cd/blob/v3.4.3/controller/appcontroller.go.
func (d *Deployer) Cascade(live *manifest.Object, namespace string) Removal {
	if !d.Application.Cascades() {
		return Removal{How: "its Application goes, and has no finalizer that would delete it"}
	}
	if how := d.whyUnseen(live, namespace); how != "" {
		return Removal{How: how}
	}
	if isCRD(live) {
		return Removal{How: "a CRD is never deleted with its Application"}
	}
	if d.optionValue(live, "Delete") == "false" || slices.Contains(config.SplitList(live.Annotation("helm.sh/resource-policy")), "keep") {
		return Removal{How: "it is marked to be kept when its Application goes"}
	}
	return Removal{How: "it is deleted with its Application", IsDeleted: true, IsAutomatic: true}
}

// whyUnseen says why the controller does not find the object among the app's live ones, or returns "".
func (d *Deployer) whyUnseen(live *manifest.Object, namespace string) string {
	switch {
	case isCRD(live) && !d.isTrackedByOwnMark(live):
		return "Argo CD puts no tracking mark on a CRD, and so does not delete it"
	case d.excludes(live):
		return "Argo CD is set to leave its kind alone"
	case !d.Schedule(live).Stays:
		return "no sync runs the hook any more, and one that succeeded left nothing of it"
	case live.Get("metadata", "ownerReferences").Len() > 0:
		return "Argo CD leaves an object with ownerReferences to its owner"
	case d.Installation != nil && d.Installation.Forbids(d.Application, live.Kind().GroupKind(), namespace, live.Name()):
		return "the project does not permit it, so Argo CD no longer sees it"
	}
	return ""
}

// optionValue prefers the object's option to the app's, which counts from Argo CD 3.4 on.
func (d *Deployer) optionValue(o *manifest.Object, key string) string {
	options := config.SplitList(o.Annotation(OptionsAnnotation))
	if d.version().AtLeast(3, 4) {
		options = append(options, d.Options...)
	}
	for _, option := range options {
		if value, isSet := strings.CutPrefix(option, key+"="); isSet {
			return value
		}
	}
	return ""
}

func showsAsExtra(live *manifest.Object) bool {
	return !slices.Contains(config.SplitList(live.Annotation("argocd.argoproj.io/compare-options")), "IgnoreExtraneous")
}
