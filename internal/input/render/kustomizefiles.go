package render

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/manifest"
)

// kustomizeFiles is the disk as one build sees it: confined to the root, checked against the limits,
// with the overrides applied and without preadmit's own transformer.
type kustomizeFiles struct {
	filesys.FileSystem
	ctx     context.Context
	top     string
	options Options

	// entering is the folder that kustomize has just looked at, and whose kustomization it reads next.
	entering string
	// entered counts the kustomizations read so far.
	entered int
	// plugins has the files and folders that hold the configs of plugins rather than objects.
	plugins      map[string]pluginList
	transformers []Transformer
	// secretEnvs has the env files of secretGenerators.
	secretEnvs map[string]bool
	// guarded says that Helm runs behind a helmGuard.
	guarded bool
	notes   []finding.Note

	// trees are the Git repositories that came from Downloads, and mounts the files and charts.
	trees  []Root
	mounts []mount
	// scratch has the folders to remove after the build.
	scratch []string
	// downloadedFor is a kustomization that names a URL.
	downloadedFor  string
	recordsOrigins bool

	// fault is the first refusal. It is kept because kustomize takes many errors for a missing file.
	fault error
}

func (f *kustomizeFiles) refuse(err error) error {
	f.fault = cmp.Or(f.fault, err)
	return err
}

func (f *kustomizeFiles) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if _, ok := f.mounted(path); ok {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	if _, err := f.resolve(path); err != nil {
		return "", "", err
	}
	dir, file, err := f.FileSystem.CleanedAbs(path)
	if err == nil && file == "" {
		f.entering = dir.String()
	}
	return dir, file, err
}

func (f *kustomizeFiles) ReadFile(path string) ([]byte, error) {
	resolved := path
	if _, ok := f.mounted(path); !ok {
		var err error
		if resolved, err = f.resolve(path); err != nil {
			return nil, err
		}
		if info, err := os.Stat(resolved); err != nil {
			return nil, err
		} else if info.IsDir() {
			return f.FileSystem.ReadFile(resolved)
		}
	}
	data, err := f.read(resolved)
	if err != nil {
		return nil, f.refuse(err)
	}
	return data, nil
}

func (f *kustomizeFiles) resolve(path string) (string, error) {
	if f.ctx.Err() != nil {
		return "", f.refuse(stopped(f.ctx))
	}
	resolved, err := realPath(path)
	if _, isLoop := errors.AsType[*manifest.InputError](err); isLoop {
		return "", f.refuse(err)
	}
	if err != nil {
		return "", err
	}
	if _, err := f.rootOf(resolved).Resolve(resolved); err != nil {
		return "", f.refuse(outside(displayPath(path)))
	}
	return resolved, nil
}

// rootOf returns what confines path: the repository, or that of a remote base.
func (f *kustomizeFiles) rootOf(path string) Root {
	if i := slices.IndexFunc(f.trees, func(tree Root) bool { return within(string(tree), path) }); i >= 0 {
		return f.trees[i]
	}
	if temp, err := realPath(os.TempDir()); err == nil && f.options.Root != "" && f.options.Downloads == nil {
		below, _ := filepath.Rel(temp, path)
		if clone, _, _ := strings.Cut(below, string(filepath.Separator)); strings.HasPrefix(clone, "kustomize-") {
			return Root(filepath.Join(temp, clone))
		}
	}
	return f.options.Root
}

// readChecked reads a file that is within the limits. With inline, so is the YAML in its strings.
func (f *kustomizeFiles) readChecked(path string, inline bool) (manifest.Source, error) {
	file, ok := f.mounted(path)
	if !ok {
		file = mount{actual: displayPath(path), name: displayPath(path)}
	}
	source, err := readRegular(file.actual, f.options.MaxSize)
	source.Name = file.name
	if input, ok := errors.AsType[*manifest.InputError](err); ok {
		input.Position.File = file.name
	}
	if err != nil {
		return source, err
	}
	return source, checkExpansion(source, inline)
}

func (f *kustomizeFiles) read(path string) ([]byte, error) {
	dir := f.entering
	isKustomization := isKustomizationOf(dir, path)
	f.entering = ""
	list, isPlugin := f.plugins[path]
	source, err := f.readChecked(path, isKustomization || isPlugin)
	if err != nil {
		return nil, err
	}
	switch {
	case isKustomization:
		return f.adjust(dir, source)
	case isPlugin:
		return f.screenPlugins(source, list)
	case f.secretEnvs[path]:
		return source.Data, checkSecretEnv(source)
	}
	return source.Data, nil
}

// isKustomizationOf goes by more than the name: a kustomization may be a symlink, and a generator's data may be named like one.
func isKustomizationOf(dir, path string) bool {
	return dir != "" && slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		resolved, err := filepath.EvalSymlinks(filepath.Join(dir, name))
		return err == nil && resolved == path
	})
}
