package schema

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

var jsonFileName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([a-z0-9-]+)_(v\d[a-z0-9]*)\.json$`)
})

// JSONFiles is a [Finder] over the user's JSON Schemas, which are laid out as GROUP/kind_version.json.
type JSONFiles struct {
	// Setting names the config key that gave the files, for errors.
	Setting string
	MaxSize int64

	// paths is keyed by the kind in lower case.
	paths map[kschema.GroupVersionKind]string
}

// Add reports whether a path has that layout, and if so takes it. The first path of a kind wins.
func (j *JSONFiles) Add(path string) bool {
	if !strings.HasSuffix(path, ".json") {
		return false
	}
	parts := jsonFileName().FindStringSubmatch(strings.ToLower(filepath.Base(path)))
	absolute, err := filepath.Abs(path)
	group := filepath.Base(filepath.Dir(absolute))
	if parts == nil || err != nil || !strings.Contains(group, ".") {
		return false
	}
	if j.paths == nil {
		j.paths = map[kschema.GroupVersionKind]string{}
	}
	kind := kschema.GroupVersionKind{Group: group, Version: parts[2], Kind: parts[1]}
	j.paths[kind] = cmp.Or(j.paths[kind], path)
	return true
}

// Find reads the kind's file.
func (j *JSONFiles) Find(kind kschema.GroupVersionKind) (found Schema, err error) {
	kind.Kind = strings.ToLower(kind.Kind)
	path, ok := j.paths[kind]
	if !ok {
		return Schema{}, nil
	}
	source, err := manifest.ReadFile(path, j.MaxSize)
	if err == nil {
		found.JSON, err = readJSONSchema(source, false)
	}
	if err != nil {
		return Schema{}, fmt.Errorf("%s: %w", j.Setting, manifest.InSetup(err))
	}
	return found, nil
}
