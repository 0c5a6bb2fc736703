package scan

import (
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/input/render/directory"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// holdsManifests decides whether a file that no chart or kustomization claims is read.
func (s *search) holdsManifests(e entry) bool {
	insisted := e.named && !s.options.SkipOtherFiles
	isInSnapshot := e.named && slices.ContainsFunc(slices.Collect(paths.Upwards(e.real)), isSnapshot)
	if filepath.Base(e.path) == config.DefaultFile || (isInSnapshot && !insisted) {
		return false
	}
	source, err := manifest.ReadFile(e.path, s.options.MaxSize)
	if err != nil {
		return true // The fault is reported when the app is read.
	}
	found := directory.Classify(source)
	if found == directory.MarkedToSkip && !insisted {
		s.skip(e.path, "it is marked "+directory.SkipMarker)
	}
	if found == directory.OtherContent && !insisted && directory.BreaksFolder(source) {
		s.notManifests = append(s.notManifests, e)
	}
	return insisted || found == directory.Manifests
}
