package kustomize

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/lib/program"
	"github.com/preadmit/preadmit/internal/redact"
)

var (
	externalPlugin = regexp.MustCompile(`unable to load external plugin '([\w.-]*)'`)
	baseStep       = regexp.MustCompile(`recursed accumulation of path '([^']*)': `)
	// fileAsFolder is what kustomize adds when it tries a file that does not parse as a folder.
	fileAsFolder = regexp.MustCompile(` in File: [^\n']*(?:': must build at directory: [^\n]*)?$`)
	helmRun      = regexp.MustCompile(`(?s)(?:\nHelm template:\n.*)?: unable to run: '.*`)
)

// explain turns an error of the library into a redacted one of the input.
func (b *build) explain(err error) error {
	dir := b.dir
	message := unquoteComponents(err.Error())
	if match := externalPlugin.FindStringSubmatch(message); match != nil {
		return paths.Errorf(dir, "%s", refusedFunction(match[1]))
	}
	if strings.Contains(message, "must specify --enable-helm") {
		return paths.Errorf(dir, "helmCharts needs --enable-helm, or the parameter enableHelm in Argo CD, or enableHelm: true in .preadmit.yaml")
	}
	if helmRun.MatchString(message) {
		needsProgram := b.Helm.Program != "" || b.proxyDir == "" || strings.Contains(message, proxyName+" pull")
		if err := program.Find(cmp.Or(b.Helm.Program, "helm")); err != nil && needsProgram {
			return fmt.Errorf("helmCharts needs the helm program, version 3 or 4: %w", err)
		}
		message = helmRun.ReplaceAllString(message, "")
		if _, redacted, found := strings.Cut(message, proxyPrefix); found {
			redacted, _, _ = strings.Cut(redacted, "\n")
			return paths.Errorf(dir, "helmCharts: %s", redact.Line(strings.TrimPrefix(redacted, "helm template: ")))
		}
		message = helm.ErrorMessage(strings.Replace(message, "Error: ", "\nError: ", 1))
		return paths.Errorf(dir, "helmCharts: %s", cmp.Or(message, "helm failed"))
	}
	message = fileAsFolder.ReplaceAllString(message, "")
	message = baseStep.ReplaceAllStringFunc(message, func(step string) string {
		return "recursed accumulation of path '" + paths.Display(baseStep.FindStringSubmatch(step)[1]) + "': "
	})
	return paths.Errorf(dir, "kustomize: %s", redact.Kustomize(strings.ReplaceAll(message, b.top+string(filepath.Separator), "")))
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
