package workload

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var rollingClaim = &rule.Rule{
	ID:      "workload/rolling-claim",
	Summary: "Warns of a Deployment that runs two Pods at once on a claim that only one node or one Pod can use.",
	Reason: "A rolling update of up to three replicas stops the old Pod only once the new one is ready. On another node the new one " +
		"waits for ever for a ReadWriteOnce disk, and on any node for a ReadWriteOncePod claim. So does a second replica. The rule is " +
		"silent for a Pod that is held to one node, and for a class that is not known to make such disks, such as local-path or NFS.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "pkg/controller/volume/attachdetach/reconciler/reconciler.go",
	WayOut: "Run one replica, with maxSurge: 0 or the strategy Recreate. Under server-side apply, a live Deployment can change " +
		"only to maxSurge: 0 with maxUnavailable: 1.",
	Phase: rule.Judge,
	Kinds: []schema.GroupKind{inventory.Deployment},
	Reads: []schema.GroupKind{inventory.Claim, inventory.StorageClass},
	Run:   checkRollingClaim,
}

func checkRollingClaim(pass *rule.Pass) {
	spec := pass.Get("spec")
	replicas, isStated := spec.Get("replicas").Int()
	if !isStated {
		replicas = 1
	}
	pod := spec.Get("template", "spec")
	if replicas < 1 || (replicas == 1 && !surgesFirst(spec.Get("strategy"))) || pass.Schedule(pass.Object).IsPartial {
		return
	}
	for _, name := range pod.Select("volumes[].persistentVolumeClaim.claimName") {
		claim := pass.Objects.LookUp(inventory.Claim, pass.Object.LiveNamespace(), name.Text())
		if claim == nil || claim.Get("spec", "accessModes").Len() != 1 {
			continue
		}
		where := ""
		switch {
		case hasMode(claim.Get("spec"), corev1.ReadWriteOncePod):
			where = "is ReadWriteOncePod, so"
		case hasMode(claim.Get("spec"), corev1.ReadWriteOnce) && checks.StorageClassOf(pass, claim.Get("spec")).AttachesToOneNode() &&
			!isHeldToNode(pod):
			where = "is a ReadWriteOnce disk, so on another node"
		default:
			continue
		}
		who := "the new Pod of a rolling update"
		if replicas > 1 {
			who = "a second replica"
		}
		checks.Report(pass, name, rule.Warning("the claim %q %s %s waits for it for ever", name.Text(), where, who))
		return
	}
}

func hasMode(spec manifest.Field, mode corev1.PersistentVolumeAccessMode) bool {
	return slices.Contains(spec.Get("accessModes").Texts(), string(mode))
}

// surgesFirst reports whether the only Pod of a Deployment stays until its successor is ready.
func surgesFirst(strategy manifest.Field) bool {
	scaled := func(key string, roundsUp bool) int {
		value := intstr.FromString("25%")
		if at := strategy.Get("rollingUpdate", key); at.Text() != "" {
			value = intstr.FromString(at.Text())
		} else if number, isInt := at.Int(); isInt {
			return int(number)
		}
		count, _ := intstr.GetScaledValueFromIntOrPercent(&value, 1, roundsUp) // The server reports a bad value.
		return count
	}
	return strategy.Get("type").Text() != "Recreate" && scaled("maxSurge", true) > 0 && scaled("maxUnavailable", false) == 0
}

// isHeldToNode takes any choice of nodes by a label other than the well-known wide ones for the choice of one node.
func isHeldToNode(pod manifest.Field) bool {
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	const terms = "affinity.nodeAffinity." + required + ".nodeSelectorTerms[]"
	const preferred = "preferredDuringSchedulingIgnoredDuringExecution"
	if len(pod.Select("nodeName", "affinity.podAffinity."+required+"[]", "affinity.podAffinity."+preferred+"[]", terms+".matchFields[]")) > 0 {
		return true
	}
	keys := checks.Texts(pod.Select(terms + ".matchExpressions[].key"))
	for key := range pod.Get("nodeSelector").Map() {
		keys = append(keys, key)
	}
	return slices.ContainsFunc(keys, func(key string) bool {
		return !slices.Contains([]string{corev1.LabelOSStable, corev1.LabelArchStable, corev1.LabelTopologyZone, corev1.LabelTopologyRegion}, key)
	})
}

var unusedClaim = &rule.Rule{
	ID:      "workload/unused-claim",
	Summary: "In plan, warns of a new claim that waits for its first consumer, when nothing mounts it.",
	Reason: "With volumeBindingMode: WaitForFirstConsumer the claim stays Pending, so the app never turns healthy and later waves do " +
		"not start. The rule is silent for a claim that exists already, that a StatefulSet's template matches, or that a custom " +
		"resource, a ConfigMap or an Application's values name. So it is where an app that was not read goes to the same namespace.",
	Upstream: "Argo CD 3.5",
	Link:     "https://github.com/argoproj/argo-cd/blob/v3.4.3/gitops-engine/pkg/health/health_pvc.go",
	WayOut:   "Mount the claim, or remove it until something does.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.Claim},
	Reads:    append([]schema.GroupKind{inventory.StorageClass}, inventory.WorkloadKinds...),
	Run: func(pass *rule.Pass) {
		spec, key := pass.Get("spec"), inventory.KeyOf(pass.Object)
		schedule := pass.Schedule(pass.Object)
		if !pass.App.IsPlanned() || !schedule.IsApplied || schedule.IsPartial || !spec.Get("volumeName").IsBlankText() {
			return
		}
		class := checks.StorageClassOf(pass, spec)
		if !class.WaitsForConsumer || isMounted(pass, key) || pass.Old().Object != nil {
			return
		}
		if !checks.IsHidden(pass, key) && !isNamedElsewhere(pass, key.Name) {
			const message = "the class %q binds a claim only once a Pod uses it, and nothing mounts this one, so it stays Pending"
			checks.Report(pass, pass.Get("metadata", "name"), rule.Warning(message, class.Name))
		}
	},
}

func isMounted(pass *rule.Pass, claim inventory.Key) bool {
	type templatesIn string
	stems := inventory.Memo(pass.Objects, templatesIn(claim.Namespace), func() map[string]bool {
		stems := map[string]bool{}
		for _, set := range pass.Objects.In(inventory.StatefulSet, claim.Namespace) {
			for _, name := range set.Get("spec").Select("volumeClaimTemplates[].metadata.name") {
				stems[name.Text()+"-"+set.Name()+"-"] = true
			}
		}
		return stems
	})
	return len(pass.Objects.ConsumersOf(claim)) > 0 || stems[strings.TrimRight(claim.Name, "0123456789")]
}

// isNamedElsewhere also looks within longer texts, which may be a chart's values or the config of a program that makes Pods.
func isNamedElsewhere(pass *rule.Pass, name string) bool {
	if pass.Objects.IsMentioned(inventory.Target{Kind: inventory.Claim, Key: inventory.Key{Name: name}}) {
		return true
	}
	return inventory.Memo(pass.Objects, "words beside claims", func() map[string]bool {
		words := map[string]bool{}
		for o := range pass.Objects.All() {
			if kind := o.Kind().GroupKind(); kind == inventory.ConfigMap || kind.Group == "argoproj.io" {
				for _, text := range checks.TextsBelow(o.Get("data"), o.Get("spec")) {
					addWordsBesideClaims(words, text)
				}
			}
		}
		return words
	})[name]
}

func addWordsBesideClaims(words map[string]bool, text string) {
	for line := range strings.Lines(text) {
		if lower := strings.ToLower(line); strings.Contains(lower, "claim") || strings.Contains(lower, "pvc") {
			for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r != '-' && r != '.' && !checks.IsAlphanumeric(r) }) {
				words[word] = true
			}
		}
	}
}

var claimAccess = &rule.Rule{
	ID:      "workload/claim-access",
	Summary: "Warns of a ReadWriteMany claim in a class whose driver makes only disks.",
	Reason: "The server admits the claim, the driver refuses to make a shared file system, and the claim stays Pending. The rule is " +
		"silent for volumeMode: Block, for a claim that names its volume or exists already, and for a class that is not known.",
	Upstream: rule.KubernetesUpstream,
	Link:     "https://kubernetes.io/docs/concepts/storage/persistent-volumes/#access-modes",
	WayOut:   "Ask for ReadWriteOnce, or use the class of a network file system.",
	Phase:    rule.Judge,
	Kinds:    []schema.GroupKind{inventory.Claim, inventory.StatefulSet},
	Reads:    []schema.GroupKind{inventory.StorageClass},
	Run: func(pass *rule.Pass) {
		for _, spec := range pass.Get().Select("spec", "spec.volumeClaimTemplates[].spec") {
			if !hasMode(spec, corev1.ReadWriteMany) || spec.Get("volumeMode").Text() == "Block" || len(spec.Select("volumeName", "selector")) > 0 {
				continue
			}
			class := checks.StorageClassOf(pass, spec)
			if (class.MakesDisks() || class.Provisioner == "rancher.io/local-path") && pass.Old().Object == nil {
				const message = "the class %q has the driver %s, which makes no ReadWriteMany file system, so the claim stays Pending"
				pass.Report(spec.Get("accessModes"), rule.Warning(message, class.Name, class.Provisioner))
			}
		}
	},
}
