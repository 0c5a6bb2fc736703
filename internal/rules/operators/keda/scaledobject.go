package keda

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var scaledObjectSpec = &rule.Rule{
	ID:      "keda/scaled-object",
	Summary: "A ScaledObject must be one that KEDA's webhook admits.",
	Reason: "The webhook and the controller both refuse replica counts that are out of order. The webhook, which fails open, also refuses " +
		"a name too long for a label, a negative count in fallback, scaling to zero or a fallback with only cpu and memory triggers, and " +
		"scalingModifiers without a formula and a positive target, or with the metricType Utilization; a formula that names no trigger; a " +
		"fallback to a formula that is not there; and two autoscalers of one name. Those are warnings.",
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
			modifierConditions.Run(pass)
		}
	},
}

var modifierConditions = checks.Conditions{Outcome: checks.MayBeRefused("KEDA"), Rows: []checks.Condition{
	{If: "fallback.behavior=scalingModifiers !advanced.scalingModifiers", Says: "the fallback's behavior is scalingModifiers with no formula"},
	{At: "advanced.scalingModifiers", If: "metricType=Utilization", Says: "the metricType of scalingModifiers is Utilization",
		WayOut: "Use AverageValue or Value."},
	{Check: checkFormula, WayOut: "Name each trigger that the formula uses, with letters, digits and _ only."},
}}

// variables finds the words of a formula, with the character before and after each.
var variables = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[.#$]?\b[A-Za-z_]\w*\s*[(:]?`) })

// checkFormula skips a formula that has text, comments or variables of its own.
func checkFormula(spec manifest.Field, found *checks.Violations) {
	formula := spec.Get("advanced", "scalingModifiers", "formula")
	known := strings.Fields("and or not in true false nil if else matches contains startsWith endsWith")
	for _, trigger := range slices.DeleteFunc(spec.Get("triggers").Items(), isResource) {
		known = append(known, trigger.Get("name").Text())
	}
	hasOwnWords := func(mark string) bool { return strings.Contains(formula.Text(), mark) }
	if slices.ContainsFunc([]string{`"`, "'", "`", "let ", "//", "/*"}, hasOwnWords) || slices.ContainsFunc(known, manifest.MayBePlaceholder) {
		return
	}
	for _, match := range variables().FindAllString(formula.Text(), -1) {
		if word := strings.TrimSpace(match); !strings.ContainsAny(word, ".#$(:") && !slices.Contains(known, word) {
			found.Add(formula, "the formula uses %q, and no trigger other than cpu and memory has that name", word)
			return
		}
	}
}

func webhookOf(pass *rule.Pass) checks.Webhook { return checks.Webhook{Pass: pass, Operator: "KEDA"} }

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
			webhook.MayRefuse(at, "the fallback's %s is negative", at.Key())
		}
	}
}

// autoscalerName returns the name of the HorizontalPodAutoscaler that KEDA makes.
func autoscalerName(o *manifest.Object) string {
	return cmp.Or(o.Get("spec", "advanced", "horizontalPodAutoscalerConfig", "name").Text(), "keda-hpa-"+o.Name())
}

func checkNames(webhook checks.Webhook) {
	other := checks.EarlierWithSame(webhook.Pass, "ScaledObjects by autoscaler", func(o *manifest.Object) (inventory.Key, bool) {
		return inventory.Key{Namespace: o.LiveNamespace(), Name: autoscalerName(o)}, !manifest.MayBePlaceholder(autoscalerName(o))
	})
	if other != nil {
		webhook.MayRefuse(webhook.Get("spec", "advanced", "horizontalPodAutoscalerConfig", "name"),
			"the autoscaler of %s has the name %q too", other.Ref(), autoscalerName(other))
	}
	for _, name := range []string{webhook.Object.Name(), autoscalerName(webhook.Object)} {
		if len(name) > validation.LabelValueMaxLength && !manifest.MayBePlaceholder(name) {
			webhook.MayRefuse(webhook.Get("metadata", "name"), "the name %q has %d characters, more than a label may have", name, len(name))
			return
		}
	}
}

func checkMetrics(webhook checks.Webhook, spec manifest.Field) {
	all := spec.Get("triggers").Items()
	modifiers := spec.Get("advanced", "scalingModifiers")
	usesModifiers := len(checks.SetKeys(modifiers, "formula", "target", "activationTarget", "metricType")) > 0
	if len(all) > 0 && !slices.ContainsFunc(all, func(trigger manifest.Field) bool { return !isResource(trigger) }) {
		if least := spec.Get("minReplicaCount"); !least.IsSet() || least.Value == int64(0) {
			webhook.Report(least, rule.Warning("cpu and memory alone cannot scale from zero, "+
				"so KEDA's webhook refuses a minReplicaCount that is 0 or absent").WayOut("Set minReplicaCount to 1 or more."))
		}
		if spec.Get("fallback").IsSet() && !usesModifiers {
			webhook.MayRefuse(spec.Get("fallback"), "there is a fallback with only cpu and memory triggers")
		}
	}
	if !usesModifiers {
		return
	}
	if formula := modifiers.Get("formula"); formula.IsBlankText() {
		webhook.MayRefuse(formula, "scalingModifiers has no formula")
	}
	target := modifiers.Get("target")
	number, err := strconv.ParseFloat(target.Text(), 64)
	isInvalid := target.Text() != "" && (err != nil || number <= 0)
	if target.IsBlankText() || isInvalid {
		webhook.MayRefuse(target, "scalingModifiers has no target above 0")
	}
}

var scaleTarget = &rule.Rule{
	ID:      "keda/scale-target",
	Summary: "Warns of a workload that something else scales too, or that lacks the container or request for a cpu or memory trigger.",
	Reason: "KEDA's webhook refuses a ScaledObject whose workload has another ScaledObject or a HorizontalPodAutoscaler, or lacks that " +
		"request. The webhook fails open, and without it the autoscalers work against each other or do nothing.",
	Upstream: upstream,
	Link:     source + "apis/keda/v1alpha1/scaledobject_webhook.go",
	WayOut:   "Keep one autoscaler for the workload, and give each container the request.",
	Phase:    rule.Judge,
	Kinds:    scaledObjects,
	Reads:    append([]schema.GroupKind{inventory.Autoscaler}, checks.RequestKinds...),
	Run:      checkScaleTarget,
}

func checkScaleTarget(pass *rule.Pass) {
	target := inventory.ScaleTargetOf(pass.Object)
	if target.Name == "" {
		return
	}
	other := checks.EarlierWithSame(pass, "ScaledObjects by workload", func(o *manifest.Object) (inventory.Target, bool) {
		return inventory.ScaleTargetOf(o).Target, true
	})
	if other == nil {
		other = otherAutoscaler(pass, target.Target)
	}
	if other != nil {
		checks.Report(pass, target.At, rule.Warning("%s scales this workload too, which KEDA's webhook refuses", other.Ref()))
	}
	for _, trigger := range pass.Get("spec", "triggers").Items() {
		kind, container := trigger.Get("type"), trigger.Get("metadata", "containerName")
		if isResource(trigger) && checks.CheckContainer(pass, container, "trigger") {
			checks.CheckRequests(pass, kind, kind.Text(), container.Text(), "KEDA's webhook refuses the trigger")
		}
	}
}

func otherAutoscaler(pass *rule.Pass, workload inventory.Target) *manifest.Object {
	other := inventory.Memo(pass.Objects, "autoscalers by workload", func() map[inventory.Target]*manifest.Object {
		byWorkload := map[inventory.Target]*manifest.Object{}
		for _, o := range pass.Objects.OfKind(inventory.Autoscaler) {
			if o.Annotation("validations.keda.sh/hpa-ownership") != "false" && o.Get("metadata", "ownerReferences").Len() == 0 {
				byWorkload[inventory.ScaleTargetOf(o).Target] = o
			}
		}
		return byWorkload
	})[workload]
	takesOver := pass.Object.Annotation("scaledobject.keda.sh/transfer-hpa-ownership") == "true"
	if other != nil && takesOver && other.Name() == autoscalerName(pass.Object) {
		return nil
	}
	return other
}
