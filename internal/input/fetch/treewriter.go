package fetch

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const (
	maxTreeEntries = 500_000
	maxLinkLength  = 4096
)

// treeWriter puts untrusted files into a folder, and nowhere else.
type treeWriter struct {
	root *os.Root
	// what names the content in errors.
	what           string
	limit, written int64
	entries        int
	folders        map[string]bool
	// links are made last, so that no file is written through one.
	links []link
}

type link struct{ name, target string }

func writeTree(dir, what string, limit int64, write func(*treeWriter) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	w := &treeWriter{root: root, what: what, limit: limit, folders: map[string]bool{".": true}}
	err = write(w)
	for i := 0; err == nil && i < len(w.links); i++ {
		err = root.Symlink(w.links[i].target, w.links[i].name)
	}
	if errors.Is(err, fs.ErrExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR) {
		return refused("%s has two entries with one name", what)
	}
	return err
}

// admit checks and counts a name, and makes the folders above it.
func (w *treeWriter) admit(name string) error {
	// With a .git, a later git command in the tree would obey the tree's own configuration.
	hasGit := slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(name)), "/"), ".git")
	if hasGit || !fs.ValidPath(name) || !filepath.IsLocal(name) {
		return refused("%s holds the unsafe path %q", w.what, name)
	}
	w.entries++
	if w.entries > maxTreeEntries {
		return refused("%s has more than %d files", w.what, maxTreeEntries)
	}
	return w.folder(path.Dir(name))
}

func (w *treeWriter) folder(name string) error {
	if w.folders[name] {
		return nil
	}
	if err := w.admit(name); err != nil {
		return err
	}
	w.folders[name] = true
	return w.root.MkdirAll(name, 0o755)
}

func (w *treeWriter) file(name string, content io.Reader, isExecutable bool) error {
	if err := w.admit(name); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if isExecutable {
		mode = 0o755
	}
	file, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	size, err := io.Copy(file, io.LimitReader(content, w.limit-w.written+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return w.count(size)
}

// count adds bytes to those written, and fails past the limit.
func (w *treeWriter) count(size int64) error {
	w.written += size
	if w.written > w.limit {
		return tooLarge(w.what, w.limit)
	}
	return nil
}

// symlink keeps the target as it is, like a checkout. Readers must not follow one out of the tree.
func (w *treeWriter) symlink(name string, content io.Reader) error {
	target, err := io.ReadAll(io.LimitReader(content, maxLinkLength+1))
	if err != nil {
		return err
	}
	if len(target) > maxLinkLength {
		return refused("%s holds the symlink %q, whose target is too long", w.what, name)
	}
	if err := w.count(int64(len(target))); err != nil {
		return err
	}
	w.links = append(w.links, link{name, string(target)})
	return w.admit(name)
}

// copy puts a cached tree below name.
func (w *treeWriter) copy(name, dir string) error {
	tree := os.DirFS(dir)
	return fs.WalkDir(tree, ".", func(below string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		to := path.Join(name, below)
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case info.IsDir():
			return w.folder(to)
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := fs.ReadLink(tree, below)
			if err != nil {
				return err
			}
			return w.symlink(to, strings.NewReader(target))
		}
		file, err := tree.Open(below)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		return w.file(to, file, info.Mode()&0o100 != 0)
	})
}
