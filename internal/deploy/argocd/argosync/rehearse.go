package argosync

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/state"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Rehearse plays a sync of one object on a cluster that has nothing else: the base revision's sync, the diff, this sync and
// the diff again. It says nothing where the live object's history is not known, or where the server refuses a step.
func (d *Deployer) Rehearse(app *deploy.App, o *manifest.Object, old state.Old, endpoint *apiserver.Endpoint) deploy.Rehearsal {
	apply := d.Apply(app, o, old.Object)
	if apply.Diff == deploy.NoDiff || !o.IsNamed() {
		return deploy.Rehearsal{}
	}
	r := rehearsal{differ{endpoint, apply, o.LiveNamespace(), d.Installation != nil && d.Installation.IgnoresAggregatedRoles}, tracked(app, o)}
	if obstacle := r.repeatedItem(r.target); obstacle != nil {
		return deploy.Rehearsal{Obstacle: obstacle}
	}
	switch earlier := cmp.Or(old.App, app); {
	case apply.Ignored.IsOpen, apply.IsPartial && old.Object == nil:
	case old.Object == nil:
		return r.over(nil)
	case !old.IsFromBase, old.Doubtful, earlier.Role != deploy.Managed, old.Object.Kind() != o.Kind(), old.Object.IsEncrypted():
	default:
		was := earlier.Deployer.Apply(earlier, old.Object, nil)
		if live, err := r.send(nil, tracked(earlier, old.Object), was.Strategy); err == nil {
			return r.over(live)
		}
	}
	return deploy.Rehearsal{}
}

// tracked returns the object as the repo-server hands it to the controller.
func tracked(app *deploy.App, o *manifest.Object) map[string]any {
	object := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(o.Value())}
	if !isCRD(o) {
		if !o.Get("metadata", "annotations").IsSet() {
			object.SetAnnotations(map[string]string{})
		}
		// Annotations that are no map are refused elsewhere.
		_ = unstructured.SetNestedField(object.Object, trackingID(app, o), "metadata", "annotations", trackingAnnotation)
	}
	object.SetNamespace("") // The request supplies it, if the kind has one.
	return object.Object
}

type rehearsal struct {
	differ
	target map[string]any
}

func (r rehearsal) send(live, object map[string]any, strategy deploy.Strategy) (map[string]any, error) {
	return r.Write(live, apiserver.Sent{
		Object: object, Namespace: r.namespace, Strategy: strategy, FieldManager: fieldManager, Chosen: r.target,
	})
}

// over takes nil for an object that is new.
func (r rehearsal) over(live map[string]any) (result deploy.Rehearsal) {
	sent := r.target
	if live != nil {
		if result = r.before(live); result.Obstacle != nil || result.IsSkipped {
			return result
		}
		var err error
		if sent, err = r.apply.KeptLive.Restore(sent, live, r.Transplant); err != nil {
			return deploy.Rehearsal{Obstacle: r.ignoredKey("put the live values into it")}
		}
	}
	if r.apply.Fate == deploy.Recreated {
		live = nil
	}
	after, err := r.send(live, sent, r.apply.Strategy)
	if err != nil && live != nil && r.apply.Recreation != nil {
		after, err = r.send(nil, sent, r.apply.Strategy)
	}
	if err == nil {
		result.Drift, result.Obstacle, _ = r.compare(after)
	}
	return result
}

// before is the diff that precedes the sync. It is worked out only where more than a repeated item can come of it.
func (r rehearsal) before(live map[string]any) deploy.Rehearsal {
	if !r.apply.SkipsIfInSync && len(r.apply.Ignored.Selectors) == 0 {
		return deploy.Rehearsal{Obstacle: r.repeatedLiveItem(live)}
	}
	drift, obstacle, isKnown := r.compare(live)
	return deploy.Rehearsal{Obstacle: obstacle, IsSkipped: r.apply.SkipsIfInSync && isKnown && len(drift) == 0}
}

// compare returns false if the diff fails, be it for a cause that another rule reports.
func (r rehearsal) compare(live map[string]any) (drift []manifest.Path, obstacle *deploy.Obstacle, isKnown bool) {
	if obstacle := r.repeatedLiveItem(live); obstacle != nil {
		return nil, obstacle, false
	}
	drift, err := r.differences(r.target, live)
	if err != nil && r.apply.Diff != deploy.ServerDiff {
		obstacle = r.ignoredKey("compare it")
	}
	return drift, obstacle, err == nil
}

const failsToCompare = "Argo CD cannot compare it as a server-side apply would merge it, and syncs nothing of the app"

func (r rehearsal) repeatedItem(object map[string]any) *deploy.Obstacle {
	for _, repeat := range r.Repeats(object) {
		if r.apply.FailsOn(repeat.Path) {
			const message = "an earlier item has the same key, so " + failsToCompare
			return &deploy.Obstacle{Path: repeat.Path, Message: message, WayOut: "State the item once."}
		}
	}
	return nil
}

// repeatedLiveItem knows that the server itself puts up with one.
func (r rehearsal) repeatedLiveItem(live map[string]any) *deploy.Obstacle {
	repeated := r.repeatedItem(live)
	if repeated == nil || r.apply.Diff != deploy.MergeDiff {
		return nil
	}
	return &deploy.Obstacle{
		Message: "the live object repeats an item at " + repeated.Path.String() + ", so " + failsToCompare,
		WayOut:  "First sync the object without the repeated item, with Replace=true and without ServerSideApply=true.",
	}
}

// ignoredKey blames a failed patch on ignoreDifferences, if that takes away the field by which a patch names a list item.
func (r rehearsal) ignoredKey(action string) *deploy.Obstacle {
	bare := r.apply.Ignored.Without(r.target)
	_, withErr := r.Patched(r.target, r.target, r.target, r.target)
	if _, withoutErr := r.Patched(bare, bare, bare, bare); withErr != nil || withoutErr == nil {
		return nil
	}
	return &deploy.Obstacle{
		Message: "ignoreDifferences takes away the key of a list item, so Argo CD cannot " + action + ", and syncs nothing of the app",
		WayOut:  "Ignore the whole item or list, or a field that does not identify the item.",
	}
}
