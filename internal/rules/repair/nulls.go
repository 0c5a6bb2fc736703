package repair

import (
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/schema"
)

var repairNulls = &rule.Rule{
	ID:      "repair/nulls",
	Summary: "Settle the nulls that a server-side apply refuses or reads differently from a client-side one.",
	Reason: "A template that renders nothing leaves a null. A server-side apply refuses it in a custom resource's declared field, and " +
		"stores it as \"\" in a map of strings and as 0 in a resource quantity. A client-side apply takes it as an order to delete the live " +
		"key. So outside a list, which every apply replaces in full, a null is settled only where the apply strategy is known, and only as " +
		"that strategy reads it. Nulls in free-form fields stay, and so do those that clear a live field of a built-in kind.",
	Upstream:    rule.KubernetesUpstream,
	Link:        rule.KubernetesSource + "staging/src/k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting/prunenulls.go",
	WayOut:      "Give the key a value, or leave it out.",
	Phase:       rule.Repair,
	ReadsSchema: true,
	Run: func(pass *rule.Pass) {
		for _, site := range pass.FindMisfits(func(s *schema.Site) bool { return s.Value == nil && s.Shape != nil }) {
			settleNull(pass, &site)
		}
	},
}

func settleNull(pass *rule.Pass, s *schema.Site) {
	inCustomMetadata := !pass.Kind().Builtin && s.Path.Under("metadata") && len(s.Path) == 2 && s.Key() != "creationTimestamp"
	switch {
	case s.Path.Last().IsIndex:
		// Only the user can say whether the item or its content is the mistake.
	case s.Shape.Custom && s.Shape.Nullable:
	case s.Shape.Custom:
		settleCustomNull(pass, s)
	case inCustomMetadata:
		pass.Remove(s.Field, rule.Edit{
			Finding: rule.Info("removed null, which the API server does not store"),
			Needs:   rule.NeedsServerSide,
			Flaw:    rule.Flaw{Cause: "the API server does not store this null", Effect: rule.Drifts, Strategy: deploy.ServerSide},
		})
	case s.Is(schema.Quantity) && s.Parent.Type == schema.Map:
		// Each strategy reads it differently, and neither as it would read no key.
		pass.Remove(s.Field, rule.Edit{
			Finding: rule.Warning("removed null, which a server-side apply would store as a quantity of 0"),
			Needs:   rule.NeedsRequest,
			Flaw:    rule.Flaw{Cause: "a server-side apply stores this null as a quantity of 0, and a client-side apply drops the key"},
		})
	case s.Parent.Type == schema.Map && (s.Is(schema.Text) || s.Is(schema.Bytes)):
		settleNullEntry(pass, s)
	case pass.Object.Kind().Kind == "NetworkPolicy" && s.Key() == "port":
		pass.Report(s.Field, rule.Warning("a null port opens every port of the protocol").
			WayOut("Name the port; if every port is meant, leave the key out."))
	}
}

func settleCustomNull(pass *rule.Pass, s *schema.Site) {
	// Every apply replaces a custom resource's list whole, and so the null in it deletes nothing.
	var edit rule.Edit
	if !s.Path.IsInList() {
		edit.Needs, edit.Flaw.Strategy = rule.NeedsServerSide, deploy.ServerSide
	}
	if s.Shape.Default != nil {
		edit.Finding = rule.Warning("replaced null with the default, as the API server does")
		edit.Flaw.Cause, edit.Flaw.Effect = "the API server replaces this null with a default", rule.Drifts
		pass.Set(s.Field, apiserver.DefaultOf(s.Shape), edit)
		return
	}
	edit.Finding = rule.Warning("removed null, which the schema does not allow here")
	edit.Flaw = rule.Flaw{Cause: "a server-side apply refuses this null", Effect: rule.HasError, Strategy: deploy.ServerSide}
	pass.Remove(s.Field, edit)
}

func settleNullEntry(pass *rule.Pass, s *schema.Site) {
	const cause = `a server-side apply stores this null as "", and a client-side apply drops the key`
	kind := pass.Object.Kind().Kind
	isData := len(s.Path) == 2 && (kind == "ConfigMap" || kind == "Secret")
	flaw := rule.Flaw{Cause: "the key has no value", Effect: rule.Drifts, Strategy: deploy.ClientSide}
	// kubectl and Argo CD have no Go type for the kinds that extend the API.
	hasGoType := pass.Kind().Builtin && kind != "CustomResourceDefinition" && kind != "APIService"
	if !hasGoType {
		flaw.Strategy = deploy.ServerSide
	}
	switch {
	case s.Path.Under("metadata", "annotations"):
		// Both strategies read an object's own annotations into strings before they send it.
		pass.Set(s.Field, "", rule.Edit{Finding: rule.Info(`replaced null with "", as an apply does`)})
	case !isData && !s.Path.Under("metadata"):
		// Whether an empty selector or volume attribute was meant, only the user can say.
		pass.Report(s.Field, rule.Warning(cause))
	case pass.StatedStrategy() == deploy.ClientSide && hasGoType && kind != "Secret":
		// Only a strategic merge patch deletes the key on every sync. Elsewhere the null leaves it to other writers.
		removed := rule.Warning("removed a key with no value, as a client-side apply does")
		pass.Remove(s.Field, rule.Edit{Finding: removed, Needs: rule.NeedsClientSide, Flaw: flaw})
	default:
		replaced := rule.Warning(`replaced null with "", as a server-side apply does`)
		pass.Set(s.Field, "", rule.Edit{Finding: replaced, Needs: rule.NeedsServerSide, Flaw: flaw})
	}
}
