package server

import (
	"github.com/preadmit/preadmit/internal/argosync"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rule"
	"github.com/preadmit/preadmit/internal/server"
)

func reportRefusal(pass *rule.Pass, refusal server.Refusal) {
	finding := rule.Error("%s", refusal.Message).Except(exceptionTo(refusal, pass.Object))
	if refusal.Doubtful {
		finding = rule.Warning("%s", refusal.Message)
	}
	pass.Report(pass.Object.At(refusal.Path), finding)
}

// exceptionTo returns the circumstance in which a sync gets past a refusal, or "".
func exceptionTo(refusal server.Refusal, o *manifest.Object) string {
	_, isHook := argosync.Phases(o)
	isRecreated := isHook || argosync.HasOption(o, "Force=true")
	switch {
	case refusal.Unless&server.Completed != 0 && argosync.IsPartial(o):
		return rule.MayBePartial
	case refusal.Unless&server.ClientSide != 0 && !argosync.HasOption(o, "ServerSideApply=true"):
		return rule.ClientSideTakesIt
	case refusal.Unless&server.Unchanged != 0 && !isRecreated:
		return "an object that is live with this value may keep it"
	case refusal.Unless&server.GateOn != 0:
		return "the cluster may turn on the feature gate that this needs"
	}
	return ""
}
