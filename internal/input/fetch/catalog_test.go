package fetch

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/preadmit/preadmit/internal/input/cache"
)

const potFile = "demo.example/pot_v1.json"

func catalogRepository(t *testing.T) (root, dir, first string) {
	isolate(t)
	root = t.TempDir()
	dir = filepath.Join(root, "catalog")
	git(t, root, "init", "-b", "main", dir)
	write(t, filepath.Join(dir, potFile), `{"description": "long", "properties": {"description": {"maximum": 9007199254740993}}}`)
	write(t, filepath.Join(dir, "demo.example/urn_v1.json"), "{")
	return root, dir, commit(t, dir, "first")
}

// openCatalog uses the cache as one run does.
func openCatalog(t *testing.T, location, cacheDir string, isOffline bool) (pot, commit string, err error) {
	t.Helper()
	disk := cache.New(cacheDir, cache.DefaultSize)
	defer disk.Close()
	catalog, err := NewCatalog(location, disk, isOffline)
	if err != nil {
		return "", "", err
	}
	catalog.store.options.StallTimeout = 2 * time.Second
	files, commit, err := catalog.Open(t.Context())
	if err != nil {
		return "", "", err
	}
	text, err := fs.ReadFile(files, potFile)
	return string(text), commit, err
}

func TestAPinnedCatalogIsDownloadedOnce(t *testing.T) {
	root, _, first := catalogRepository(t)
	remote, cacheDir := serve(t, gitBackend(t, root)), t.TempDir()
	location := remote.URL + "/catalog#" + first
	if _, _, err := openCatalog(t, location, cacheDir, true); !errors.Is(err, ErrOffline) || remote.count("") > 0 {
		t.Errorf("offline: %v, after %d requests", err, remote.count(""))
	}
	expect := func(isOffline, wantsRequests bool) {
		t.Helper()
		before := remote.count("")
		pot, commit, err := openCatalog(t, location, cacheDir, isOffline)
		if pot != `{"properties":{"description":{"maximum":9007199254740993}}}` || commit != first || (remote.count("") > before) != wantsRequests {
			t.Errorf("got %s of %s, %v, after %d requests", pot, commit, err, remote.count("")-before)
		}
	}
	expect(false, true)
	expect(false, false)
	expect(true, false)
	archives, _ := filepath.Glob(filepath.Join(cacheDir, "catalogs", "*", "*", catalogArchive))
	if len(archives) != 1 || os.Truncate(archives[0], 100) != nil {
		t.Fatalf("the cache has %v", archives)
	}
	expect(false, true)
	if remote.count("pot") > 0 {
		t.Error("a request names a kind")
	}
}

func TestACatalogFollowsItsBranchWhileThatCanBeReached(t *testing.T) {
	root, dir, first := catalogRepository(t)
	remote, cacheDir := serve(t, gitBackend(t, root)), t.TempDir()
	expect := func(isOffline bool, want string) {
		t.Helper()
		if _, commit, err := openCatalog(t, remote.URL+"/catalog", cacheDir, isOffline); commit != want {
			t.Errorf("got %q, %v; want %s", commit, err, want)
		}
	}
	expect(false, first)
	second := commit(t, dir, "second")
	expect(true, first)
	expect(false, second)
	remote.Close()
	expect(false, second)
}

func TestACatalogThatCannotBeHad(t *testing.T) {
	root, _, _ := catalogRepository(t)
	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	_, _, err := openCatalog(t, strings.Replace(silent.URL, "//", "//me:"+password+"@", 1)+"/catalog", t.TempDir(), false)
	wantError[*UnreachableError](t, err, "nothing arrived")
	_, _, err = openCatalog(t, "file://"+filepath.ToSlash(root)+"/catalog#gone", t.TempDir(), false)
	wantError[*NotFoundError](t, err, `"gone"`)
	_, _, err = openCatalog(t, "ext::true", t.TempDir(), false)
	wantError[*RefusedError](t, err, "is not an https")
}
