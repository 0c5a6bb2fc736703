package keda

import (
	"cmp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var scaledObjectSpec = &rule.Rule{
	ID:      "keda/scaled-object",
	Summary: "A ScaledObject must be one that KEDA's webhook admits.",
	Reason: "The webhook and the controller both refuse replica counts that are out of order. The webhook, which fails open, also refuses a name too long for a label, " +
		"a negative count in fallback, scaling to zero or a fallback with only cpu and memory triggers, and scalingModifiers without a formula and a positive target; those are warnings. The formula is not compiled.",
	Upstream: upstream,
	Link:     source + "apis/keda/v1alpha1/scaledobject_webhook.go",
	WayOut:   "Correct the field. The order is idleReplicaCount < minReplicaCount <= maxReplicaCount.",
	Phase:    rule.Judge,
	Kinds:    scaledObjects,
	Run: func(pass *rule.Pass) {
		if spec := pass.Get("spec"); spec.Map() != nil && !pass.MayBePartial() {
			webhook := webhookOf(pass)
			checkCounts(webhook, spec)
			checkFallback(webhook, spec.Get("fallback"))
			checkNames(webhook)
			checkMetrics(webhook, spec)
		}
	},
}

func webhookOf(pass *rule.Pass) checks.Webhook { return checks.Webhook{Pass: pass, Of: "KEDA"} }

func checkCounts(webhook checks.Webhook, spec manifest.Field) {
	least, hasLeast := spec.Get("minReplicaCount").Int()
	if hasLeast {
		least = max(least, 1)
	} else if spec.Get("minReplicaCount").IsSet() {
		return
	}
	most, hasMost := spec.Get("maxReplicaCount").Int()
	if !spec.Get("maxReplicaCount").IsSet() {
		most, hasMost = 100, true
	}
	if hasMost && least > most {
		webhook.Refuses(spec.Get("minReplicaCount"), "the autoscaler's minimum of %d is above its maximum of %d", least, most)
	}
	if idle, hasIdle := spec.Get("idleReplicaCount").Int(); hasIdle && idle >= least {
		webhook.Refuses(spec.Get("idleReplicaCount"), "idleReplicaCount is not below the minimum of %d", least)
	}
}

func checkFallback(webhook checks.Webhook, fallback manifest.Field) {
	for _, at := range fallback.Select("failureThreshold", "replicas") {
		if count, _ := at.Int(); count < 0 {
			webhook.NowRefuses(at, "the fallback's %s is negative", at.Key())
		}
	}
}

// autoscalerName returns the name of the HorizontalPodAutoscaler that KEDA makes.
func autoscalerName(o *manifest.Object) string {
	return cmp.Or(o.Get("spec", "advanced", "horizontalPodAutoscalerConfig", "name").Text(), "keda-hpa-"+o.Name())
}

func checkNames(webhook checks.Webhook) {
	for _, name := range []string{webhook.Object.Name(), autoscalerName(webhook.Object)} {
		if len(name) > validation.LabelValueMaxLength && !manifest.MayBePlaceholder(name) {
			webhook.NowRefuses(webhook.Get("metadata", "name"), "the name %q has %d characters, more than a label may have", name, len(name))
			return
		}
	}
}

func checkMetrics(webhook checks.Webhook, spec manifest.Field) {
	all, modifiers := spec.Get("triggers").Items(), spec.Get("advanced", "scalingModifiers")
	usesModifiers := len(checks.Stated(modifiers, "formula", "target", "activationTarget", "metricType")) > 0
	if len(all) > 0 && !slices.ContainsFunc(all, func(trigger manifest.Field) bool { return !isResource(trigger) }) {
		if least := spec.Get("minReplicaCount"); !least.IsSet() || least.Value == int64(0) {
			webhook.Report(least, rule.Warning("cpu and memory alone cannot scale from zero, so KEDA's webhook refuses a minReplicaCount that is 0 or absent").WayOut("Set minReplicaCount to 1 or more."))
		}
		if spec.Get("fallback").IsSet() && !usesModifiers {
			webhook.NowRefuses(spec.Get("fallback"), "there is a fallback with only cpu and memory triggers")
		}
	}
	if !usesModifiers {
		return
	}
	if formula := modifiers.Get("formula"); formula.IsBlankText() {
		webhook.NowRefuses(formula, "scalingModifiers has no formula")
	}
	target := modifiers.Get("target")
	if number, err := strconv.ParseFloat(target.Text(), 64); target.IsBlankText() || (target.Text() != "" && (err != nil || number <= 0)) {
		webhook.NowRefuses(target, "scalingModifiers has no target above 0")
	}
}
