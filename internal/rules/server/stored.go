package server

import (
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rule"
	"github.com/preadmit/preadmit/internal/server"
)

const harmlessWayOut = "Nothing is needed: the output says what is stored. Write it so in the source to make the two equal."

func editsFor(findings map[server.Cause]rule.Finding) func(*rule.Pass) {
	return func(pass *rule.Pass) { makeEdits(pass, findings) }
}

var serverDefaults = &rule.Rule{
	ID:      "server/defaults",
	Summary: "Write the defaults that the API server adds inside values that are owned whole.",
	Reason: "An atomic list or map is compared as a whole, so one default inside it, such as a relabeling's action, " +
		"keeps the app OutOfSync. Defaults elsewhere are never written, since that would take the field from whoever else manages it. " +
		"One that follows from other fields, such as a LimitRange's default, is written into a render and never into a source. " +
		"One in a custom resource's atomic map outside any list is a warning, since a client-side apply then resets what another writer sets there.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "staging/src/k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting/algorithm.go",
	WayOut:   harmlessWayOut,
	Phase:    rule.Store,
	Run: editsFor(map[server.Cause]rule.Finding{
		server.Defaulted: rule.Info("wrote the default that the API server adds"),
	}),
}

var canonicalValues = &rule.Rule{
	ID:      "server/canonical-values",
	Summary: "Spell stated values as the API server stores them.",
	Reason: "The server stores a built-in quantity of 2000m as 2, and overwrites some zeros with a default. " +
		"One whose default follows from other fields, such as targetPort: 0, is rewritten in a render and never in a source. " +
		"An empty clusterIP or nodePort, which the server allocates, is removed with a warning, since the first client-side apply without it clears the live field. Strings in custom resources stay as they are.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "staging/src/k8s.io/apimachinery/pkg/api/resource/quantity.go",
	WayOut:   harmlessWayOut,
	Phase:    rule.Store,
	Run: editsFor(map[server.Cause]rule.Finding{
		server.Rewritten: rule.Info("wrote the value as the API server stores it"),
		server.Allocated: rule.Warning("removed an empty value in place of which the API server allocates one; " +
			"a one-time risk: the first client-side apply without it clears the live field, and later ones no longer reset it").
			WayOut("Take the value out of the source. If others rely on the allocated address or port, state it."),
	}),
}

var droppedValues = &rule.Rule{
	ID:      "server/dropped-values",
	Summary: "Remove a value that the API server does not store, where keeping it shows as drift.",
	Reason: "A zero inside an atomic list, and the namespace of a cluster-scoped object, never come back from the cluster. Other zeros, such as hostPID: false " +
		"and data: {}, stay: a sync enforces them. The exceptions are those that show as drift, such as labels: {} on a custom resource or a zero in a CRD. " +
		"Removing one is a warning, since a sync no longer resets the field, and the first client-side apply without it deletes what others put there.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "staging/src/k8s.io/apimachinery/pkg/runtime/serializer/protobuf/protobuf.go",
	WayOut:   harmlessWayOut,
	Phase:    rule.Store,
	Run: editsFor(map[server.Cause]rule.Finding{
		server.Omitted:  rule.Info("removed an empty or zero value that the API server does not store"),
		server.Released: {},
		server.Reserved: rule.Info("removed metadata that the API server sets by itself"),
		server.Unscoped: rule.Info("removed the namespace of a cluster-scoped object"),
	}),
}

func releaseOf(at manifest.Field) rule.Finding {
	risk := "a sync no longer resets this field if another writer sets it"
	switch at.Value.(type) {
	case map[string]any, []any:
		risk = "the first client-side apply without it deletes whatever other writers have put there"
	}
	return rule.Warning("removed %s, which the API server does not store and which shows as drift; %s", manifest.Inline(at.Value), risk).
		WayOut("Look at the live field before the next sync, and take the value out of the source. To keep it, exempt the object with %s: server/dropped-values.", rule.DisableAnnotation)
}

var removeZeroValues = &rule.Rule{
	ID:      "server/remove-zero-values",
	Summary: "Remove every other empty or zero value that the API server does not store.",
	Reason: "This makes a manifest read like the stored object, and cures no drift. The risks: a sync no longer undoes a live hostPID: true once hostPID: false is gone, " +
		"and the first client-side apply without data: {} or labels: {} deletes the keys that other writers put there.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "staging/src/k8s.io/apimachinery/pkg/runtime/serializer/protobuf/protobuf.go",
	WayOut:   "Leave this rule off for objects that anything else writes to.",
	OptIn:    true,
	Phase:    rule.Store,
	Run: editsFor(map[server.Cause]rule.Finding{
		server.Enforced: rule.Warning("removed an empty or zero value; a sync no longer resets the field, and the first client-side apply deletes what others put there"),
	}),
}

var removeGatedFields = &rule.Rule{
	ID:      "server/remove-gated-fields",
	Summary: "Remove a field whose feature gate is off by default in the cluster's version.",
	Reason: "This ends the drift that server/pruned-fields warns of. The risk: gates change between patch releases, a cluster may turn one on, " +
		"and a live object keeps a field that it already has. The field is then lost although it worked.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "pkg/features/kube_features.go",
	WayOut:   "Remove the field from the source, or leave this rule off.",
	OptIn:    true,
	Phase:    rule.Store,
	Run: editsFor(map[server.Cause]rule.Finding{
		server.Gated: rule.Warning("removed a field that the API server stores only if its feature gate is on"),
	}),
}

var prunedFields = &rule.Rule{
	ID:      "server/pruned-fields",
	Summary: "Remove a field that the API server accepts and then discards.",
	Reason: "A field below an object that its CRD leaves without properties has no effect and keeps the app OutOfSync. " +
		"A field behind a feature gate that is off by default is only warned of, since the cluster may turn the gate on.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "staging/src/k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning/algorithm.go",
	WayOut:   "Remove the field.",
	Phase:    rule.Store,
	Run: func(pass *rule.Pass) {
		makeEdits(pass, map[server.Cause]rule.Finding{server.Pruned: rule.Warning("removed a field that the API server accepts but does not store")})
		for _, edit := range pass.Verdict().Edits {
			if at := pass.Object.At(edit.Path); edit.Cause == server.Gated && at.Exists && !isLaterField(pass, edit.Path) {
				pass.Report(at, rule.Warning("with its default feature gates, this version of Kubernetes does not store the field, and may not know it").
					WayOut("If the cluster has the gate off, remove the field or enable server/remove-gated-fields."))
			}
		}
		for _, item := range pass.Verdict().GatedItems {
			pass.Report(pass.Object.At(item), rule.Warning("with its default feature gates, this version of Kubernetes drops the whole item").
				WayOut("If the cluster has the gate off, remove the item; a Pod would start without it."))
		}
	},
}
