package server

import (
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
)

const writeItSo = "Write it so in the source."

func editsFor(wordings map[apiserver.Cause]wording) func(*rule.Pass) {
	return func(pass *rule.Pass) { makeEdits(pass, wordings) }
}

var serverDefaults = &rule.Rule{
	ID:      "server/defaults",
	Summary: "Write the defaults that the API server adds inside atomic lists and maps.",
	Reason: "An atomic list or map is compared as a whole, so one default inside it, such as a relabeling's action, keeps the app " +
		"OutOfSync under server-side apply. Defaults elsewhere are never written, since that would take the field from whoever else manages " +
		"it. A client-side apply merges an atomic map field by field, so a default there is written only for a server-side apply. One that " +
		"follows from other fields, such as a LimitRange's default, is written into a render and never into a source.",
	Upstream:    rule.KubernetesUpstream,
	Link:        rule.KubernetesSource + "staging/src/k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting/algorithm.go",
	WayOut:      "State the default in the source.",
	Phase:       rule.Store,
	ReadsSchema: true,
	Run: editsFor(map[apiserver.Cause]wording{
		apiserver.Defaulted: {rule.Info("wrote the default that the API server adds"), "the API server adds a default here"},
	}),
}

var canonicalValues = &rule.Rule{
	ID:      "server/canonical-values",
	Summary: "Spell stated values as the API server stores them.",
	Reason: "The server stores a built-in quantity of 2000m as 2, and overwrites some zeros with a default. One whose default follows " +
		"from other fields, such as targetPort: 0, is rewritten in a render and never in a source. An empty clusterIP or nodePort is removed: " +
		"with it or without it, the server keeps the one that it has allocated. Strings in custom resources stay as they are.",
	Upstream:    rule.KubernetesUpstream,
	Link:        rule.KubernetesSource + "staging/src/k8s.io/apimachinery/pkg/api/resource/quantity.go",
	WayOut:      writeItSo,
	Phase:       rule.Store,
	ReadsSchema: true,
	Run: editsFor(map[apiserver.Cause]wording{
		apiserver.Rewritten: {rule.Info("wrote the value as the API server stores it"), "the API server stores another value"},
		apiserver.Allocated: {
			rule.Info("removed an empty value in place of which the API server allocates one").WayOut(leaveItOut),
			"the API server allocates a value in place of this empty one",
		},
	}),
}

const leaveItOut = "Leave the field out of the source."

var droppedValues = &rule.Rule{
	ID:      "server/dropped-values",
	Summary: "Remove a value that the API server does not store, where that gives up no field.",
	Reason: "A zero inside an atomic list, and the namespace of a cluster-scoped object, never come back from the cluster. Other zeros, " +
		"such as hostPID: false and data: {}, stay: a sync enforces them. Some of those show as drift, as a zero in a CRD does, and get a " +
		"warning. A custom resource's labels: {} is removed only for a server-side apply, since a client-side one would then delete the labels " +
		"of other writers.",
	Upstream:    rule.KubernetesUpstream,
	Link:        rule.KubernetesSource + "staging/src/k8s.io/apimachinery/pkg/runtime/serializer/protobuf/protobuf.go",
	WayOut:      leaveItOut,
	Phase:       rule.Store,
	ReadsSchema: true,
	Run: editsFor(map[apiserver.Cause]wording{
		apiserver.Omitted: {rule.Info("removed an empty or zero value that the API server does not store"), notStored},
		apiserver.Released: {
			rule.Warning("removed an empty or zero value that shows as drift; a sync now leaves the field to other writers").
				WayOut("Leave the field out of the source, unless a sync is to reset what others write there."),
			notStored,
		},
		apiserver.Reserved: {did: rule.Info("removed metadata that the API server sets by itself")},
		apiserver.Unscoped: {did: rule.Info("removed the namespace of a cluster-scoped object")},
	}),
}

const notStored = "the API server does not store this empty or zero value"

var removeGatedFields = &rule.Rule{
	ID:      "server/remove-gated-fields",
	Summary: "Remove a field whose feature gate is off by default in the cluster's version.",
	Reason: "This ends the drift that server/pruned-fields warns of. The risk: gates change between patch releases, a cluster may turn " +
		"one on, and a live object keeps a field that it already has. The field is then lost although it worked.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "pkg/features/kube_features.go",
	WayOut:   "Remove the field from the source, or leave this rule off.",
	OptIn:    true,
	Phase:    rule.Store,
	Run: editsFor(map[apiserver.Cause]wording{
		apiserver.Gated: {did: rule.Warning("removed a field that the API server stores only if its feature gate is on")},
	}),
}

var prunedFields = &rule.Rule{
	ID:      "server/pruned-fields",
	Summary: "Remove a field that the API server accepts and then discards.",
	Reason: "A field below an object that its CRD leaves without properties has no effect and keeps the app OutOfSync. " +
		"A field behind a feature gate that is off by default is only warned of, since the cluster may turn the gate on.",
	Upstream:    rule.KubernetesUpstream,
	Link:        rule.KubernetesSource + "staging/src/k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning/algorithm.go",
	WayOut:      "Remove the field.",
	Phase:       rule.Store,
	ReadsSchema: true,
	Run: func(pass *rule.Pass) {
		makeEdits(pass, map[apiserver.Cause]wording{
			apiserver.Pruned: {
				rule.Warning("removed a field that the API server accepts but does not store"),
				"the API server accepts this field but does not store it",
			},
		})
		for _, edit := range pass.Verdict().Edits {
			if at := pass.Object.At(edit.Path); edit.Cause == apiserver.Gated && at.Exists && !isLaterField(pass, edit.Path) {
				gated := rule.Warning("with its default feature gates, this version of Kubernetes does not store the field, and may not know it")
				pass.Report(at, gated.WayOut("If the cluster has the gate off, remove the field or enable server/remove-gated-fields."))
			}
		}
		for _, item := range pass.Verdict().GatedItems {
			pass.Report(pass.Object.At(item), rule.Warning("with its default feature gates, this version of Kubernetes drops the whole item").
				WayOut("If the cluster has the gate off, remove the item; a Pod would start without it."))
		}
	},
}
