package yaml

import (
	"slices"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/lib/suggest"
)

var metadataField = &rule.Rule{
	ID:      "yaml/metadata-field",
	Summary: "Warns of an unknown field in the metadata of an object that has no schema.",
	Reason: "metadata has the same fields in every kind, so a key such as annotation, or a label that is indented too little, is wrong " +
		"whatever the CRD says. The server drops it, or refuses the object under server-side apply. With a schema, " +
		"server/unknown-fields reports it.",
	Upstream:    rule.KubernetesUpstream,
	Link:        rule.KubernetesSource + "staging/src/k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta/coerce.go",
	WayOut:      "Correct the key or its indentation.",
	Phase:       rule.Store,
	ReadsSchema: true,
	Run: func(pass *rule.Pass) {
		for _, entry := range pass.Get("metadata").Entries() {
			if !slices.Contains(metadataFields, entry.Key()) && !pass.Kind().HasVerdict() {
				const message = "metadata has no such field, so the server drops or refuses it%s"
				pass.Report(entry, rule.Warning(message, suggest.Hint(entry.Key(), metadataFields)).OfKey())
			}
		}
	},
}

var metadataFields = []string{
	"name", "namespace", "labels", "annotations", "generateName", "finalizers", "ownerReferences", "creationTimestamp", "uid",
	"resourceVersion", "generation", "managedFields", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink",
}
