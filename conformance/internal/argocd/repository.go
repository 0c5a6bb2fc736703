package argocd

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Repository is a Git repository on disk, with the branch main.
type Repository struct {
	// Dir is the work tree.
	Dir string
	// URL is its repoURL.
	URL string
}

// NewRepository commits a copy of a folder.
func NewRepository(t *testing.T, folder string) Repository {
	t.Helper()
	dir := t.TempDir()
	r := Repository{Dir: dir, URL: "file://" + dir}
	check(t, os.CopyFS(dir, os.DirFS(folder)))
	r.git(t, "init", "--initial-branch", "main")
	r.git(t, "remote", "add", "origin", r.URL)
	r.Commit(t, nil)
	return r
}

// Commit writes files by their slash-separated paths, and commits all that the work tree then holds.
func (r Repository) Commit(t *testing.T, files map[string]string) {
	t.Helper()
	r.write(t, files)
	r.git(t, "add", "--all")
	r.git(t, "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "--message", "Change the manifests")
}

// Replace makes these files all that the work tree holds, and commits nothing.
func (r Repository) Replace(t *testing.T, files map[string]string) {
	t.Helper()
	r.git(t, "rm", "-r", "--quiet", "--ignore-unmatch", ".")
	r.write(t, files)
}

func (r Repository) write(t *testing.T, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(r.Dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func (r Repository) git(t *testing.T, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", args...)
	// A user's own settings may ask for signatures or run hooks.
	cmd.Dir, cmd.Env = r.Dir, []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, output)
	}
}
