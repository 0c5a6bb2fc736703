package initialize

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/redact"
	"github.com/preadmit/preadmit/internal/report"
)

// mostListed keeps a list short.
const mostListed = 6

// Lines tells a person what was found.
func (f Found) Lines() (lines []string) {
	add := func(format string, args ...any) {
		lines = append(lines, report.Plain(redact.URLs(fmt.Sprintf(format, args...))))
	}
	for _, env := range f.Environments {
		add("%s: %s", cmp.Or(env.Name, "one environment"), report.Count(env.Apps, "app"))
		add("    roots: %s", report.Few(env.Roots, mostListed))
		add("    clusters: %s", report.Few(env.Clusters, mostListed))
		names := slices.Sorted(maps.Keys(env.Unrendered))
		for _, name := range names[:min(len(names), mostListed)] {
			add("    cannot be judged yet: %s: %s", name, redact.Shorten(env.Unrendered[name], 200))
		}
		if len(names) > mostListed {
			add("    and %d more; preadmit plan lists them", len(names)-mostListed)
		}
	}
	if f.Version == (config.ArgoCDVersion{}) {
		add("Argo CD: the repository does not show its release, so %s is assumed", f.Version)
	} else {
		add("Argo CD: %s", f.Version)
	}
	if len(f.Mirrors) > 0 {
		add("other URLs of this repository: %s", report.Few(f.Mirrors, mostListed))
	}
	for _, plugin := range f.Plugins {
		add("plugin %s: %s", cmp.Or(plugin.Name, "that Argo CD chooses"), plugin.state())
	}
	if f.UsesFlux {
		add("Flux: its objects are judged like any others, and are not followed")
	}
	return lines
}

func (p Plugin) state() string {
	switch {
	case p.IsUnderstood:
		return "its apps are rendered as its definition says"
	case p.Usual != "":
		return "it is taken for the usual one of that name"
	}
	return "its apps are not judged until the config says what it does"
}

// Config returns the text of the config file. What is only a guess stands in comments, so that no error can follow from it.
func (f Found) Config() string {
	var text strings.Builder
	add := func(lines ...string) { text.WriteString(strings.Join(lines, "\n") + "\n") }
	add("# The settings of preadmit. Check a change with: preadmit plan --base origin/HEAD", "",
		`# With "warning", a new warning fails the check too.`, "failOn: error", "")
	if f.Version == (config.ArgoCDVersion{}) {
		add("# State the release of your Argo CD. It decides between Helm 3 and 4.", fmt.Sprintf("# argocdVersion: %q", f.Version))
	} else {
		add(fmt.Sprintf("# Argo CD is %s, which plan reads from the repository on each run.", f.Version))
	}
	add("# State the version of your clusters.", `# kubeVersion: "1.35"`)
	if len(f.Mirrors) > 0 {
		add("", "# Apps take this repository's folders from these URLs, which are none of its remotes.", "repoURLs: "+list(f.Mirrors))
	}
	if f.BuildOptions != "" {
		add("", "# The repository gives Argo CD these flags, in a file that no app renders.", "kustomizeBuildOptions: "+scalar(f.BuildOptions))
	}
	if len(f.Previews) > 0 {
		add("", "# These make an app for each open pull request, which Git does not show, so changes to their files pass unjudged.",
			"# To judge them, give an environment sample parameters under generators.pullRequest.", "skipApps: "+list(f.Previews))
	}
	if lines := f.pluginLines(); lines != nil {
		add(append([]string{"", "# What each plugin does: as is auto, helm, kustomize or directory.", "plugins:"}, lines...)...)
	}
	add("", "# plan guesses these on each run, and so finds new ones. To correct the guess or add clusters, remove the #.", "# environments:")
	for _, env := range f.Environments {
		for _, line := range env.configLines() {
			add("#   " + line)
		}
	}
	return text.String()
}

func (f Found) pluginLines() (lines []string) {
	for _, plugin := range f.Plugins {
		key := scalar(cmp.Or(plugin.Name, config.AnyPlugin))
		if plugin.Usual != "" {
			lines = append(lines, "  "+key+": "+plugin.Usual)
		} else if !plugin.IsUnderstood {
			lines = append(lines, "  # "+key+": {as: auto, enableHelm: true, placeholders: true}")
		}
	}
	return lines
}

func (e Environment) configLines() []string {
	lines := []string{scalar(cmp.Or(e.Name, "main")) + ":", "  roots: " + list(foldersFor(e.Roots))}
	if len(e.Values) > 0 {
		lines = append(lines, "  values: "+list(e.Values))
	}
	if len(e.Selectors) > 0 {
		lines = append(lines, "  clusters:   # ApplicationSets select these, so give each its real name")
	}
	for i, labels := range e.Selectors[:min(len(e.Selectors), mostListed)] {
		var pairs []string
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			pairs = append(pairs, scalar(key)+": "+scalar(labels[key]))
		}
		lines = append(lines, fmt.Sprintf("    cluster-%d: {labels: {%s}}", i+1, strings.Join(pairs, ", ")))
	}
	return lines
}

// foldersFor shortens a long list of roots, since a plain folder stands for the roots below it.
func foldersFor(roots []string) []string {
	roots = sortedOnce(roots)
	for depth := 10; len(roots) > mostListed && depth > 0; depth-- {
		for i, root := range roots {
			if strings.Count(root, "/") >= depth {
				roots[i] = path.Dir(root)
			}
		}
		roots = sortedOnce(roots)
	}
	return roots
}

// isPlain is true of a text that YAML reads as itself, in a list too.
var isPlain = regexp.MustCompile(`^[a-zA-Z][\w./-]{5,}$|^(?:main|prod|dev|test|apps)$`).MatchString

func scalar(text string) string {
	if isPlain(text) {
		return text
	}
	return strconv.QuoteToASCII(redact.Address(text))
}

func list(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = scalar(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
