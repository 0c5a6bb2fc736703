package fetch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/testenv"
)

const password = "s3cret"

// isolate hides the developer's own Git, Helm and Docker settings, and returns the new home.
func isolate(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "HELM_CONFIG_HOME", "DOCKER_CONFIG"} {
		t.Setenv(name, home)
	}
	for _, name := range []string{"HELM_REPOSITORY_CONFIG", "HELM_REGISTRY_CONFIG", "GIT_ASKPASS", "GITHUB_WORKSPACE", "CI_PROJECT_DIR"} {
		t.Setenv(name, "")
	}
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, "gitconfig"))
	write(t, filepath.Join(home, "gitconfig"), "[user]\nname = Test\nemail = test@example.com\n")
	return home
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, elements ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(elements...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, "git"), args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// commit records a new content for the file "version".
func commit(t *testing.T, dir, version string) string {
	t.Helper()
	write(t, filepath.Join(dir, "version"), version)
	git(t, dir, "add", "--ignore-removal", ".")
	git(t, dir, "commit", "-m", version)
	return git(t, dir, "rev-parse", "HEAD")
}

func cacheAt(t *testing.T, dir string) *cache.Cache {
	c := cache.New(dir, cache.DefaultSize)
	t.Cleanup(c.Close)
	return c
}

// open gives a Store a folder outside Git and a new cache, unless options has them.
func open(t *testing.T, options Options) *Store {
	t.Helper()
	if options.Dir == "" {
		options.Dir = t.TempDir()
	}
	if options.Cache == nil {
		options.Cache = cacheAt(t, t.TempDir())
	}
	store, err := Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func wantVersion(t *testing.T, store *Store, repoURL, revision, want string) Tree {
	t.Helper()
	tree, err := store.Tree(t.Context(), repoURL, revision)
	if err != nil {
		t.Fatalf("revision %q: %v", revision, err)
	}
	if got := read(t, tree.Dir, "version"); got != want {
		t.Errorf("revision %q has the version %q, want %q", revision, got, want)
	}
	return tree
}

func wantError[E error](t *testing.T, err error, words string) {
	t.Helper()
	if !is[E](err) || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), password) {
		t.Errorf("got the error %v, want a %T with %q and no password", err, *new(E), words)
	}
}

// server records the paths that are asked for.
type server struct {
	*httptest.Server
	mu    sync.Mutex
	paths []string
}

func serve(t *testing.T, handler http.HandlerFunc) *server {
	t.Helper()
	s := &server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.paths = append(s.paths, r.URL.Path)
		s.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *server) count(part string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range s.paths {
		if strings.Contains(path, part) {
			n++
		}
	}
	return n
}

func withPassword(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next(w, r)
	}
}

func gitBackend(t *testing.T, root string) http.HandlerFunc {
	backend := &cgi.Handler{
		Path: testenv.Program(t, "git"), Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"},
	}
	return backend.ServeHTTP
}

// upstream makes root/deploy, whose default branch is trunk, and returns its first commit.
func upstream(t *testing.T, root string) (dir, first string) {
	t.Helper()
	dir = filepath.Join(root, "deploy")
	git(t, root, "init", "-b", "trunk", dir)
	write(t, filepath.Join(dir, ".gitattributes"), "version export-ignore\n")
	first = commit(t, dir, "first")
	for _, version := range []string{"v1.2.0", "v1.10.0", "v2.0.0"} {
		commit(t, dir, version)
		git(t, dir, "tag", "-a", "-m", version, version)
	}
	git(t, dir, "checkout", "-b", "main")
	commit(t, dir, "main")
	git(t, dir, "checkout", "trunk")
	commit(t, dir, "trunk")
	return dir, first
}

// archive packs pairs of name and content. A content of "-> TARGET" makes a symlink.
func archive(pairs ...string) []byte {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	entries := tar.NewWriter(compressor)
	for i := 0; i < len(pairs); i += 2 {
		if target, isLink := strings.CutPrefix(pairs[i+1], "-> "); isLink {
			_ = entries.WriteHeader(&tar.Header{Name: pairs[i], Typeflag: tar.TypeSymlink, Linkname: target})
			continue
		}
		_ = entries.WriteHeader(&tar.Header{Name: pairs[i], Mode: 0o644, Size: int64(len(pairs[i+1]))})
		_, _ = entries.Write([]byte(pairs[i+1]))
	}
	_ = entries.Close()
	_ = compressor.Close()
	return packed.Bytes()
}

func chartArchive(version string) []byte {
	return archive("web/Chart.yaml", "apiVersion: v2\nname: web\nversion: "+version+"\n", "web/version", version)
}

func wantChart(t *testing.T, store *Store, repository, version, want string) {
	t.Helper()
	dir, err := store.ChartDir(t.Context(), repository, "web", version)
	if err != nil {
		t.Errorf("version %q: %v", version, err)
	} else if got, _ := os.ReadFile(filepath.Join(dir, "version")); string(got) != want {
		t.Errorf("version %q gave %q, want %q", version, got, want)
	}
}
