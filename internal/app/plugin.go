package app

import (
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/plugin"
)

// ErrEmpty is the plugin's answer to a render with no object.
var ErrEmpty error = &manifest.InputError{Reason: "no object was rendered, so a sync could prune the whole app; set the parameter allowEmpty if that is meant"}

// OfPlugin returns the app in dir as Argo CD asks the plugin for it, over the admin's settings.
func OfPlugin(dir string, request plugin.Request, admin config.Config) (App, error) {
	a := App{Path: dir, Options: request.Render, Defaults: admin, Overrides: request.Settings, Host: rule.Host{InArgoCD: true}}
	if err := confinePaths(a.Options.Root, a.Overrides); err != nil {
		return a, err
	}
	return a, a.AddConfigOf(dir)
}
