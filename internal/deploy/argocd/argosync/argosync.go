// Package argosync is the deployer for Argo CD. It tells from annotations and sync options how a sync sends each object.
package argosync

import (
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/manifest"
)

// OptionsAnnotation holds an object's own sync options.
const OptionsAnnotation = "argocd.argoproj.io/sync-options"

// Deployer is Argo CD as far as it is known. Its zero value, which serves outside plan, goes by annotations alone.
type Deployer struct {
	Application argoapi.Application
	// Options are the Application's sync options.
	Options      []string
	Installation *argoapi.Installation
}

// For returns the deployer of an Application.
func For(application argoapi.Application, installation *argoapi.Installation) *Deployer {
	return &Deployer{application, application.SyncOptions().Texts(), installation}
}

// Of returns the app's deployer if that is Argo CD, and otherwise the zero value.
func Of(app *deploy.App) *Deployer {
	if d, isArgoCD := app.Deployer.(*Deployer); isArgoCD {
		return d
	}
	return &Deployer{}
}

// IsMentionedIn reports whether a stream has an annotation that Argo CD reads.
func IsMentionedIn(stream *manifest.Stream) bool {
	return stream.Mentions("argocd.argoproj.io/") || stream.Mentions(HelmHookAnnotation)
}

// StatesOption reports whether the object itself sets a sync option, such as Replace=true. The object may be nil.
func StatesOption(o *manifest.Object, option string) bool {
	return o != nil && slices.Contains(config.SplitList(o.Annotation(OptionsAnnotation)), option)
}

// HasOption reports whether the object or its Application sets a sync option.
func (d *Deployer) HasOption(o *manifest.Object, option string) bool {
	return slices.Contains(d.Options, option) || StatesOption(o, option)
}

// IsServerSide reports whether the sync options ask for a server-side apply.
func (d *Deployer) IsServerSide(o *manifest.Object) bool {
	return d.HasOption(o, "ServerSideApply=true") && !StatesOption(o, "ServerSideApply=false")
}

// Apply follows applyObject in https://github.com/argoproj/argo-cd/blob/v3.4.3/gitops-engine/pkg/sync/sync_context.go.
func (d *Deployer) Apply(app *deploy.App, o, live *manifest.Object) deploy.Apply {
	apply := deploy.Apply{
		Schedule:     d.Schedule(o),
		Strategy:     d.patchStrategy(app, o),
		FieldManager: fieldManager,
		Marks:        marksOf(app, o, live),
		// An Application's options cannot give it.
		Forces:               StatesOption(o, "Force=true") || StatesOption(live, "Force=true"),
		ToleratesMissingKind: d.HasOption(o, "SkipDryRunOnMissingResource=true"),
	}
	apply.DiffStrategy = apply.Strategy
	if d.HasOption(o, "Replace=true") || StatesOption(live, "Replace=true") {
		apply.Strategy, apply.DiffStrategy = deploy.Replace, deploy.ClientSide
		if d.IsServerSide(o) {
			apply.DiffStrategy = deploy.ServerSide
		}
	}
	isNeverDeleted := apply.Strategy == deploy.Replace && holdsOtherObjects(o)
	apply.RecreatesIfRefused = apply.Forces && !isNeverDeleted && apply.Strategy != deploy.ServerSide
	apply.Fate = fateOf(app, o, apply)
	d.addDiff(app, o, &apply)
	return apply
}

// patchStrategy is the strategy of an object that is not replaced. Only plan knows that no option means client-side.
func (d *Deployer) patchStrategy(app *deploy.App, o *manifest.Object) deploy.Strategy {
	own, configured := ownStrategy(o), app.ConfiguredStrategy()
	switch {
	case own != deploy.UnknownStrategy && !app.IsAppliedByHand():
		return own
	case configured != deploy.UnknownStrategy:
		return configured
	case d.IsServerSide(o):
		return deploy.ServerSide
	case app.IsPlanned():
		return deploy.ClientSide
	}
	return deploy.UnknownStrategy
}

// StatedStrategy takes a large object to be applied server-side, since argocd/large-objects adds that option.
func (d *Deployer) StatedStrategy(app *deploy.App, o *manifest.Object, isLarge bool) deploy.Strategy {
	own, configured := ownStrategy(o), app.ConfiguredStrategy()
	if own == deploy.UnknownStrategy && isLarge {
		own = deploy.ServerSide
	}
	switch {
	case own == deploy.UnknownStrategy:
		return configured
	case own != configured && app.IsAppliedByHand():
		// Argo CD would heed the object, and kubectl would not.
		return deploy.UnknownStrategy
	}
	return own
}

func ownStrategy(o *manifest.Object) deploy.Strategy {
	switch {
	case StatesOption(o, "Replace=true"):
		return deploy.Replace
	case StatesOption(o, "ServerSideApply=false"):
		return deploy.ClientSide
	case StatesOption(o, "ServerSideApply=true"):
		return deploy.ServerSide
	}
	return deploy.UnknownStrategy
}

// holdsOtherObjects is true of the kinds that a replace never deletes, even with Force=true.
func holdsOtherObjects(o *manifest.Object) bool {
	return o.Kind().Kind == "Namespace" || isCRD(o)
}

func fateOf(app *deploy.App, o *manifest.Object, apply deploy.Apply) deploy.Fate {
	isHelmHookOnly := apply.IsHook && o.Annotation(HookAnnotation) == ""
	switch {
	case isHelmHookOnly && app.IsAppliedByHand() && !apply.Forces:
		// Helm's annotations mean nothing to kubectl.
		return deploy.Updated
	case !apply.IsApplied:
		return deploy.Skipped
	case apply.IsHook && isDeletedBetweenSyncs(o), apply.Strategy == deploy.Replace && apply.RecreatesIfRefused:
		return deploy.Recreated
	}
	return deploy.Updated
}

// addDiff says how the object is compared. Outside plan, nothing is known that would hide a difference.
func (d *Deployer) addDiff(app *deploy.App, o *manifest.Object, apply *deploy.Apply) {
	isManaged := app.Role == deploy.Managed
	if isManaged && d.Installation != nil {
		apply.IsExcluded = d.Installation.Excludes(o.Kind().GroupKind(), d.Application.Destination())
	}
	switch {
	case apply.IsHook, apply.IsExcluded, app.IsPlanned() && !isManaged:
		apply.Diff = deploy.NoDiff
	case isManaged && d.Installation.DiffsServerSide(d.Application):
		apply.Diff = deploy.ServerDiff
	}
	if isManaged && !apply.IsHook {
		apply.Ignored = d.ignoredFields(o)
	}
	if slices.Contains(d.Options, "RespectIgnoreDifferences=true") {
		apply.KeptLive = apply.Ignored
	}
}

// Namespace returns the destination's, for an Application with managedNamespaceMetadata.
func (d *Deployer) Namespace(app *deploy.App) map[string]any {
	managed := d.Application.Get("spec", "syncPolicy", "managedNamespaceMetadata")
	if !managed.IsSet() || !slices.Contains(d.Options, "CreateNamespace=true") || app.Settings.Namespace == "" {
		return nil
	}
	return map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{
		"name": app.Settings.Namespace, "labels": managed.Get("labels").Value, "annotations": managed.Get("annotations").Value,
	}}
}
