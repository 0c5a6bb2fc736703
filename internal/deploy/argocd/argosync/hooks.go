package argosync

import (
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/manifest"
)

// The annotations that place an object in a sync. Argo CD reads Helm's where its own are missing.
const (
	HookAnnotation             = "argocd.argoproj.io/hook"
	DeletePolicyAnnotation     = "argocd.argoproj.io/hook-delete-policy"
	WaveAnnotation             = "argocd.argoproj.io/sync-wave"
	HelmHookAnnotation         = "helm.sh/hook"
	HelmDeletePolicyAnnotation = "helm.sh/hook-delete-policy"
	HelmWeightAnnotation       = "helm.sh/hook-weight"
)

// Schedule follows https://github.com/argoproj/argo-cd/tree/v3.4.3/gitops-engine/pkg/sync/hook.
func (d *Deployer) Schedule(o *manifest.Object) deploy.Schedule {
	const partial = "Validate=false"
	phase, isHook := firstPhase(o)
	isExcluded := d.excludes(o)
	isApplied := phase != "" && !isExcluded
	return deploy.Schedule{
		IsApplied: isApplied, IsHook: isHook, Step: deploy.Step{Phase: phase, Wave: wave(o)},
		IsListed:  !isExcluded && (!isHook || strings.TrimSpace(o.Annotation(HookAnnotation)) == "Skip"),
		Stays:     isApplied && (!isHook || (phase != deploy.SyncFail && !deletionOf(o).onSuccess)),
		IsPartial: d.HasOption(o, partial), StatesPartial: StatesOption(o, partial),
		Terms: d.terms,
	}
}

func (d *Deployer) excludes(o *manifest.Object) bool { return d.Excludes(o.Kind().GroupKind()) }

// firstPhase returns "" for a hook that no sync applies.
func firstPhase(o *manifest.Object) (phase string, isHook bool) {
	own, helm := o.Annotation(HookAnnotation), o.Annotation(HelmHookAnnotation)
	if own == "" && (helm == "" || helm == "crd-install") {
		return deploy.Sync, false
	}
	ownNames, helmNames := config.SplitList(own), config.SplitList(helm)
	for _, phase := range deploy.Phases {
		if slices.Contains(ownNames, phase) {
			return phase, true
		}
	}
	switch {
	case slices.Contains(ownNames, "Skip"):
	case slices.Contains(helmNames, "pre-install"), slices.Contains(helmNames, "pre-upgrade"):
		return deploy.PreSync, true
	case slices.Contains(helmNames, "post-install"), slices.Contains(helmNames, "post-upgrade"):
		return deploy.PostSync, true
	}
	return "", true
}

// wave skips an annotation that is no integer, as Argo CD does.
// See https://github.com/argoproj/argo-cd/blob/v3.5.1/gitops-engine/pkg/sync/syncwaves/waves.go.
func wave(o *manifest.Object) int {
	for _, key := range []string{WaveAnnotation, HelmWeightAnnotation} {
		text := o.Annotation(key)
		if text == "" {
			continue
		}
		if wave, err := strconv.Atoi(text); err == nil {
			return wave
		}
	}
	return 0
}

// deletion says when a hook is deleted.
type deletion struct{ beforeCreation, onSuccess bool }

func deletionOf(hook *manifest.Object) deletion {
	own := config.SplitList(hook.Annotation(DeletePolicyAnnotation))
	helm := config.SplitList(hook.Annotation(HelmDeletePolicyAnnotation))
	has := func(ownName, helmName string) bool {
		return slices.Contains(own, ownName) || slices.Contains(helm, helmName)
	}
	onSuccess := has("HookSucceeded", "hook-succeeded")
	hasNoPolicy := !onSuccess && !has("HookFailed", "hook-failed")
	return deletion{hasNoPolicy || has("BeforeHookCreation", "before-hook-creation"), onSuccess}
}

// deletesHookFirst reports whether the live object, which may be nil, is gone by the time that a hook of its name is applied.
func (d *Deployer) deletesHookFirst(app *deploy.App, hook, live *manifest.Object) bool {
	policy := deletionOf(hook)
	if policy.beforeCreation || live == nil || app.Role != deploy.Managed {
		return policy.beforeCreation || policy.onSuccess
	}
	// A live object that was no hook has lost its manifest, so the phase Sync prunes it.
	phase, _ := firstPhase(hook)
	isPrunedLater := phase == deploy.PreSync || (phase == deploy.Sync && d.HasOption(live, "PruneLast=true"))
	return !isPrunedLater && d.Prune(live, live.LiveNamespace()).IsAutomatic
}
