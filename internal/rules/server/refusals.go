package server

import (
	"slices"

	"github.com/preadmit/preadmit/internal/argosync"
	"github.com/preadmit/preadmit/internal/rule"
	"github.com/preadmit/preadmit/internal/server"
)

const gateMayBeOn = "the cluster may turn on the feature gate that this needs"

func reportRefusal(pass *rule.Pass, refusal server.Refusal) {
	finding := rule.Error("%s", refusal.Message).Except(exceptionTo(refusal, pass))
	if refusal.Doubtful {
		finding = rule.Warning("%s", refusal.Message)
	}
	pass.Report(pass.Object.At(refusal.Path), finding)
}

// exceptionTo returns the circumstance in which a sync gets past the refusal of a create, or "".
func exceptionTo(refusal server.Refusal, pass *rule.Pass) string {
	_, isHook := argosync.Phases(pass.Object)
	isCreated := isHook || pass.Sync().Forces() || pass.Old().IsAbsent
	switch {
	case refusal.Unless&server.Completed != 0 && pass.MayBePartial():
		return rule.MayBePartial
	case refusal.Unless&server.ClientSide != 0 && pass.Way() != server.ServerSideApply:
		return rule.ClientSideTakesIt
	case refusal.Unless&server.Unchanged != 0 && !isCreated:
		return "an object that is live with this value may keep it"
	case refusal.Unless&server.GateOn != 0:
		return gateMayBeOn
	}
	return ""
}

// reportUpdateRefusals leaves those that the old object causes to the group update.
func reportUpdateRefusals(pass *rule.Pass) {
	for _, refusal := range pass.Update().Refusals {
		if refusal.Conflict != nil {
			continue
		}
		finding := rule.OfRefusal(refusal, refusal.Message)
		if slices.ContainsFunc(pass.Verdict().Refusals, func(r server.Refusal) bool {
			return r.Unless&server.GateOn != 0 && slices.Equal(r.Path, refusal.Path)
		}) {
			finding = finding.Except(gateMayBeOn)
		}
		pass.Report(pass.Object.At(refusal.Path), finding)
	}
}
