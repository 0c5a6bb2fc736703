package preadmit

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/deploy/kubectl"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
)

const warningsAnnotation = "preadmit.dev/warnings"

var annotateWarnings = &rule.Rule{
	ID:      "preadmit/annotate",
	Summary: "Writes an object's warnings into the annotation preadmit.dev/warnings, if annotate is set.",
	Reason: "Argo CD shows no output of a render that succeeds, but it shows annotations. Errors that onError: warn lets pass are written " +
		"too. An annotation that is already there stays as it is. Nothing is written into a source, or into an object that has no room for it.",
	Upstream: "preadmit itself",
	WayOut:   "Mend what the annotation says, and it goes away with the next sync.",
	OptIn:    true,
	Setting:  func(settings config.Config) bool { return settings.Annotate == config.On },
	Phase:    rule.Annotate,
	Run: func(pass *rule.Pass) {
		at, text := pass.Get("metadata", "annotations", warningsAnnotation), warningsText(pass.Object.Records)
		if text == "" || at.Exists || pass.IsSaved() || !kubectl.CanAnnotate(pass.Object, at.Key(), text) {
			return
		}
		// This edit follows the verdict, so it is made only where it cannot change one.
		const largestObject = 1 << 20
		quoted, _ := json.Marshal(text) // A string always has a JSON form.
		size, added := kubectl.ClientSideSize(pass.Object), 2*(len(quoted)+len(warningsAnnotation))
		// What the object itself asks for counts, whatever the settings say.
		isServerSide := pass.App.Deployer.StatedStrategy(&deploy.App{}, pass.Object, false) == deploy.ServerSide
		if size+added <= kubectl.AnnotationRoom || (isServerSide && size < largestObject) {
			pass.Set(at, text, rule.Edit{Finding: rule.Info("wrote the object's warnings into an annotation")})
		}
	},
}

func warningsText(records []finding.Record) string {
	const mostLines, longestLine = 10, 400
	var lines []string
	for _, severity := range []finding.Severity{finding.Error, finding.Warning} {
		for _, r := range records {
			if r.Severity == severity {
				cause := strings.TrimPrefix(r.Field+": "+r.Message, ": ")
				lines = append(lines, fmt.Sprintf("%s: %.*s [%s]", r.Severity, longestLine, strings.Join(strings.Fields(cause), " "), r.Rule))
			}
		}
	}
	if len(lines) > mostLines {
		lines = append(slices.Clip(lines[:mostLines]), fmt.Sprintf("and %d more", len(lines)-mostLines))
	}
	return strings.Join(lines, "\n")
}
