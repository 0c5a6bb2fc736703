package admission

import (
	"strings"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

func reportServerWarnings(pass *rule.Pass) {
	if text := pass.Kind().Deprecation; text != "" {
		pass.Report(at(manifest.Keys("apiVersion")), rule.Warning("%s", text).
			WayOut("Move the object to the kind or version that takes its place."))
	}
	for _, warning := range pass.Verdict().Warnings {
		said := rule.Warning("%s", warning.Message)
		if strings.HasPrefix(warning.Message, "fractional byte value") {
			said = said.WayOut("Write a whole number of bytes, such as 1229Mi for 1.2Gi. " +
				"The suffix m means thousandths of a byte, and M or Mi megabytes.")
		}
		pass.Report(at(warning.Path), said)
	}
}
