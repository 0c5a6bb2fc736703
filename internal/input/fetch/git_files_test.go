package fetch

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestListFilesLeavesOutWhatGitIgnores(t *testing.T) {
	isolate(t)
	dir := t.TempDir()
	git(t, dir, "init")
	for _, name := range []string{"apps/a.yaml", "apps/a.log", "build/b.yaml"} {
		write(t, filepath.Join(dir, name), "")
	}
	write(t, filepath.Join(dir, ".gitignore"), "*.log\nbuild/\n")
	// Git sets this for its hooks, and it may name another repository.
	t.Setenv("GIT_DIR", t.TempDir())

	files, err := ListFiles(t.Context(), dir)
	if want := []string{".gitignore", "apps/a.yaml"}; err != nil || !slices.Equal(files, want) {
		t.Errorf("got %q, %v, want %q", files, err, want)
	}
}
