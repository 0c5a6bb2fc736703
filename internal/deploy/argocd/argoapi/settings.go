package argoapi

import (
	"cmp"
	"strconv"

	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/manifest"
)

// The ConfigMaps that set Argo CD up.
const (
	SettingsName   = "argocd-cm"
	ParametersName = "argocd-cmd-params-cm"
)

// Setting is one key of those ConfigMaps.
type Setting struct {
	// Name says where it is set, for a message.
	Name  string
	Value string
	// IsKnown says that the repository has the ConfigMap. What rests on any other setting is a warning at most.
	IsKnown bool
}

// IsOn reports whether it is set to true.
func (s Setting) IsOn() bool {
	isOn, _ := strconv.ParseBool(s.Value)
	return isOn
}

// Setting returns a key of argocd-cm.
func (i *Installation) Setting(key string) Setting {
	return Setting{key + " in " + SettingsName, i.settings.Get(key).Text(), i.settings.Exists}
}

// Parameter returns a key of argocd-cmd-params-cm.
func (i *Installation) Parameter(key string) Setting {
	return Setting{key + " in " + ParametersName, i.parameters.Get(key).Text(), i.parameters.Exists}
}

// HasNewGlobbing reports whether the git files generator matches by doublestar, and not by Git's pathspecs.
func (i *Installation) HasNewGlobbing() bool {
	return i.Parameter("applicationsetcontroller.enable.new.git.file.globbing").IsOn()
}

func (i *Installation) addSettings(data manifest.Field) {
	i.settings = manifest.Field{Value: data.Value, Exists: true}
	i.BuildOptions = cmp.Or(data.Get("kustomize.buildOptions").Text(), i.BuildOptions)
	i.exclusions, i.inclusions = kindFilters(data.Get("resource.exclusions")), kindFilters(data.Get("resource.inclusions"))
	i.IgnoredDifferences, i.IgnoresAggregatedRoles = ignoredDifferences(data), ignoresAggregatedRoles(data)
	_ = yaml.Unmarshal([]byte(data.Get("globalProjects").Text()), &i.globalProjects) // What does not parse adds nothing.
}

// Revision is what a source says about where its files come from.
type Revision struct{ repoURL, target, tagPrefix string }

// RevisionOf takes one of an Application's sources.
func RevisionOf(source manifest.Field) Revision {
	return Revision{source.Get("repoURL").Text(), source.Get("targetRevision").Text(), source.Get("tagPrefix").Text()}
}

// Content is what the repo-server checks in a revision before it renders any app of it.
type Content struct {
	// StrayLink is a symlink that leads out of it, or "".
	StrayLink string
	// LayerType is the media type of an OCI artifact's layer.
	LayerType string
}
