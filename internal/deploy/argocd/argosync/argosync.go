// Package argosync is the deployer for Argo CD: the model of a sync. It takes one object through the controller's steps.
//
//  1. Is it a task, and of which phase and wave? [Deployer.Schedule], in hooks.go. namespace.go has the one task that Argo CD adds.
//  2. Is it compared with the live object, and how? diff.go, with the ignored fields of ignored.go.
//  3. How is it sent? [Deployer.Apply], in this file. The API server's answer is kube/apiserver's to give.
//  4. Is it in sync afterwards? [Deployer.Rehearse] plays steps 2 to 4 on the object that the base revision left.
//  5. What becomes of one that the app no longer has? prune.go.
//
// What comes before a sync, such as projects and destinations, is in argoapi.
package argosync

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// OptionsAnnotation holds an object's own sync options.
const OptionsAnnotation = "argocd.argoproj.io/sync-options"

// Deployer is Argo CD as far as it is known. Its zero value, which serves outside plan, goes by annotations alone.
type Deployer struct {
	// Application lacks its sources, of which only the render counts here.
	Application argoapi.Application
	// Options are the Application's sync options.
	Options      []string
	Installation *argoapi.Installation

	usesPlugin bool
	// terms is [deploy.Schedule.Terms].
	terms   string
	queries parallel.Memo[string, deploy.Selector]
}

// For returns the deployer of an Application.
func For(application argoapi.Application, installation *argoapi.Installation) *Deployer {
	d := &Deployer{Application: withoutSources(application), Options: application.SyncOptions().Texts(), Installation: installation}
	if installation != nil {
		d.terms = fmt.Sprint(application.Name(), d.Options, installation.DiffsServerSide(application), d.ignoreEntries())
		d.usesPlugin = usesPlugin(application)
	}
	return d
}

// TermsOf returns all that [For] takes from an Application. A new version or new values leave it as it is.
func TermsOf(application argoapi.Application) string {
	text, _ := json.Marshal(withoutSources(application).Value) // It was read from YAML.
	return string(text) + strconv.FormatBool(usesPlugin(application))
}

func withoutSources(application argoapi.Application) argoapi.Application {
	spec := maps.Clone(application.Get("spec").Map())
	if spec == nil {
		return application
	}
	delete(spec, "source")
	delete(spec, "sources")
	value := maps.Clone(application.Map())
	value["spec"] = spec
	application.Value = value
	return application
}

func usesPlugin(application argoapi.Application) bool {
	return slices.ContainsFunc(application.Sources(), func(source manifest.Field) bool { return source.Get("plugin").IsSet() })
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

// version is the zero version if it is not known.
func (d *Deployer) version() config.ArgoCDVersion {
	if d.Installation == nil {
		return config.ArgoCDVersion{}
	}
	return d.Installation.Version
}

// IsServerSide reports whether the sync options ask for a server-side apply.
func (d *Deployer) IsServerSide(o *manifest.Object) bool {
	return d.HasOption(o, "ServerSideApply=true") && !StatesOption(o, "ServerSideApply=false")
}

// Apply follows applyObject in https://github.com/argoproj/argo-cd/blob/v3.4.3/gitops-engine/pkg/sync/sync_context.go.
func (d *Deployer) Apply(app *deploy.App, o, live *manifest.Object) deploy.Apply {
	const skipDryRun = "SkipDryRunOnMissingResource=true"
	apply := deploy.Apply{
		Schedule:             d.Schedule(o),
		Strategy:             d.patchStrategy(app, o),
		FieldManager:         fieldManager,
		Marks:                marksOf(app, o, live),
		IsExcluded:           d.excludes(o) || (app.GatesSync && argoapi.AlwaysExcludes(o.Kind().GroupKind())),
		ToleratesMissingKind: StatesOption(o, skipDryRun) || (d.HasOption(o, skipDryRun) && d.version().AtLeast(3, 1)),
	}
	kind := o.Kind().GroupKind()
	apply.IsGated = d.usesPlugin && !o.Route().IsSentAsIs && app.Settings.OnError != config.Warn && !argoapi.AlwaysExcludes(kind)
	apply.MayBeExcluded = app.Role == deploy.Managed && d.Installation != nil && d.Installation.MayExclude(kind)
	d.addDiff(app, o, &apply)
	isDeletedFirst := apply.IsHook && d.deletesHookFirst(app, o, live)
	if isDeletedFirst {
		live = nil
	}
	// An Application's options cannot give it.
	apply.Forces = StatesOption(o, "Force=true") || StatesOption(live, "Force=true")
	if d.HasOption(o, "Replace=true") || StatesOption(live, "Replace=true") {
		apply.Strategy = deploy.Replace
	}
	apply.Recreation = d.recreation(app, o, apply)
	apply.SkipsIfInSync = !apply.IsHook && slices.Contains(d.Options, "ApplyOutOfSyncOnly=true")
	// What may be ignored may make the sync skip the object, and so keep its live value.
	apply.KeptLive.IsOpen = apply.KeptLive.IsOpen || (apply.SkipsIfInSync && apply.Ignored.IsOpen)
	apply.Fate = fateOf(app, o, apply, isDeletedFirst)
	return apply
}

// recreation returns nil if a refused update fails the sync.
func (d *Deployer) recreation(app *deploy.App, o *manifest.Object, apply deploy.Apply) *deploy.Recreation {
	isNeverDeleted := apply.Strategy == deploy.Replace && holdsOtherObjects(o)
	if apply.Forces && !isNeverDeleted && apply.Strategy != deploy.ServerSide {
		return &deploy.Recreation{Cause: "Force=true deletes the object and creates it anew"}
	}
	// An apply of an RBAC object follows kubectl auth reconcile, which replaces a binding whose role has changed.
	// See ApplyResource in https://github.com/argoproj/argo-cd/blob/v3.5.1/gitops-engine/pkg/utils/kube/resource_ops.go.
	isBinding := o.Kind().Group == rbacv1.GroupName && strings.HasSuffix(o.Kind().Kind, "RoleBinding")
	if !isBinding || apply.Strategy == deploy.Replace || (app.Role != deploy.Managed && !app.GatesSync) {
		return nil
	}
	reconciled := &deploy.Recreation{Cause: "Argo CD deletes the binding and creates it anew"}
	switch version := d.version(); {
	case apply.Strategy != deploy.ServerSide:
	case version != (config.ArgoCDVersion{}) && version.AtLeast(3, 5):
		return nil
	default:
		reconciled.Doubt = "it is 3.4.5 or later, or a late 3.3, where a server-side apply fails instead; argocdVersion tells 3.5 from those"
	}
	return reconciled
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

func fateOf(app *deploy.App, o *manifest.Object, apply deploy.Apply, isDeletedFirst bool) deploy.Fate {
	isHelmHookOnly := apply.IsHook && o.Annotation(HookAnnotation) == ""
	switch {
	case isHelmHookOnly && app.IsAppliedByHand() && !apply.Forces:
		// Helm's annotations mean nothing to kubectl.
		return deploy.Updated
	case !apply.IsApplied:
		return deploy.Skipped
	case isDeletedFirst, apply.Strategy == deploy.Replace && apply.Recreation != nil:
		return deploy.Recreated
	}
	return deploy.Updated
}

// addDiff says how the object is compared, given the strategy of one that is not replaced.
// Outside plan, nothing is known that would hide a difference.
func (d *Deployer) addDiff(app *deploy.App, o *manifest.Object, apply *deploy.Apply) {
	isManaged := app.Role == deploy.Managed
	// The diff does not heed an object's ServerSideApply=false, or a replace.
	merges := d.HasOption(o, "ServerSideApply=true")
	switch {
	case merges && (isManaged || d.HasOption(o, "Replace=true")):
		apply.DiffStrategy = deploy.ServerSide
	case d.HasOption(o, "Replace=true"):
		apply.DiffStrategy = deploy.ClientSide
	default:
		apply.DiffStrategy = apply.Strategy
	}
	switch {
	case apply.IsHook, apply.IsExcluded, app.IsPlanned() && !isManaged:
		apply.Diff = deploy.NoDiff
	case isManaged && d.Installation.DiffsServerSide(d.Application):
		apply.Diff = deploy.ServerDiff
	case isManaged && apply.DiffStrategy == deploy.ServerSide:
		apply.Diff = deploy.MergeDiff
	}
	if isManaged && !apply.IsHook {
		apply.Ignored = d.ignoredFields(o)
	}
	if slices.Contains(d.Options, "RespectIgnoreDifferences=true") {
		apply.KeptLive = apply.Ignored
	}
}
