package repair

import (
	"github.com/preadmit/preadmit/internal/rule"
	"github.com/preadmit/preadmit/internal/schema"
	"github.com/preadmit/preadmit/internal/server"
)

var repairNulls = &rule.Rule{
	ID:      "repair/nulls",
	Summary: "Settle the nulls that a server-side apply refuses or reads differently from a client-side one.",
	Reason: "A template that renders nothing leaves a null. A server-side apply refuses it in a custom resource's declared field, " +
		"and stores it as \"\" in a map of strings and as 0 in a resource quantity, where a client-side apply drops the key. " +
		"The risk: under client-side apply a null deletes the live field on every sync, and after the repair it does not. " +
		"Nulls in free-form fields stay, and so do those that clear a live field of a built-in kind.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "staging/src/k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting/prunenulls.go",
	WayOut:   "Give the key a value, or leave it out.",
	Phase:    rule.Repair,
	Run: func(pass *rule.Pass) {
		for _, site := range pass.FindInSchema(func(s *schema.Site) bool { return s.Value == nil && s.Shape != nil }) {
			settleNull(pass, &site)
		}
	},
}

func settleNull(pass *rule.Pass, s *schema.Site) {
	kind := pass.Object.Kind()
	inCustomMetadata := !pass.Kind().Builtin && s.Path.Under("metadata") && len(s.Path) == 2 && s.Key() != "creationTimestamp"
	switch {
	case s.Path.Last().IsIndex:
		// Only the user can say whether the item or its content is the mistake.
	case s.Shape.Custom && s.Shape.Nullable:
	case s.Shape.Custom && s.Shape.Default != nil:
		pass.Set(s.Field, server.DefaultOf(s.Shape), rule.Warning("replaced null with the default, as the API server does"))
	case s.Shape.Custom || inCustomMetadata:
		pass.Remove(s.Field, rule.Warning("removed null, which the schema does not allow here"))
	case s.Is(schema.Quantity) && s.Parent.Type == schema.Map:
		pass.Remove(s.Field, rule.Warning("removed null, which a server-side apply would store as a quantity of 0"))
	case s.Parent.Type == schema.Map && (s.Is(schema.Text) || s.Is(schema.Bytes)):
		settleNullEntry(pass, s)
	case kind.Kind == "NetworkPolicy" && s.Key() == "port":
		pass.Report(s.Field, rule.Warning("a null port opens every port of the protocol").WayOut("Name the port; if every port is meant, leave the key out."))
	}
}

func settleNullEntry(pass *rule.Pass, s *schema.Site) {
	// An empty selector or volume attribute could break what works under a client-side apply.
	isData := len(s.Path) == 2 && (pass.Object.Kind().Kind == "ConfigMap" || pass.Object.Kind().Kind == "Secret")
	isOwnMetadata := s.Path.Under("metadata")
	if isData || isOwnMetadata {
		pass.Set(s.Field, "", rule.Warning(`replaced null with "", as a server-side apply does; a client-side apply would drop the key`))
		return
	}
	pass.Report(s.Field, rule.Warning(`a server-side apply stores this null as "", and a client-side apply drops the key`))
}
