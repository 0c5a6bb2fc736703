package kustomize

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// build is the state of one build. It is also the disk as kustomize sees it: confined to the root,
// checked against the limits, with the overrides applied and without preadmit's own transformer.
type build struct {
	filesys.FileSystem
	request
	mayHaveOwnSchema bool

	// entering is the folder that kustomize has just looked at, and whose kustomization it reads next.
	entering string
	// entered counts the kustomizations read so far.
	entered int
	// plugins has the files and folders that hold the configs of plugins rather than objects.
	plugins      map[string]pluginList
	transformers []Transformer
	// secretEnvs has the env files of secretGenerators.
	secretEnvs map[string]bool
	// proxyDir is the folder of the Helm proxy, if there is one.
	proxyDir string
	notes    []finding.Note
	slips    slipFinder

	// trees are the Git repositories that came from Downloads, and mounts the files and charts.
	trees  []paths.Root
	mounts []mount
	// scratch has the folders to remove after the build.
	scratch []string
	// downloadedFor is a kustomization that names a URL.
	downloadedFor  string
	recordsOrigins bool
	hasKsops       bool

	// refusal is the first error of a check here. It is kept because kustomize takes many errors for a missing file.
	refusal error
}

func (b *build) refuse(err error) error {
	b.refusal = cmp.Or(b.refusal, err)
	return err
}

// CleanedAbs is what kustomize calls on each path before it reads a file or enters a folder.
func (b *build) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if _, ok := b.mounted(path); ok {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	if _, err := b.resolve(path); err != nil {
		return "", "", err
	}
	dir, file, err := b.FileSystem.CleanedAbs(path)
	if err == nil && file == "" {
		b.entering = dir.String()
	}
	return dir, file, err
}

func (b *build) ReadFile(path string) ([]byte, error) {
	resolved := path
	if _, ok := b.mounted(path); !ok {
		var err error
		if resolved, err = b.resolve(path); err != nil {
			return nil, err
		}
		info, err := os.Stat(resolved)
		if err != nil {
			return nil, err
		}
		if info.IsDir() {
			return b.FileSystem.ReadFile(resolved)
		}
	}
	data, err := b.read(resolved)
	if err != nil {
		return nil, b.refuse(err)
	}
	return data, nil
}

func (b *build) resolve(path string) (string, error) {
	if b.ctx.Err() != nil {
		return "", b.refuse(renderer.Stopped(b.ctx))
	}
	b.trail.Path(path)
	resolved, err := paths.Real(path)
	if _, isLoop := errors.AsType[*manifest.InputError](err); isLoop {
		return "", b.refuse(err)
	}
	if err != nil {
		return "", err
	}
	if _, err := b.rootOf(resolved).Resolve(resolved); err != nil {
		return "", b.refuse(paths.Outside(paths.Display(path)))
	}
	return resolved, nil
}

// rootOf returns what confines path: the repository, or that of a remote base.
func (b *build) rootOf(path string) paths.Root {
	if i := slices.IndexFunc(b.trees, func(tree paths.Root) bool { return paths.Within(string(tree), path) }); i >= 0 {
		return b.trees[i]
	}
	if b.Root == "" || b.Downloads != nil {
		return b.Root
	}
	// Without Downloads, kustomize clones a remote base into a temporary folder.
	temp, err := paths.Real(os.TempDir())
	below, _ := filepath.Rel(temp, path)
	clone, _, _ := strings.Cut(below, string(filepath.Separator))
	if err == nil && strings.HasPrefix(clone, "kustomize-") {
		return paths.Root(filepath.Join(temp, clone))
	}
	return b.Root
}

// readChecked reads a file that is within the limits. With inline, so is the YAML in its strings.
func (b *build) readChecked(path string, inline bool) (manifest.Source, error) {
	file, ok := b.mounted(path)
	if !ok {
		file.actual = paths.Display(path)
		file.name = file.actual
	}
	source, err := paths.ReadRegular(file.actual, b.MaxSize)
	source.Name = file.name
	if input, ok := errors.AsType[*manifest.InputError](err); ok {
		input.Position.File = file.name
	}
	if err != nil {
		return source, err
	}
	return source, renderer.CheckExpansion(source, inline)
}

func (b *build) read(path string) ([]byte, error) {
	dir := b.entering
	isKustomization := isKustomizationOf(dir, path)
	b.entering = ""
	list, isPlugin := b.plugins[path]
	source, err := b.readChecked(path, isKustomization || isPlugin)
	if err != nil {
		return nil, err
	}
	b.noteFile(path, source)
	switch {
	case isKustomization:
		return b.adjust(dir, source)
	case isPlugin:
		return b.screenPlugins(source, list)
	case b.secretEnvs[path]:
		return source.Data, checkSecretEnv(source)
	}
	return source.Data, nil
}

// isKustomizationOf cannot go by the name: a kustomization may be a symlink, and a generator's data may be named like one.
func isKustomizationOf(dir, path string) bool {
	return dir != "" && slices.ContainsFunc(paths.KustomizationFiles, func(name string) bool {
		resolved, err := filepath.EvalSymlinks(filepath.Join(dir, name))
		return err == nil && resolved == path
	})
}
