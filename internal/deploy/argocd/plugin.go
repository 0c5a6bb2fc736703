package argocd

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/input"
	"github.com/preadmit/preadmit/internal/input/render/argosource"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/plugin"
)

// pluginName is that of plugin.yaml, to which Argo CD appends a version if it has one.
const pluginName = "preadmit"

func isOwnPlugin(name string) bool {
	return name == pluginName || strings.HasPrefix(name, pluginName+"-")
}

// ErrEmpty is the plugin's answer to a render with no object.
var ErrEmpty error = &manifest.InputError{
	Reason: "no object was rendered, so a sync could prune the whole app; set the parameter allowEmpty if that is meant",
}

// PluginSource returns the source in dir as Argo CD asks the plugin for it, over the admin's settings.
func PluginSource(dir string, request plugin.Request, admin config.Config) (input.Source, error) {
	s := input.Source{Path: dir, Options: request.Render, Defaults: admin, Overrides: request.Settings, IsOfApplication: true}
	if err := s.ConfineOverrides(); err != nil {
		return s, err
	}
	return s, s.AddConfigOf(dir)
}

// NeedsObjects reports whether a render with no object fails with [ErrEmpty].
func (a *App) NeedsObjects() bool {
	return len(a.failures) == 0 && slices.ContainsFunc(a.Sources, func(s *Source) bool { return s.needsObjects })
}

// becomePlugin gives the source the options and settings that the sidecar would work out.
func (s *Source) becomePlugin(merged argosource.Source, build argosource.Build, dir string) error {
	variables, err := merged.PluginEnvironment(build)
	if err != nil {
		return err
	}
	// The cluster's version is among the settings already, or else is not known.
	delete(variables, "KUBE_VERSION")
	request, err := plugin.ReadRequest(func(name string) string { return variables[name] }, dir)
	if err != nil {
		return blameInput(err)
	}
	request.Render.Root, request.Render.Downloads, request.Render.KubeVersion = build.Root, build.Downloads, build.KubeVersion
	sidecar, err := PluginSource(s.Path, request, s.Defaults)
	s.Options, s.Defaults = sidecar.Options, sidecar.Defaults
	s.Overrides = sidecar.Overrides.Merge(s.Overrides)
	s.MayBypassPreadmit = false
	s.hasOwnAPIs = len(s.Options.APIVersions) > 0
	s.needsObjects = !request.AllowEmpty
	return blameInput(err)
}
