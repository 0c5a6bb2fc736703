package appset

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/input/fetch"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Listings remembers the contents of folders. The zero value is ready, and safe for concurrent use.
type Listings struct {
	byDir parallel.Memo[string, *listing]
}

// listing is what a commit of a folder would hold, as sorted slash-separated paths.
type listing struct {
	root  string
	files []string
	// dirs leaves out dot folders and all below them, as Argo CD does.
	dirs []string
}

func (l *Listings) of(ctx context.Context, dir string) (*listing, error) {
	return l.byDir.GetContext(ctx, dir, func() (*listing, error) { return listFolder(ctx, dir) })
}

func listFolder(ctx context.Context, dir string) (*listing, error) {
	root, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	files, err := fetch.ListFiles(ctx, root)
	if err != nil {
		return nil, err
	}
	tree := &listing{root: root, files: files}
	// Git holds no empty folders, so only those above a file count.
	seen := map[string]bool{".": true}
	for _, file := range tree.files {
		for dir := path.Dir(file); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			if !strings.Contains("/"+dir, "/.") {
				tree.dirs = append(tree.dirs, dir)
			}
		}
	}
	slices.Sort(tree.dirs)
	return tree, nil
}

// read follows a symlink only to another listed file, which keeps it out of .git and ignored files too.
func (l *listing) read(file string) (string, error) {
	target, err := filepath.EvalSymlinks(filepath.Join(l.root, filepath.FromSlash(file)))
	if err == nil {
		target, err = filepath.Rel(l.root, target)
	}
	_, isListed := slices.BinarySearch(l.files, filepath.ToSlash(target))
	if err != nil || !isListed {
		return "", errors.New("the symlink does not lead to a file of the repository")
	}
	source, err := manifest.ReadFile(filepath.Join(l.root, target), maxValueSize)
	if _, isTooLarge := errors.AsType[*manifest.InputError](err); isTooLarge {
		return "", errValueTooLarge
	}
	return string(source.Data), err
}
