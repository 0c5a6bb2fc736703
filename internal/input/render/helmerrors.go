package render

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/preadmit/preadmit/internal/redact"
)

// helmMessage keeps the error alone: the warnings before it quote whole tables of values.
func helmMessage(stderr, fallback string) string {
	if _, message, found := strings.Cut("\n"+stderr, "\nError: "); found {
		stderr = message
	}
	stderr, _, _ = strings.Cut(stderr, "\nUse --debug flag to render out invalid YAML")
	return cmp.Or(redact.Helm(stderr), fallback)
}

const missingDependencies = "found in Chart.yaml, but missing in charts/ directory"

var failedUpdate = regexp.MustCompile(`Unable to get an update from the "[^"]*" chart repository \((\S+)\):\s+([^\n]*)`)

// unreachableRepository finds the cause of a failed dependency build, which Helm prints as progress.
func unreachableRepository(stdout []byte) (message string, found bool) {
	match := failedUpdate.FindSubmatch(stdout)
	if match == nil {
		return "", false
	}
	cause := redact.HelmCause(strings.ReplaceAll(string(match[2]), "index.yaml", ""))
	return strings.TrimSuffix(printable("the chart repository "+string(match[1])+" cannot be reached: "+cause), ":"), true
}
