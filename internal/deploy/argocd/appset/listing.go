package appset

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Listings remembers the contents of folders. The zero value is ready, and safe for concurrent use.
type Listings struct {
	mu    sync.Mutex
	byDir map[string]*listing
}

// listing is what a commit of a folder would hold, as sorted slash-separated paths.
type listing struct {
	root  string
	files []string
	// dirs leaves out dot folders and all below them, as Argo CD does.
	dirs []string
}

func (l *Listings) of(ctx context.Context, dir string) (*listing, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if known := l.byDir[dir]; known != nil {
		return known, nil
	}
	tree, err := listFolder(ctx, dir)
	if err != nil {
		return nil, err
	}
	if l.byDir == nil {
		l.byDir = map[string]*listing{}
	}
	l.byDir[dir] = tree
	return tree, nil
}

func listFolder(ctx context.Context, dir string) (*listing, error) {
	root, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	tree := &listing{root: root}
	ignored := ignoredByGit(ctx, root)
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isLeftOut := entry.Name() == ".git" || ignored[name]
		switch {
		case isLeftOut && entry.IsDir():
			return fs.SkipDir
		case !isLeftOut && (entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink):
			tree.files = append(tree.files, name)
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(tree.files)

	// Git holds no empty folders, so only those above a file count.
	seen := map[string]bool{".": true}
	for _, file := range tree.files {
		for dir := path.Dir(file); !seen[dir]; dir = path.Dir(dir) {
			if seen[dir] = true; !strings.Contains("/"+dir, "/.") {
				tree.dirs = append(tree.dirs, dir)
			}
		}
	}
	slices.Sort(tree.dirs)
	return tree, nil
}

// ignoredByGit returns what a working tree holds but will not commit. Without Git's answer, that is nothing.
func ignoredByGit(ctx context.Context, root string) map[string]bool {
	if _, err := os.Lstat(filepath.Join(root, ".git")); err != nil {
		return nil
	}
	cmd := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=false",
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	cmd.Dir = root
	// In a Git hook these name the hook's repository, which may be another.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	output, err := cmd.Output()
	if err != nil {
		return nil
	}
	ignored := map[string]bool{}
	for name := range strings.SplitSeq(string(output), "\x00") {
		ignored[strings.TrimSuffix(name, "/")] = true
	}
	return ignored
}

// read follows a symlink only to another listed file, which keeps it out of .git and ignored files too.
func (l *listing) read(file string) (string, error) {
	target, err := filepath.EvalSymlinks(filepath.Join(l.root, filepath.FromSlash(file)))
	if err == nil {
		target, err = filepath.Rel(l.root, target)
	}
	if _, isListed := slices.BinarySearch(l.files, filepath.ToSlash(target)); err != nil || !isListed {
		return "", errors.New("the symlink does not lead to a file of the repository")
	}
	source, err := manifest.ReadFile(filepath.Join(l.root, target), maxValueSize)
	if _, isTooLarge := errors.AsType[*manifest.InputError](err); isTooLarge {
		return "", errValueTooLarge
	}
	return string(source.Data), err
}
