package kustomize

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/redact"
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
func (b *build) mounted(path string) (mount, bool) {
	for _, m := range b.mounts {
		if paths.Within(m.at, path) {
			below, _ := filepath.Rel(m.at, path)
			return mount{at: path, actual: filepath.Join(m.actual, below), name: m.name}, true
		}
	}
	return mount{}, false
}

// download replaces the URLs in the kustomization of dir. name is its file, for messages.
func (b *build) download(dir, name string, k *types.Kustomization) error {
	downloaded := len(b.mounts) + len(b.trees)
	for i, entries := range [][]string{k.Components, k.Resources, k.Generators, k.Transformers, k.Validators} {
		mayBeFile := i > 0 // A component is always a folder.
		for j, entry := range entries {
			var err error
			if entries[j], err = b.localEntry(dir, name, entry, mayBeFile); err != nil {
				return err
			}
		}
	}
	err := editFiles(k, func(file string) (string, error) {
		if renderer.IsURL(file) {
			return b.localFile(dir, name, file)
		}
		return file, b.staysInTree(dir, file)
	})
	if len(b.mounts)+len(b.trees) > downloaded {
		b.downloadedFor = name
	}
	return err
}

// noteOwnDownloads keeps a build out of the cache if kustomize may fetch something by itself, which leaves no trail.
// A chart may have to be pulled, and the config of a plugin may name a URL.
func (b *build) noteOwnDownloads(_, _ string, k *types.Kustomization) error {
	mayFetch := slices.ContainsFunc(slices.Concat(k.Components, k.Resources), looksRemote) ||
		len(k.HelmCharts)+len(k.Generators)+len(k.Transformers)+len(k.Validators) > 0
	err := editFiles(k, func(file string) (string, error) {
		mayFetch = mayFetch || strings.Contains(file, "://")
		return file, nil
	})
	if mayFetch {
		b.trail.Spoil()
	}
	return err
}

// editFiles replaces each path that kustomize loads as a file and never as a folder. It stops editing at the first error.
func editFiles(k *types.Kustomization, edit func(string) (string, error)) (err error) {
	edited := func(file string) string {
		if err == nil && file != "" {
			file, err = edit(file)
		}
		return file
	}
	editAll(k.Crds, edited)
	editAll(k.Configurations, edited)
	for _, generator := range k.ConfigMapGenerator {
		editSources(generator.KvPairSources, edited)
	}
	for _, generator := range k.SecretGenerator {
		editSources(generator.KvPairSources, edited)
	}
	//nolint:staticcheck // Kustomizations still use the deprecated fields.
	for _, patches := range [][]types.Patch{k.Patches, k.PatchesJson6902} {
		for i := range patches {
			patches[i].Path = edited(patches[i].Path)
		}
	}
	editAll(k.PatchesStrategicMerge, edited) //nolint:staticcheck // As above.
	for i := range k.Replacements {
		k.Replacements[i].Path = edited(k.Replacements[i].Path)
	}
	for i := range k.HelmCharts {
		k.HelmCharts[i].ValuesFile = edited(k.HelmCharts[i].ValuesFile)
		editAll(k.HelmCharts[i].AdditionalValuesFiles, edited)
	}
	if schema, ok := k.OpenAPI["path"]; ok {
		k.OpenAPI["path"] = edited(schema)
	}
	return err
}

func editAll[File ~string](files []File, edit func(string) string) {
	for i, file := range files {
		files[i] = File(edit(string(file)))
	}
}

// editSources edits a generator's files, which are PATH or KEY=PATH.
func editSources(sources types.KvPairSources, edit func(string) string) {
	editAll(sources.EnvSources, edit)
	editAll(sources.FileSources, func(source string) string {
		afterKey := strings.Index(source, "=") + 1
		return source[:afterKey] + edit(source[afterKey:])
	})
}

// localEntry returns the path for an entry that may be a base, and with mayBeFile also a file.
func (b *build) localEntry(dir, name, entry string, mayBeFile bool) (string, error) {
	if !looksRemote(entry) {
		return entry, b.staysInTree(dir, entry)
	}
	b.trail.Path(paths.From(dir, entry))
	if mayBeFile && !renderer.IsURL(entry) && paths.IsFile(paths.From(dir, entry)) {
		// Without "./", kustomize would clone it if it does not parse.
		return "./" + entry, b.staysInTree(dir, entry)
	}
	base, isGit := parseGitBase(entry)
	address, _, _ := strings.Cut(entry, "?")
	isFile := !isGit || paths.HasManifestExtension(address)
	if mayBeFile && renderer.IsURL(entry) && (isFile || !base.marked) {
		// As in kustomize, a URL that serves no objects is tried as a repository.
		file, err := b.localFile(dir, name, entry)
		if isFile || (err == nil && b.holdsObjects(filepath.Join(dir, file))) {
			return file, err
		}
	}
	if !isGit {
		return "", paths.Errorf(name, "%s is not the URL of a folder in a Git repository", redact.Line(entry))
	}
	return b.localBase(dir, name, entry, base)
}

func (b *build) localBase(dir, name, entry string, base gitBase) (string, error) {
	tree, err := b.Downloads.Git(b.ctx, base.repository, base.revision)
	if err == nil {
		tree, err = paths.Real(tree)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, renderer.DownloadError(entry, err))
	}
	b.trees = append(b.trees, paths.Root(tree))
	folder, err := paths.Root(tree).Resolve(filepath.Join(tree, base.path))
	if err != nil || !paths.IsDir(folder) {
		return "", paths.Errorf(name, "%s is not a folder of that repository", redact.Line(entry))
	}
	// kustomize takes no absolute path for a base.
	relative, err := filepath.Rel(dir, folder)
	return "./" + filepath.ToSlash(relative), err
}

func (b *build) localFile(dir, name, url string) (string, error) {
	file, err := b.Downloads.File(b.ctx, url)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, renderer.DownloadError(url, err))
	}
	// A generator uses the URL's last part as a key. A part with a query is no valid key, and may hold a token.
	last := path.Base(url)
	if strings.Contains(last, "?") || !filepath.IsLocal(last) || last == "." {
		last = "?"
	}
	local := fmt.Sprintf(".download-%d/%s", len(b.mounts), last)
	b.mounts = append(b.mounts, mount{at: filepath.Join(dir, local), actual: file, name: redact.Line(url)})
	return local, nil
}

func (b *build) holdsObjects(path string) bool {
	source, err := b.readChecked(path, false)
	if err == nil {
		_, err = provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes(source.Data)
	}
	return err == nil
}

// staysInTree refuses a path from one of the build's repositories into another. Paths that lead anywhere else are left to resolve.
func (b *build) staysInTree(dir, entry string) error {
	target, err := paths.Real(paths.From(dir, entry))
	own := b.rootOf(dir)
	if _, outsideOwn := own.Resolve(target); err != nil || outsideOwn == nil {
		return nil //nolint:nilerr // An inline patch is no path, and kustomize reports a bad one.
	}
	if _, outsideAll := b.rootOf(target).Resolve(target); outsideAll == nil {
		return paths.Outside(paths.Display(paths.From(dir, entry)))
	}
	return nil
}
