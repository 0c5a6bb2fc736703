package server

import (
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
	"github.com/preadmit/preadmit/internal/rules/request"
)

const gateMayBeOn = "the cluster may turn on the feature gate that this needs"

func reportRefusal(pass *rule.Pass, refusal apiserver.Refusal) {
	if strategy := pass.Apply().Strategy; refusal.Only != deploy.UnknownStrategy && refusal.Only != strategy {
		if strategy != deploy.UnknownStrategy {
			return
		}
		refusal.Doubtful = true
		refusal.Message += " (with " + refusal.Only.String() + ")"
	}
	dependsOnStrategy := refusal.Only != deploy.UnknownStrategy || refusal.Unless&apiserver.ClientSide != 0
	if dependsOnStrategy && pass.AwaitsStrategy(refusal.Path) {
		return
	}
	if refusal.Unless&apiserver.Aggregated != 0 && !hasSchema(pass) {
		refusal.Doubtful = true
		refusal.Message += " (if a CRD defines the kind)"
	}
	said := rule.Error("%s", refusal.Message).AsRefusal().Except(exceptionTo(refusal, pass))
	if refusal.Doubtful || (refusal.IsOfUnknownField && checks.ToleratesUnknown(pass)) {
		said = rule.Warning("%s", refusal.Message)
	}
	if refusal.Doubtful {
		said = said.With(finding.FailsSync)
	}
	if !refusal.Doubtful && mayFollowFromPlaceholder(pass, refusal) {
		said = rule.Warning("%s (unless a placeholder beside it mends that)", refusal.Message)
	}
	if refusal.IsOfUnknownField {
		said = said.OfKey().WayOut("Correct the field's name or indentation, or set unknownFields to keep.")
	}
	reportContent(pass, refusal, said)
}

// reportContent reports a refusal as one that any value inside the field may have caused, unless the server quotes one.
func reportContent(pass *rule.Pass, refusal apiserver.Refusal, said rule.Finding) {
	if refusal.QuotesText() {
		said = said.OfEntry()
	}
	pass.Report(pass.Object.At(refusal.Path), said.OfContent())
}

// mayFollowFromPlaceholder is true of a field that is missing or forbidden beside a value that the server cannot make sense of yet.
func mayFollowFromPlaceholder(pass *rule.Pass, refusal apiserver.Refusal) bool {
	isOfEntry := refusal.QuotesText() && pass.Object.At(refusal.Path).Text() == ""
	if pass.Settings.Placeholders != config.On || refusal.Unless&apiserver.Completed == 0 || isOfEntry {
		return false
	}
	return slices.ContainsFunc(pass.Verdict().Refusals, func(other apiserver.Refusal) bool {
		depth := len(other.Path) - 1
		isBeside := depth >= 0 && depth < len(refusal.Path) && slices.Equal(other.Path[:depth], refusal.Path[:depth])
		mayBeWhatIsSought := refusal.IsNotFound() && other.Path.Last().Key == "name"
		return (isBeside || mayBeWhatIsSought) && manifest.MayBePlaceholder(pass.Object.At(other.Path).Text())
	})
}

// exceptionTo returns the circumstance in which a sync gets past the refusal of a create, or "".
func exceptionTo(refusal apiserver.Refusal, pass *rule.Pass) string {
	apply := pass.Apply()
	isCreated := apply.IsHook || apply.Forces || pass.Old().IsAbsent
	switch {
	case refusal.Unless&apiserver.Completed != 0 && pass.MayBePartial():
		return rule.MayBePartial
	case refusal.Unless&apiserver.ClientSide != 0 && apply.Strategy != deploy.ServerSide:
		return rule.ClientSideTakesIt
	case refusal.Unless&apiserver.Unchanged != 0 && !isCreated:
		return "an object that is live with this value may keep it"
	case refusal.Unless&apiserver.GateOn != 0:
		return gateMayBeOn
	case refusal.Unless&apiserver.Completed != 0 && !pass.Object.At(refusal.Path).Exists:
		return "a mutating webhook or policy may fill it in"
	}
	return ""
}

// reportUpdateRefusals leaves those that the old object causes to the group update.
func reportUpdateRefusals(pass *rule.Pass) {
	for _, refusal := range request.Update(pass).Refusals {
		if refusal.Conflict != nil || (refusal.Doubtful && pass.AwaitsStrategy(refusal.Path)) {
			continue
		}
		said := request.OfRefusal(refusal, refusal.Message)
		if slices.ContainsFunc(pass.Verdict().Refusals, func(r apiserver.Refusal) bool {
			return r.Unless&apiserver.GateOn != 0 && slices.Equal(r.Path, refusal.Path)
		}) {
			said = said.Except(gateMayBeOn)
		}
		reportContent(pass, refusal, said)
	}
}
