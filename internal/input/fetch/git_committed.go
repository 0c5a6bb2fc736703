package fetch

import (
	"bytes"
	"context"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/lib/paths"
)

// AsCommitted returns a view in which the working tree is as Git would commit it: without ignored files, and with Git's line ends.
// Where that could matter to a render, the view is of a copy, which remove deletes. Otherwise it is the store itself.
// The copy also has the named paths, which start at the top, even if Git ignores them.
func (s *Store) AsCommitted(ctx context.Context, named []string) (view *Store, remove func(), err error) {
	if !s.home.isGit {
		return s, func() {}, nil
	}
	converted := s.home.convertedFiles(ctx)
	isCopyNeeded := len(converted) > 0
	for name := range ignoredByGit(ctx, s.home.root) {
		isCopyNeeded = isCopyNeeded || mayBeRendered(s.home.root, name)
	}
	if !isCopyNeeded {
		return s, func() {}, nil
	}
	staged, remove, err := s.cache.Stage()
	if err != nil {
		return nil, nil, err
	}
	dir, err := realDir(staged)
	if err == nil {
		err = writeTree(dir, "the working tree", math.MaxInt64-1, func(w *treeWriter) error { return s.home.copyTo(ctx, w, named, converted) })
	}
	if err != nil {
		remove()
		return nil, nil, err
	}
	return &Store{s.shared, &Tree{Dir: dir, Revision: s.home.head, IsWorkingTree: true}}, remove, nil
}

// mayBeRendered is true of whatever lies in a chart or a kustomization, and of manifests outside hidden folders.
func mayBeRendered(top, name string) bool {
	for dir := range paths.Upwards(filepath.Join(top, path.Dir(name))) {
		if paths.KustomizationFile(dir) != "" || paths.IsFile(filepath.Join(dir, paths.ChartFile)) {
			return true
		}
	}
	hasManifest := false
	_ = filepath.WalkDir(filepath.Join(top, name), func(below string, entry fs.DirEntry, err error) error {
		hasManifest = paths.HasManifestExtension(below) || strings.HasSuffix(below, "sonnet")
		switch {
		case hasManifest:
			return fs.SkipAll
		case err == nil && entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		}
		return nil
	})
	return hasManifest
}

// convertedFiles returns those whose CRLF Git commits as LF.
func (c *checkout) convertedFiles(ctx context.Context) map[string]bool {
	automatic, _ := c.run(ctx, "config", "--get", "core.autocrlf") // It fails if that is not set.
	isAutomatic := slices.Contains([]string{"true", "yes", "on", "1", "input"}, strings.ToLower(automatic))
	// The listing reads every file, so it is made only if something may turn conversion on.
	if attributes, _ := c.run(ctx, "ls-files", "--", ":(glob)**/.gitattributes"); !isAutomatic && attributes == "" {
		return nil
	}
	listing, _ := c.run(ctx, "ls-files", "-z", "--eol", "--cached", "--others", "--exclude-standard")
	converted := map[string]bool{}
	for _, line := range splitListing(listing) {
		// The head reads "i/lf w/crlf attr/text=auto", for the index, the working tree and the attributes.
		head, name, _ := strings.Cut(line, "\t")
		has := func(words ...string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(head, word) })
		}
		isText := has("attr/text") || (isAutomatic && !has("attr/-text"))
		if isText && has("w/crlf", "w/mixed") && !has("i/crlf", "i/mixed") {
			converted[name] = true
		}
	}
	return converted
}

func (c *checkout) copyTo(ctx context.Context, w *treeWriter, named []string, converted map[string]bool) error {
	names, err := ListFiles(ctx, c.root)
	for _, wanted := range named {
		if filepath.IsLocal(wanted) && !slices.ContainsFunc(names, func(name string) bool { return paths.Within(wanted, name) }) {
			names = append(names, filesAt(ctx, c.root, wanted)...)
		}
	}
	for i := 0; err == nil && i < len(names); i++ {
		err = copyFile(w, names[i], filepath.Join(c.root, names[i]), converted[names[i]])
	}
	return err
}

// filesAt returns a file, or those of a folder.
func filesAt(ctx context.Context, top, name string) []string {
	if paths.IsFile(filepath.Join(top, name)) {
		return []string{name}
	}
	files, _ := ListFiles(ctx, filepath.Join(top, name)) // Whoever has named it reports that it is missing.
	for i, file := range files {
		files[i] = path.Join(name, file)
	}
	return files
}

func copyFile(w *treeWriter, name, from string, isConverted bool) error {
	if target, err := os.Readlink(from); err == nil {
		return w.symlink(name, strings.NewReader(target))
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if isConverted {
		content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	}
	return w.file(name, bytes.NewReader(content), false)
}
