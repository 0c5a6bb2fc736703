package keda

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var authentications = checks.KindPair{
	Namespaced:  schema.GroupKind{Group: apiGroup, Kind: "TriggerAuthentication"},
	ClusterWide: schema.GroupKind{Group: apiGroup, Kind: "ClusterTriggerAuthentication"},
}

var authentication = &rule.Rule{
	ID:      "keda/authentication",
	Summary: "Warns of credentials that a trigger will not get.",
	Reason: "KEDA only logs an authenticationRef that leads nowhere, and silently reads a missing key of a Secret or ConfigMap as empty. " +
		"A reference is reported if the input has it as the other kind, or has nearly that name.",
	Upstream: upstream,
	Link:     source + "pkg/scaling/resolver/scale_resolvers.go",
	WayOut:   "Correct the name, the kind or the key.",
	Phase:    rule.Judge,
	Kinds:    append(slices.Clip(triggerKinds), authentications.Namespaced),
	Reads:    slices.Concat(authentications.Kinds(), checks.ContentKinds),
	Run: func(pass *rule.Pass) {
		spec := pass.Get("spec")
		for _, reference := range spec.Select("triggers[].authenticationRef") {
			authentications.CheckReference(pass, reference.Get("name"), reference.Get("kind").Text(), "the trigger has no credentials")
		}
		checkKeys(pass, inventory.Secret, "secretTargetRef[]")
		checkKeys(pass, inventory.ConfigMap, "configMapTargetRef[]")
	},
}

func checkKeys(pass *rule.Pass, kind schema.GroupKind, pattern string) {
	for _, reference := range pass.Get("spec").Select(pattern) {
		holder := inventory.Target{Kind: kind, Key: inventory.Key{Namespace: pass.Object.LiveNamespace(), Name: reference.Get("name").Text()}}
		checks.WarnOfMissingKey(pass, holder, reference.Get("key"), "KEDA reads the parameter as empty")
	}
}
