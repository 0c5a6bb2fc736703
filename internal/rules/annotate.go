package rules

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/preadmit/preadmit/internal/manifest"
)

const (
	warningsAnnotation = "preadmit.dev/warnings"
	// annotationRoom is the server's limit on annotations, less some room for the one with which Argo CD tracks an object.
	annotationRoom = validation.TotalAnnotationSizeLimitB - 512
)

var annotateWarnings = &Rule{
	ID:      "preadmit/annotate",
	Summary: "Writes an object's warnings into the annotation preadmit.dev/warnings, if annotate is set.",
	Reason: "Argo CD shows no output of a render that succeeds, but it shows annotations. Errors that onError: warn lets pass are written too. " +
		"An annotation that is already there stays as it is. Nothing is written into a source, or into an object that has no room for it.",
	Upstream: "preadmit itself",
	WayOut:   "Mend what the annotation says, and it goes away with the next sync.",
	OptIn:    true,
	apply: func(c *Context) {
		at, text := c.Get("metadata", "annotations", warningsAnnotation), warningsText(c.Object.Records)
		if text == "" || at.Exists || c.isSaved() || !c.canAnnotate(at, text) {
			return
		}
		// This edit follows the verdict, so it is made only where it cannot change one.
		const largestObject = 1 << 20
		size, added := lastAppliedSize(c.Object), len(text)+jsonSize(text)+2*len(warningsAnnotation)
		if size+added <= annotationRoom || (hasSyncOption(c.Object, "ServerSideApply=true") && size < largestObject) {
			c.Set(at, text, Info("wrote the object's warnings into an annotation"))
		}
	},
}

func warningsText(records []manifest.Record) string {
	const mostLines, longestLine = 10, 400
	var lines []string
	for _, severity := range []manifest.Severity{manifest.Error, manifest.Warning} {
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

// canAnnotate reports whether the server takes the object's annotations with this one among them.
func (c *Context) canAnnotate(at manifest.Field, value string) bool {
	annotations := c.Get("metadata", "annotations").TextMap()
	annotations[at.Key()] = value
	size := 0
	for key, text := range annotations {
		size += len(key) + len(text)
	}
	return size <= annotationRoom && c.canSet(at)
}
