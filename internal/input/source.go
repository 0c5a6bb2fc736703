// Package input turns the user's files into rendered apps, and leads from rendered text back to those files.
//
// scan finds each [Source] at some paths, fetch downloads what is elsewhere, and render runs Helm, kustomize or Jsonnet.
package input

import (
	"io"
	"path/filepath"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/render/helm"
)

// Stdin is the kind of a source that is read from a stream.
const Stdin render.Kind = "stdin"

// Source is a chart, a kustomization or some manifests, with how to render it and the settings for its destination.
type Source struct {
	Path string
	// Kind is detected when empty.
	Kind render.Kind
	// Files are the manifests of a directory or a file, where a search has chosen them.
	Files []string
	// ValueFile is a value file of the chart that was asked about.
	ValueFile string
	// Stream is the content of a source of the kind [Stdin].
	Stream io.Reader
	// Parts are what a kustomization is built from, an overlay's before its base's.
	Parts []Part
	// Affixes are the name prefixes and suffixes of all its levels.
	Affixes []string

	Options render.Options
	// The source's own config overrides Defaults, and is overridden by Overrides.
	Defaults, Overrides config.Config
	// IsOfApplication says that an Argo CD Application names it, and so gives its release name and values.
	IsOfApplication bool
	// MayBypassPreadmit is set by the commands that judge what the cluster gets. Edits then count
	// only if the source lists the transformer, or its settings say that it is normalized.
	MayBypassPreadmit bool

	// Notes, Values and Slips are set by [Source.Read].
	Notes  []finding.Note
	Values []helm.GivenValues
	Slips  []deploy.Slip
}

// Name returns the source's path, with its value file.
func (s *Source) Name() string {
	if s.ValueFile != "" {
		return s.Path + " with " + s.ValueFile
	}
	return s.Path
}

// Dir returns the folder whose .preadmit.yaml is the source's own.
func (s *Source) Dir() string {
	if s.Kind == render.File {
		return filepath.Dir(s.Path)
	}
	return s.Path
}

// Role is how a kustomization uses a file or a folder.
type Role int

const (
	// Other is a patch, a generator's data, the kustomization file itself and the like.
	Other Role = iota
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
