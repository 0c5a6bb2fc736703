package render

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/internal/redact"
)

var (
	externalPlugin = regexp.MustCompile(`unable to load external plugin '([\w.-]*)'`)
	base           = regexp.MustCompile(`recursed accumulation of path '([^']*)': `)
	// fileAsFolder ends the error of a file that does not parse, which is named before it.
	fileAsFolder = regexp.MustCompile(` in File: [^\n']*(?:': must build at directory: [^\n]*)?$`)
	helmRun      = regexp.MustCompile(`(?s)(?:\nHelm template:\n.*)?: unable to run: '.*`)
)

func explainKustomize(dir, top string, err error) error {
	message := unquoteComponents(err.Error())
	if match := externalPlugin.FindStringSubmatch(message); match != nil {
		return inputError(dir, "%s", refusedFunction(match[1]))
	}
	if strings.Contains(message, "must specify --enable-helm") {
		return inputError(dir, "helmCharts needs --enable-helm, or the parameter enableHelm in Argo CD, or enableHelm: true in .preadmit.yaml")
	}
	if helmRun.MatchString(message) {
		if _, err := exec.LookPath("helm"); err != nil {
			return fmt.Errorf("helmCharts needs Helm 3 or 4: %w", err)
		}
		message = helmRun.ReplaceAllString(message, "")
		if _, redacted, found := strings.Cut(message, guardSays); found {
			redacted, _, _ = strings.Cut(redacted, "\n")
			return inputError(dir, "helmCharts: %s", printable(redacted))
		}
		return inputError(dir, "helmCharts: %s", helmMessage(strings.Replace(message, "Error: ", "\nError: ", 1), "helm failed"))
	}
	message = fileAsFolder.ReplaceAllString(message, "")
	message = base.ReplaceAllStringFunc(message, func(step string) string {
		return "recursed accumulation of path '" + displayPath(base.FindStringSubmatch(step)[1]) + "': "
	})
	return inputError(dir, "kustomize: %s", redact.Kustomize(strings.ReplaceAll(message, top+string(filepath.Separator), "")))
}

// unquoteComponents undoes the quoting that kustomize gives to the error of each component.
func unquoteComponents(message string) string {
	for {
		before, after, _ := strings.Cut(message, "accumulating components: accumulateDirectory: ")
		quoted, err := strconv.QuotedPrefix(after)
		if err != nil {
			return message
		}
		inner, _ := strconv.Unquote(quoted)
		message = before + inner
	}
}
