// Package argoapi reads Argo CD's own objects, and knows what they permit.
package argoapi

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Group and APIVersion are those of Argo CD's kinds.
const (
	Group      = "argoproj.io"
	APIVersion = Group + "/" + version
	version    = "v1alpha1"
)

// Argo CD's kinds.
var (
	ApplicationKind    = schema.GroupKind{Group: Group, Kind: "Application"}
	ApplicationSetKind = schema.GroupKind{Group: Group, Kind: "ApplicationSet"}
	ProjectKind        = schema.GroupKind{Group: Group, Kind: "AppProject"}
)

// ResourcesFinalizer makes the deletion of an Application delete its objects.
const ResourcesFinalizer = "resources-finalizer.argocd.argoproj.io"

// Application is the root of an Application's manifest.
type Application struct{ manifest.Field }

// Destination names a cluster by one of Server and Name.
type Destination struct{ Server, Name, Namespace string }

// Name returns the Application's name.
func (a Application) Name() string { return a.Get("metadata", "name").Text() }

// Namespace returns where the Application itself lives.
func (a Application) Namespace() string { return a.Get("metadata", "namespace").Text() }

// Project returns the name of its AppProject.
func (a Application) Project() string { return cmp.Or(a.Get("spec", "project").Text(), DefaultProject) }

// Destination returns where it deploys.
func (a Application) Destination() Destination {
	d := a.Get("spec", "destination")
	return Destination{strings.TrimRight(d.Get("server").Text(), "/"), d.Get("name").Text(), d.Get("namespace").Text()}
}

// Sources returns the sources that count: sources wins over source, and a hydrator's dry source over both.
func (a Application) Sources() []manifest.Field {
	if dry := a.Get("spec", "sourceHydrator", "drySource"); dry.IsSet() {
		return []manifest.Field{dry}
	}
	if several := a.Get("spec", "sources").Items(); len(several) > 0 {
		return several
	}
	return []manifest.Field{a.Get("spec", "source")}
}

// SyncOptions returns the list of its own sync options.
func (a Application) SyncOptions() manifest.Field { return a.Get("spec", "syncPolicy", "syncOptions") }

// PrunesByItself reports whether an automated sync prunes.
func (a Application) PrunesByItself() bool {
	automated := a.Get("spec", "syncPolicy", "automated")
	return automated.Get("prune").IsTrue() && automated.Get("enabled").Value != false
}

// MayBecomeEmpty reports whether an automated sync may prune the app's last objects.
func (a Application) MayBecomeEmpty() bool {
	return a.Get("spec", "syncPolicy", "automated", "allowEmpty").IsTrue()
}

// Cascades reports whether deleting the Application deletes its objects.
func (a Application) Cascades() bool {
	finalizers := a.Get("metadata", "finalizers").Texts()
	return slices.ContainsFunc(finalizers, func(name string) bool { return strings.HasPrefix(name, ResourcesFinalizer) })
}
