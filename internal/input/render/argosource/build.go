package argosource

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
)

// Build is what Argo CD knows of an app beyond its source.
type Build struct {
	// AppName is "NAMESPACE_NAME" for an Application outside Argo CD's own namespace.
	AppName string
	// Namespace, KubeVersion and APIVersions are the destination's.
	Namespace, KubeVersion string
	APIVersions            []string
	Project                string
	// Revision is the commit, or the chart's version.
	Revision string
	// KustomizeBuildOptions is kustomize.buildOptions of argocd-cm.
	KustomizeBuildOptions string
	// Root is the top of the source's repository, or the folder of a downloaded chart.
	Root paths.Root
	// Refs has the repository of each of the app's sources with a ref, by that name without "$".
	Refs      map[string]paths.Root
	Downloads renderer.Downloads
	MaxSize   int64
}

// Variables are Argo CD's build variables, such as ARGOCD_APP_NAME.
type Variables map[string]string

// AppNameVariable also selects .argocd-source-NAME.yaml, and is the default release name.
const AppNameVariable = "ARGOCD_APP_NAME"

// NamespaceVariable is the destination's namespace.
const NamespaceVariable = "ARGOCD_APP_NAMESPACE"

// VariableNames returns the names of the build variables.
func VariableNames() []string { return slices.Sorted(maps.Keys(Source{}.Variables(Build{}))) }

// Variables returns the build variables of the source.
func (s Source) Variables(build Build) Variables {
	short := func(length int) string { return build.Revision[:min(length, len(build.Revision))] }
	return Variables{
		AppNameVariable:                     build.AppName,
		NamespaceVariable:                   build.Namespace,
		"ARGOCD_APP_PROJECT_NAME":           build.Project,
		"ARGOCD_APP_REVISION":               build.Revision,
		"ARGOCD_APP_REVISION_SHORT":         short(7),
		"ARGOCD_APP_REVISION_SHORT_8":       short(8),
		"ARGOCD_APP_SOURCE_REPO_URL":        s.RepoURL,
		"ARGOCD_APP_SOURCE_PATH":            s.Path,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": s.TargetRevision,
	}
}

// expand fills in "$NAME" and "${NAME}" as Argo CD does: an unknown name gives nothing, and "$$" gives "$".
func (v Variables) expand(text string) string {
	return os.Expand(text, func(name string) string {
		if name == "$" {
			return name
		}
		return v[name]
	})
}

// ReleaseName is the app's name without its "NAMESPACE_".
func (v Variables) ReleaseName() string {
	before, after, _ := strings.Cut(v[AppNameVariable], "_")
	return cmp.Or(after, before)
}

var notInVariableName = regexp.MustCompile(`[^A-Z0-9_]`)

// PluginEnvironment returns the variables that Argo CD would give to the plugin of a resolved source.
func (s Source) PluginEnvironment(build Build) (Variables, error) {
	environment := s.Variables(build)
	kubeVersion, err := renderer.PlainKubeVersion(build.KubeVersion)
	if err != nil {
		return nil, err
	}
	environment["KUBE_VERSION"] = kubeVersion
	environment["KUBE_API_VERSIONS"] = strings.Join(build.APIVersions, ",")
	if s.Plugin == nil {
		return environment, nil
	}
	standard := maps.Clone(environment)
	for _, variable := range s.Plugin.Env {
		environment["ARGOCD_ENV_"+variable.Name] = standard.expand(variable.Value)
	}
	upper := func(name string) string { return notInVariableName.ReplaceAllString(strings.ToUpper(name), "_") }
	for _, parameter := range s.Plugin.Parameters {
		name := "PARAM_" + upper(parameter.Name)
		if parameter.String != nil {
			environment[name] = *parameter.String
		}
		for _, key := range slices.Sorted(maps.Keys(parameter.Map)) {
			environment[name+"_"+upper(key)] = parameter.Map[key]
		}
		for i, item := range parameter.Array {
			environment[fmt.Sprintf("%s_%d", name, i)] = item
		}
	}
	parameters, err := json.Marshal(s.Plugin.Parameters)
	environment["ARGOCD_APP_PARAMETERS"] = string(parameters)
	return environment, err
}
