// Package argocd holds the rules about how Argo CD compares and applies objects.
package argocd

import (
	"embed"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy/argocd/argoapi"
	"github.com/preadmit/preadmit/internal/engine/rule"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{
	Name:     "argocd",
	Examples: examples,
	Outlines: argoapi.Outlines,
	Rules: []*rule.Rule{
		aggregatedRules,
		injectedCABundle,
		removeScaledReplicas,
		largeObjects,
		syncAnnotations,
		syncOrder,
		waitingClaim,
		scaledReplicas,
		unstableRender,
		syncOptions,
		unknownFields,
		ignoreDifferences,
		destination,
		repoServer,
		trackingMark,
		missingNamespace,
		unmanagedNamespace,
		excludedObject,
		project,
		forbiddenObject,
		duplicateApp,
		sharedObject,
		lateKind,
		unsendable,
		// These two say what no earlier rule has said.
		comparison,
		drift,
		dataLoss,
	},
}

var kindClusterRole = schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"}
