package render

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/types"
)

// kustomize has no hook for its own downloads. So with Downloads, each URL in a kustomization
// is replaced by a path before kustomize sees it.

// mount shows a downloaded file or folder at a path in a kustomization's folder, where kustomize may load it.
type mount struct {
	at, actual string
	// name is for messages.
	name string
}

// mounted returns what is shown at path, if anything.
func (f *kustomizeFiles) mounted(path string) (mount, bool) {
	for _, m := range f.mounts {
		if below, _ := filepath.Rel(m.at, path); within(m.at, path) {
			return mount{at: path, actual: filepath.Join(m.actual, below), name: m.name}, true
		}
	}
	return mount{}, false
}

// download replaces the URLs in the kustomization of dir, which is the file name.
func (f *kustomizeFiles) download(dir, name string, k *types.Kustomization) error {
	downloaded := len(f.mounts) + len(f.trees)
	for i, entries := range [][]string{k.Components, k.Resources, k.Generators, k.Transformers, k.Validators} {
		for j, entry := range entries {
			var err error
			if entries[j], err = f.localEntry(dir, name, entry, i > 0); err != nil {
				return err
			}
		}
	}
	err := editFiles(k, func(file string) (string, error) {
		if isWeb(file) {
			return f.localFile(dir, name, file)
		}
		return file, f.staysInTree(dir, file)
	})
	if len(f.mounts)+len(f.trees) > downloaded {
		f.downloadedFor = name
	}
	return err
}

// editFiles replaces each path that kustomize loads as a file and never as a folder.
func editFiles(k *types.Kustomization, edit func(string) (string, error)) (err error) {
	edited := func(file string) string {
		if err == nil && file != "" {
			file, err = edit(file)
		}
		return file
	}
	editAll := func(files []string) {
		for i := range files {
			files[i] = edited(files[i])
		}
	}
	editGenerator := func(sources types.KvPairSources) {
		editAll(sources.EnvSources)
		for i, source := range sources.FileSources {
			afterKey := strings.Index(source, "=") + 1
			sources.FileSources[i] = source[:afterKey] + edited(source[afterKey:])
		}
	}
	editAll(k.Crds)
	editAll(k.Configurations)
	for _, generator := range k.ConfigMapGenerator {
		editGenerator(generator.KvPairSources)
	}
	for _, generator := range k.SecretGenerator {
		editGenerator(generator.KvPairSources)
	}
	//nolint:staticcheck // Kustomizations still use the deprecated fields.
	for _, patches := range [][]types.Patch{k.Patches, k.PatchesJson6902} {
		for i := range patches {
			patches[i].Path = edited(patches[i].Path)
		}
	}
	merges := k.PatchesStrategicMerge //nolint:staticcheck // As above.
	for i := range merges {
		merges[i] = types.PatchStrategicMerge(edited(string(merges[i])))
	}
	for i := range k.Replacements {
		k.Replacements[i].Path = edited(k.Replacements[i].Path)
	}
	for i := range k.HelmCharts {
		k.HelmCharts[i].ValuesFile = edited(k.HelmCharts[i].ValuesFile)
		editAll(k.HelmCharts[i].AdditionalValuesFiles)
	}
	if schema, ok := k.OpenAPI["path"]; ok {
		k.OpenAPI["path"] = edited(schema)
	}
	return err
}

// localEntry returns the path for an entry that may be a base, and with mayBeFile also a file.
func (f *kustomizeFiles) localEntry(dir, name, entry string, mayBeFile bool) (string, error) {
	switch {
	case !looksRemote(entry):
		return entry, f.staysInTree(dir, entry)
	case mayBeFile && !isWeb(entry) && isRegular(from(dir, entry)):
		// Without "./", kustomize would clone it if it does not parse.
		return "./" + entry, f.staysInTree(dir, entry)
	}
	base, isGit := parseGitBase(entry)
	address, _, _ := strings.Cut(entry, "?")
	isFile := !isGit || HasManifestExtension(address)
	if mayBeFile && isWeb(entry) && (isFile || !base.marked) {
		// As in kustomize, a URL that serves no objects is tried as a repository.
		if file, err := f.localFile(dir, name, entry); isFile || (err == nil && f.holdsObjects(filepath.Join(dir, file))) {
			return file, err
		}
	}
	if !isGit {
		return "", inputError(name, "%s is not the URL of a folder in a Git repository", printable(entry))
	}
	tree, err := f.options.Downloads.Git(f.ctx, base.repository, base.revision)
	if err == nil {
		tree, err = realPath(tree)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, downloadError(entry, err))
	}
	f.trees = append(f.trees, Root(tree))
	folder, err := Root(tree).Resolve(filepath.Join(tree, base.path))
	if err != nil || !isDir(folder) {
		return "", inputError(name, "%s is not a folder of that repository", printable(entry))
	}
	// kustomize takes no absolute path for a base.
	relative, err := filepath.Rel(dir, folder)
	return "./" + filepath.ToSlash(relative), err
}

func (f *kustomizeFiles) localFile(dir, name, url string) (string, error) {
	file, err := f.options.Downloads.File(f.ctx, url)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, downloadError(url, err))
	}
	// A generator takes its key from the last part. One with a query is no key, and may hold a token.
	last := path.Base(url)
	if strings.Contains(last, "?") || !filepath.IsLocal(last) || last == "." {
		last = "?"
	}
	local := fmt.Sprintf(".download-%d/%s", len(f.mounts), last)
	f.mounts = append(f.mounts, mount{at: filepath.Join(dir, local), actual: file, name: printable(url)})
	return local, nil
}

func (f *kustomizeFiles) holdsObjects(path string) bool {
	source, err := f.readChecked(path, false)
	if err == nil {
		_, err = provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes(source.Data)
	}
	return err == nil
}

// staysInTree refuses a path from one of the build's repositories into another. resolve refuses all others.
func (f *kustomizeFiles) staysInTree(dir, entry string) error {
	target, err := realPath(from(dir, entry))
	own := f.rootOf(dir)
	if _, outsideOwn := own.Resolve(target); err != nil || outsideOwn == nil {
		return nil //nolint:nilerr // An inline patch is no path, and kustomize reports a bad one.
	}
	if _, outsideAll := f.rootOf(target).Resolve(target); outsideAll == nil {
		return outside(displayPath(from(dir, entry)))
	}
	return nil
}

// fileKeys are the keys, in lower case, under which the configs of kustomize's own plugins name files.
var fileKeys = []string{"path", "paths", "targetfilepath", "files", "envs", "env", "valuesfile", "additionalvaluesfiles"}

// checkPluginFiles refuses a URL in the config of a plugin that runs in dir. key is that of value.
func (f *kustomizeFiles) checkPluginFiles(dir, name, key string, value any) (err error) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if key != "valuesInline" {
				err = cmp.Or(err, f.checkPluginFiles(dir, name, strings.ToLower(key), item))
			}
		}
	case map[any]any:
		for key, item := range value {
			err = cmp.Or(err, f.checkPluginFiles(dir, name, strings.ToLower(fmt.Sprint(key)), item))
		}
	case []any:
		for _, item := range value {
			err = cmp.Or(err, f.checkPluginFiles(dir, name, key, item))
		}
	case string:
		if !slices.Contains(fileKeys, key) {
			return nil
		}
		afterKey := value[strings.Index(value, "=")+1:]
		if isWeb(value) || isWeb(afterKey) {
			return inputError(name, "a URL in a plugin's config is not downloaded; use the kustomization's own field")
		}
		return cmp.Or(f.staysInTree(dir, value), f.staysInTree(dir, afterKey))
	}
	return err
}
