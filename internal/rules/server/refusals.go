package server

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/request"
)

const gateMayBeOn = "the cluster may turn on the feature gate that this needs"

func reportRefusal(pass *rule.Pass, refusal apiserver.Refusal) {
	if refusal.Only != deploy.UnknownStrategy && pass.Apply().Strategy != refusal.Only {
		if pass.Apply().Strategy != deploy.UnknownStrategy {
			return
		}
		refusal.Doubtful, refusal.Message = true, refusal.Message+" (with "+refusal.Only.String()+")"
	}
	if dependsOnWay := refusal.Only != deploy.UnknownStrategy || refusal.Unless&apiserver.ClientSide != 0; dependsOnWay && pass.AwaitsStrategy(refusal.Path) {
		return
	}
	finding := rule.Error("%s", refusal.Message).AsRefusal().Except(exceptionTo(refusal, pass))
	isTolerated := refusal.IsOfUnknownField && (pass.Settings.UnknownFields == config.KeepUnknown || pass.Settings.UnknownFields == config.DropUnknown)
	if refusal.Doubtful || isTolerated {
		finding = rule.Warning("%s", refusal.Message)
	}
	if !refusal.Doubtful && mayFollowFromPlaceholder(pass, refusal) {
		finding = rule.Warning("%s (unless a placeholder beside it mends that)", refusal.Message)
	}
	finding = finding.OfContent()
	if refusal.IsOfUnknownField {
		finding = finding.OfKey().WayOut("Correct the field's name or indentation, or set unknownFields to keep.")
	}
	pass.Report(pass.Object.At(refusal.Path), finding)
}

// mayFollowFromPlaceholder is true of a field that is missing or forbidden beside a value that the server cannot make sense of yet.
func mayFollowFromPlaceholder(pass *rule.Pass, refusal apiserver.Refusal) bool {
	isOfEntry := strings.HasPrefix(refusal.Message, `Invalid value: "`) && pass.Object.At(refusal.Path).Text() == ""
	if pass.Settings.Placeholders != config.On || refusal.Unless&apiserver.Completed == 0 || isOfEntry {
		return false
	}
	return slices.ContainsFunc(pass.Verdict().Refusals, func(other apiserver.Refusal) bool {
		depth := len(other.Path) - 1
		isBeside := depth >= 0 && depth < len(refusal.Path) && slices.Equal(other.Path[:depth], refusal.Path[:depth])
		mayBeWhatIsSought := strings.HasPrefix(refusal.Message, "Not found") && other.Path.Last().Key == "name"
		return (isBeside || mayBeWhatIsSought) && manifest.MayBePlaceholder(pass.Object.At(other.Path).Text())
	})
}

// exceptionTo returns the circumstance in which a sync gets past the refusal of a create, or "".
func exceptionTo(refusal apiserver.Refusal, pass *rule.Pass) string {
	isHook := pass.Schedule(pass.Object).IsHook
	isCreated := isHook || pass.Apply().Forces || pass.Old().IsAbsent
	switch {
	case refusal.Unless&apiserver.Completed != 0 && pass.MayBePartial():
		return rule.MayBePartial
	case refusal.Unless&apiserver.ClientSide != 0 && pass.Apply().Strategy != deploy.ServerSide:
		return rule.ClientSideTakesIt
	case refusal.Unless&apiserver.Unchanged != 0 && !isCreated:
		return "an object that is live with this value may keep it"
	case refusal.Unless&apiserver.GateOn != 0:
		return gateMayBeOn
	}
	return ""
}

// reportUpdateRefusals leaves those that the old object causes to the group update.
func reportUpdateRefusals(pass *rule.Pass) {
	for _, refusal := range request.Update(pass).Refusals {
		if refusal.Conflict != nil || (refusal.Doubtful && pass.AwaitsStrategy(refusal.Path)) {
			continue
		}
		finding := request.OfRefusal(refusal, refusal.Message).OfContent()
		if slices.ContainsFunc(pass.Verdict().Refusals, func(r apiserver.Refusal) bool {
			return r.Unless&apiserver.GateOn != 0 && slices.Equal(r.Path, refusal.Path)
		}) {
			finding = finding.Except(gateMayBeOn)
		}
		pass.Report(pass.Object.At(refusal.Path), finding)
	}
}
