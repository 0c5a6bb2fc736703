package helm

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/input/render/helm/linked"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// files are those that Helm would load of a chart.
type files []linked.File

// folderReader reads a chart's folder as Helm does, but within a root and a size.
type folderReader struct {
	ctx     context.Context
	root    paths.Root
	ignored *ignore.Rules
	files   files
	size    int64
}

// readFolder leaves out .git, through which a chart at the top of a checkout could read Git's credentials.
func readFolder(ctx context.Context, dir string, root paths.Root) (files, error) {
	ignored, err := ignoredBy(dir, root)
	if err != nil {
		return nil, err
	}
	r := &folderReader{ctx: ctx, root: root, ignored: ignored}
	err = r.folder(dir, "")
	return r.files, err
}

func ignoredBy(dir string, root paths.Root) (*ignore.Rules, error) {
	file := filepath.Join(dir, ignore.HelmIgnore)
	source, err := root.Read(file, manifest.DefaultMaxSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	rules, err := ignore.Parse(bytes.NewReader(source.Data))
	if err != nil {
		return nil, paths.Errorf(file, "%v", err)
	}
	rules.AddDefaults()
	return rules, nil
}

// folder takes the folder's name within the chart too.
func (r *folderReader) folder(dir, name string) error {
	if r.ctx.Err() != nil {
		return renderer.Stopped(r.ctx)
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if err == nil && entry.Name() != ".git" {
			err = r.entry(filepath.Join(dir, entry.Name()), path.Join(name, entry.Name()), entry.Type())
		}
	}
	return err
}

// entry follows a symlink. The system ends a loop of those with an error.
func (r *folderReader) entry(file, name string, kind fs.FileMode) error {
	if kind == fs.ModeSymlink {
		if _, err := r.root.Resolve(file); err != nil {
			return err
		}
		info, err := os.Stat(file)
		if err != nil {
			return paths.Errorf(file, "this symlink leads nowhere, or forms a loop")
		}
		kind = info.Mode().Type()
	}
	r.size += 512
	switch {
	case r.size > maxUnpacked:
		return paths.Errorf(file, "the chart holds more than %d MiB", maxUnpacked>>20)
	case r.ignored.Ignore(name, fileKind{isDir: kind.IsDir()}):
		return nil
	case kind.IsDir():
		return r.folder(file, name)
	case !kind.IsRegular():
		return paths.Errorf(file, "this is not a regular file")
	}
	source, err := manifest.ReadFile(file, archive.MaxDecompressedFileSize)
	if _, isTooLarge := errors.AsType[*manifest.InputError](err); isTooLarge {
		return paths.Errorf(file, "Helm loads no file of more than %d MiB; list it in .helmignore", archive.MaxDecompressedFileSize>>20)
	}
	r.size += int64(len(source.Data))
	r.files = append(r.files, linked.File{Name: name, Data: bytes.TrimPrefix(source.Data, []byte("\uFEFF"))})
	return err
}

// fileKind is all that the rules of .helmignore ask of a file, which saves a system call for each.
type fileKind struct {
	fs.FileInfo
	isDir bool
}

func (k fileKind) IsDir() bool { return k.isDir }

func (all files) digest() cache.Digest {
	var parts [][]byte
	for _, file := range all {
		parts = append(parts, []byte(file.Name), file.Data)
	}
	return cache.DigestOf(parts...)
}

// each visits the files, and in place of a packed subchart those in it. It stops at the first error.
func (all files) each(visit func(name string, content io.Reader) error) error {
	for _, file := range all {
		budget := int64(maxUnpacked)
		if err := visitUnpacked(file.Name, bytes.NewReader(file.Data), &budget, 0, visit); err != nil {
			return err
		}
	}
	return nil
}

// writeTo makes a folder that Helm loads as these files.
func (all files) writeTo(dir string) error {
	for _, file := range all {
		// What it ignores is gone already, and it is not meant for the dependencies that were added.
		if file.Name == ignore.HelmIgnore {
			file.Data = nil
		}
		if err := writeFile(filepath.Join(dir, file.Name), bytes.NewReader(file.Data)); err != nil {
			return err
		}
	}
	return nil
}

func (all files) withoutPackedSubcharts() files {
	return slices.DeleteFunc(all, func(file linked.File) bool {
		return path.Dir(file.Name) == "charts" && strings.HasSuffix(file.Name, ".tgz")
	})
}
