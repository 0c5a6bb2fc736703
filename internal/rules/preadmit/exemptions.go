package preadmit

import (
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/engine/rule"
)

var disableAnnotation = &rule.Rule{
	ID:       "preadmit/disable-annotation",
	Summary:  "The preadmit.dev/disable annotation must name rules that exist.",
	Reason:   "A misspelled ID would exempt nothing, and the rule that it was meant to stop would edit the object.",
	Upstream: "preadmit itself",
	WayOut:   "Correct the ID; preadmit rules lists them.",
	Phase:    rule.Repair,
	Run: func(pass *rule.Pass) {
		if err := pass.AllRules.CheckPatterns(config.SplitList(pass.Object.Annotation(rule.DisableAnnotation))); err != nil {
			pass.Report(pass.Get("metadata", "annotations", rule.DisableAnnotation), rule.Error("%v", err))
		}
	},
}
