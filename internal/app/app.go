// Package app holds the one type for a set of objects that are applied together.
package app

import (
	"io"
	"path/filepath"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render"
)

// Stdin is the kind of an app that is read from a stream.
const Stdin render.Kind = "stdin"

// StdinPath is the path of such an app.
const StdinPath = "-"

// App is a source of manifests, with how to render it and the settings for its destination.
type App struct {
	Path string
	// Kind is detected when empty.
	Kind render.Kind
	// Files are the manifests of a directory or a file, where a search has chosen them.
	Files []string
	// ValueFile is a value file of the chart that was asked about.
	ValueFile string
	// Stream is the content of an app of the kind [Stdin].
	Stream io.Reader
	// Parts are what a kustomization is built from, an overlay's before its base's.
	Parts []Part
	// Affixes are the name prefixes and suffixes of all its levels.
	Affixes []string

	Options render.Options
	// The app's own config overrides Defaults, and is overridden by Overrides.
	Defaults, Overrides config.Config
	Host                rule.Host
	// MayBypassPreadmit is set by the commands that judge what the cluster gets. The app's edits then count
	// only if it lists the transformer, or its settings say that it is normalized.
	MayBypassPreadmit bool
	// IsCompared says that the app is compared with another revision, in which what it draws at random is no change.
	IsCompared bool

	// Notes are set by [App.Read].
	Notes []finding.Note
}

// Name returns the app's path, with its value file.
func (a *App) Name() string {
	if a.ValueFile != "" {
		return a.Path + " with " + a.ValueFile
	}
	return a.Path
}

// Dir returns the folder whose .preadmit.yaml is the app's own.
func (a *App) Dir() string {
	if a.Kind == render.File {
		return filepath.Dir(a.Path)
	}
	return a.Path
}

// Skip is a path that was skipped, although it may hold manifests.
type Skip struct{ Path, Reason string }

// Role is how a kustomization uses a file or a folder.
type Role int

const (
	// Input is a patch, a generator's data, the kustomization file itself and the like.
	Input Role = iota
	// Resource holds objects, or is a base or a component.
	Resource
	// Plugin holds the configs of generators or transformers.
	Plugin
	// ChartHome holds the charts of helmCharts.
	ChartHome
)

// Part is a file or folder that a kustomization uses.
type Part struct {
	// Path is absolute and spelled as the kustomization does; Real is without symlinks.
	Path, Real string
	Role       Role
	IsDir      bool
	// IsAbsolute says that the kustomization names it by an absolute path.
	IsAbsolute bool
}
