package server

import (
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/engine/rule"
)

var missingSchema = &rule.Rule{
	ID:       "server/missing-schema",
	Summary:  "Every object must have a schema, if requireSchemas is set.",
	Reason:   "An object of a kind with no schema passes unchecked, and so does one whose group or kind is misspelled.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "staging/src/k8s.io/apiextensions-apiserver/pkg/apiserver/customresource_handler.go",
	WayOut:   "Add the kind's CRD or JSON Schema to schemas, or exempt the object with preadmit.dev/disable: server/missing-schema.",
	OptIn:    true,
	Setting:  func(settings config.Config) bool { return settings.RequireSchemas == config.On },
	Phase:    rule.Judge,
	Run: func(pass *rule.Pass) {
		// The plugin has no catalog, and fails for this setting too.
		isSatisfied := pass.Kind().HasVerdict() || (!pass.Apply().IsGated && hasSchema(pass))
		if kind := pass.Object.Kind(); !isSatisfied {
			pass.Report(pass.Get("kind"), rule.Error("no schema is known for %s %s", kind.GroupVersion(), kind.Kind).OfKey())
		}
	},
}
