package render

import (
	"github.com/preadmit/preadmit/internal/input/render/argosource"
	"github.com/preadmit/preadmit/internal/input/render/directory"
	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/input/render/jsonnet"
	"github.com/preadmit/preadmit/internal/input/render/kustomize"
	"github.com/preadmit/preadmit/internal/lib/paths"
)

// Replace each of these names by what stands on its right.
type (
	Root             = paths.Root
	Cache            = helm.Cache
	Traits           = helm.Traits
	HelmOptions      = helm.Options
	KustomizeOptions = kustomize.Options
	Transformer      = kustomize.Transformer
	DirectoryOptions = directory.Options
	JsonnetOptions   = jsonnet.Options
	JsonnetVariable  = jsonnet.Variable
	Build            = argosource.Build
	Variables        = argosource.Variables
)

// Replace each of these names by what stands on its right.
const (
	AppNameVariable = argosource.AppNameVariable
	SkipMarker      = directory.SkipMarker
	OtherContent    = directory.OtherContent
	Manifests       = directory.Manifests
	MarkedToSkip    = directory.MarkedToSkip
)

// Replace each of these names by what stands on its right.
var (
	Assignment           = helm.Assignment
	UnknownTraits        = helm.UnknownTraits
	VariableNames        = argosource.VariableNames
	SetPair              = argosource.SetPair
	AddJsonnetVariable   = argosource.AddJsonnetVariable
	Classify             = directory.Classify
	FailsDirectory       = directory.BreaksFolder
	IsJsonnet            = jsonnet.IsProgram
	HasManifestExtension = paths.HasManifestExtension
	StopProcessGroup     = kustomize.StopAbandonedBuild
)

// Source is replaced by argosource.Source.
type Source struct{ argosource.Source }

// Resolve is replaced by render.Resolve(source, dir, build).
func (s Source) Resolve(dir string, build Build) (Source, Options, error) {
	merged, options, err := Resolve(s.Source, dir, build)
	return Source{merged}, options, err
}
