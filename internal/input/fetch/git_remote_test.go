package fetch

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestRemoteRevisions(t *testing.T) {
	testenv.Slow(t)
	home, root := isolate(t), t.TempDir()
	dir, first := upstream(t, root)
	s := serve(t, withPassword(gitBackend(t, root)))
	url, cache := s.URL+"/deploy", filepath.Join(t.TempDir(), "cache")

	_, err := open(t, Options{}).Tree(t.Context(), url, "HEAD")
	wantError[*UnreachableError](t, err, url)
	_, err = open(t, Options{}).Tree(t.Context(), strings.Replace(url, "//", "//me:not-"+password+"@", 1), "HEAD")
	wantError[*UnreachableError](t, err, "Authentication failed")

	write(t, filepath.Join(home, ".git-credentials"), strings.Replace(s.URL, "//", "//me:"+password+"@", 1)+"\n")
	git(t, home, "config", "--global", "credential.helper", "store")
	revisions := map[string]string{"": "trunk", "main": "main", "refs/tags/v1.2.0": "v1.2.0", "<2": "v1.10.0", first: "first", first[:7]: "first"}
	store := open(t, Options{Cache: cacheAt(t, cache)})
	for revision, want := range revisions {
		tree := wantVersion(t, store, url, revision, want)
		if _, err := os.Stat(filepath.Join(tree.Dir, ".git")); err == nil || !isCommit(tree.Revision) {
			t.Errorf("revision %q gave %+v, or a .git", revision, tree)
		}
	}
	for _, revision := range []string{"absent", "3.x", "1.2", "--all", strings.Repeat("1", 40), "1234567"} {
		_, err := store.Tree(t.Context(), url, revision)
		wantError[*NotFoundError](t, err, revision)
	}
	if info, _ := os.Stat(cache); runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("the cache has the mode %v", info.Mode())
	}

	commit(t, dir, "moved")
	requests := s.count("")
	wantVersion(t, store, url, "trunk", "trunk")
	offline := open(t, Options{Cache: cacheAt(t, cache), Offline: true})
	for revision, want := range revisions {
		wantVersion(t, offline, url+".git", revision, want)
	}
	_, err = offline.Tree(t.Context(), url, "v2.0.0")
	if !errors.Is(err, ErrOffline) || !strings.Contains(err.Error(), `"v2.0.0" of `+url) {
		t.Errorf("got %v", err)
	}
	next := open(t, Options{Cache: cacheAt(t, cache)})
	wantVersion(t, next, url, first, "first")
	wantVersion(t, next, url, first[:7], "first")
	if got := s.count(""); got != requests {
		t.Errorf("%d requests for what was known", got-requests)
	}
	wantVersion(t, next, url, "trunk", "moved")
}

func TestCommitFromAServerThatGivesOnlyReferences(t *testing.T) {
	testenv.Slow(t)
	home, root := isolate(t), t.TempDir()
	_, first := upstream(t, root)
	git(t, home, "config", "--global", "protocol.version", "0")
	wantVersion(t, open(t, Options{}), serve(t, gitBackend(t, root)).URL+"/deploy", first, "first")
}

func TestKustomizeTakesARangeForAName(t *testing.T) {
	testenv.Slow(t)
	isolate(t)
	root := t.TempDir()
	dir, first := upstream(t, root)
	git(t, dir, "branch", "1.x", first)
	store, url := open(t, Options{}), serve(t, gitBackend(t, root)).URL+"/deploy"
	wantVersion(t, store, url, "1.x", "v1.10.0")
	tree, err := store.Git(t.Context(), url, "1.x")
	if err != nil || read(t, tree, "version") != "first" {
		t.Errorf("got %s, %v", tree, err)
	}
	_, err = store.Git(t.Context(), url, "1.*")
	wantError[*NotFoundError](t, err, "1.*")
}

func TestInsteadOf(t *testing.T) {
	testenv.Slow(t)
	home, root := isolate(t), t.TempDir()
	upstream(t, root)
	s := serve(t, http.NotFound)
	git(t, home, "config", "--global", "url."+root+"/.insteadOf", s.URL+"/")
	store := open(t, Options{})
	wantVersion(t, store, s.URL+"/deploy", "main", "main")
	_, err := store.Tree(t.Context(), root+"/deploy", "main")
	wantError[*RefusedError](t, err, "--repo")
}

func TestSubmodules(t *testing.T) {
	testenv.Slow(t)
	isolate(t)
	root := t.TempDir()
	library, first := upstream(t, root)
	parent := filepath.Join(root, "parent")
	git(t, root, "init", "-b", "main", parent)
	for branch, url := range map[string]string{"relative": "../deploy", "local": library} {
		git(t, parent, "checkout", "--orphan", branch)
		write(t, filepath.Join(parent, ".gitmodules"), "[submodule \"lib\"]\npath = vendor/lib\nurl = "+url+"\n")
		git(t, parent, "update-index", "--add", "--cacheinfo", "160000,"+first+",vendor/lib")
		commit(t, parent, "parent")
	}
	store, url := open(t, Options{}), serve(t, gitBackend(t, root)).URL+"/parent"
	if got := read(t, wantVersion(t, store, url, "relative", "parent").Dir, "vendor/lib/version"); got != "first" {
		t.Errorf("the submodule has the version %q", got)
	}
	_, err := store.Tree(t.Context(), url, "local")
	wantError[*RefusedError](t, err, `the submodule "vendor/lib"`)
}

func TestLargeRepositoryLeavesNothingBehind(t *testing.T) {
	testenv.Slow(t)
	isolate(t)
	root, cache := t.TempDir(), t.TempDir()
	dir, _ := upstream(t, root)
	commit(t, dir, strings.Repeat("x", 50_000))
	_, err := open(t, Options{MaxSize: 10 << 10, Cache: cacheAt(t, cache)}).Tree(t.Context(), serve(t, gitBackend(t, root)).URL+"/deploy", "HEAD")
	wantError[*RefusedError](t, err, "larger than the limit of 40Ki")
	for _, in := range []string{"trees", "staging", "resolved"} {
		if entries, _ := os.ReadDir(filepath.Join(cache, in)); len(entries) > 0 {
			t.Errorf("%s holds %v", in, entries)
		}
	}
}

func TestSilentServer(t *testing.T) {
	isolate(t)
	s := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	store := open(t, Options{StallTimeout: 50 * time.Millisecond})
	_, err := store.Tree(t.Context(), s.URL+"/deploy", "HEAD")
	wantError[*UnreachableError](t, err, "nothing arrived")
	_, err = store.File(t.Context(), s.URL+"/values.yaml")
	wantError[*UnreachableError](t, err, "nothing arrived")
}
