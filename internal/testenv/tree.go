package testenv

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Tree maps slash-separated paths to file contents. A content of "-> TARGET" makes a symlink,
// and one that starts with "#!" an executable. A path that ends in a slash is an empty folder.
type Tree map[string]string

// Write puts the tree into a new temporary folder and returns that.
func (tree Tree) Write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range tree {
		path := filepath.Join(dir, name)
		if strings.HasSuffix(name, "/") {
			path += string(filepath.Separator)
		}
		if err := writeEntry(path, content); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func writeEntry(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil || os.IsPathSeparator(path[len(path)-1]) {
		return err
	}
	if target, ok := strings.CutPrefix(content, "-> "); ok {
		return os.Symlink(target, path)
	}
	if strings.HasPrefix(content, "#!") {
		return os.WriteFile(path, []byte(content), 0o755)
	}
	return os.WriteFile(path, []byte(content), 0o644)
}
