package render

import (
	"cmp"
	"maps"

	"github.com/preadmit/preadmit/internal/input/render/argosource"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// SourceFiles says how a folder's .argocd-source.yaml and .argocd-source-APP.yaml rank against the options.
type SourceFiles int

const (
	// SourceFilesBelow is for flags, which replace a file's single values and add to its lists.
	SourceFilesBelow SourceFiles = iota
	// SourceFilesAbove is for a plugin's parameters: a file replaces what it sets, lists too.
	SourceFilesAbove
	// SourceFilesMerged says that the options come from [Resolve], which has read the files. Argo CD itself renders such a source.
	SourceFilesMerged
)

// Resolve returns an Application's source with the .argocd-source files of its folder dir merged in, and the options with
// which Render gives Argo CD's objects for dir. If the merged source has a plugin, their Kind is Plugin, which Render refuses.
// No path depends on the working directory unless dir or a Root is relative.
// Mistakes in the source are *manifest.InputError, here and in Render.
func Resolve(source argosource.Source, dir string, build argosource.Build) (argosource.Source, Options, error) {
	options := Options{
		Namespace: build.Namespace, KubeVersion: build.KubeVersion, APIVersions: build.APIVersions,
		MaxSize: cmp.Or(build.MaxSize, manifest.DefaultMaxSize), Root: build.Root, Downloads: build.Downloads,
		Variables: source.Variables(build), SourceFiles: SourceFilesMerged,
	}
	if _, err := build.Root.Resolve(dir); err != nil {
		return source, Options{}, err
	}
	if !paths.IsDir(dir) {
		return source, Options{}, paths.Errorf(dir, "the source's path %q is not a folder of the repository", source.Path)
	}
	folder := argosource.Folder{Dir: dir, Root: build.Root, Refs: build.Refs, Variables: options.Variables, MaxSize: options.MaxSize}
	merged, _, err := folder.MergeFiles(source)
	if err != nil {
		return source, Options{}, err
	}
	kind, blocks, err := translate(folder, merged)
	if err == nil && kind == "" {
		kind, err = Detect(dir)
	}
	options.Kind = kind
	options.setBlocks(blocks)
	if err == nil && kind == Kustomization {
		err = options.SetBuildOptions(build.KustomizeBuildOptions)
	}
	if err != nil {
		return merged, Options{}, renderer.BlameInput(dir, err)
	}
	return merged, options, nil
}

// addSourceFiles adds the .argocd-source files of dir to the options, and reports whether there are any.
func (o *Options) addSourceFiles(dir string, detected Kind) (found bool, err error) {
	folder := argosource.Folder{Dir: dir, Root: o.Root, Variables: argosource.Variables{}, MaxSize: o.env().MaxSize}
	if o.Namespace != "" {
		folder.Variables[argosource.NamespaceVariable] = o.Namespace
	}
	maps.Copy(folder.Variables, o.Variables)
	source, file, err := folder.MergeFiles(argosource.Source{})
	if err != nil || file == "" {
		return false, err
	}
	// Argo CD applies a plugin block before it starts the plugin.
	source.Plugin = nil
	kind, fromFiles, err := translate(folder, source)
	if err != nil {
		return true, renderer.BlameInput(file, err)
	}
	// The files overrule a kind that was only detected.
	implied, _ := o.ImpliedKind()
	if o.Kind == "" || (o.Kind == detected && implied != detected) {
		o.Kind = cmp.Or(kind, o.Kind)
	}
	own := argosource.Blocks{Helm: o.Helm, Kustomize: o.Kustomize, Directory: o.Directory, Jsonnet: o.Jsonnet}
	if o.SourceFiles == SourceFilesAbove {
		o.setBlocks(own.ReplacedBy(fromFiles))
	} else {
		o.setBlocks(own.AddedTo(fromFiles))
	}
	return true, nil
}

// translate returns the kind that a source's block selects, or "" if it has none, and the block's options.
func translate(folder argosource.Folder, s argosource.Source) (Kind, argosource.Blocks, error) {
	kind, kindErr := onlyKind(map[Kind]bool{
		Chart: s.Helm != nil, Kustomization: s.Kustomize != nil, Directory: s.Directory != nil, Plugin: s.Plugin != nil,
	})
	blocks, err := folder.Translate(s)
	return kind, blocks, cmp.Or(kindErr, err)
}

func (o *Options) setBlocks(b argosource.Blocks) {
	o.Helm, o.Kustomize, o.Directory, o.Jsonnet = b.Helm, b.Kustomize, b.Directory, b.Jsonnet
}
