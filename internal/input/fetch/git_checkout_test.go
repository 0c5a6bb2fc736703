package fetch

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

type clone struct {
	*server
	dir, url, upstream, first string
}

func newClone(t *testing.T, options ...string) clone {
	t.Helper()
	isolate(t)
	root := t.TempDir()
	c := clone{server: serve(t, gitBackend(t, root)), dir: t.TempDir()}
	c.upstream, c.first = upstream(t, root)
	git(t, c.upstream, "config", "uploadpack.allowFilter", "true")
	c.url = c.URL + "/deploy"
	git(t, root, append([]string{"clone", c.url, c.dir}, options...)...)
	write(t, filepath.Join(c.dir, "version"), "edited")
	return c
}

func fingerprint(dir string) string {
	var all strings.Builder
	_ = filepath.Walk(dir, func(path string, info fs.FileInfo, _ error) error {
		fmt.Fprintln(&all, path, info.Size(), info.ModTime())
		return nil
	})
	return all.String()
}

func TestCheckoutServesItsOwnRevisions(t *testing.T) {
	c := newClone(t)
	write(t, filepath.Join(c.dir, "apps", "a"), "")
	before, requests := fingerprint(c.dir), c.count("")
	store := open(t, Options{Dir: filepath.Join(c.dir, "apps")})
	const otherSpelling = "git@127.0.0.1:Deploy.git"
	for _, revision := range []string{"", "HEAD", "trunk", "refs/heads/trunk"} {
		if tree := wantVersion(t, store, otherSpelling, revision, "edited"); !tree.IsWorkingTree || tree.Dir != store.Root() {
			t.Errorf("revision %q gave %+v", revision, tree)
		}
	}
	for revision, want := range map[string]string{
		"main": "main", "refs/tags/v1.2.0": "v1.2.0", "v1.2.0": "v1.2.0", "1.x": "v1.10.0", c.first: "first", c.first[:8]: "first",
	} {
		if wantVersion(t, store, otherSpelling, revision, want).IsWorkingTree {
			t.Errorf("revision %q is the working tree", revision)
		}
	}
	if c.count("") != requests {
		t.Error("the remote was asked")
	}

	git(t, c.upstream, "branch", "later", c.first)
	wantVersion(t, store, otherSpelling, "later", "first")
	_, err := store.Tree(t.Context(), c.url, "HEAD~1")
	wantError[*NotFoundError](t, err, `"HEAD~1"`)
	for _, onlyGits := range []string{"origin/main", "refs/remotes/origin/main", "tags/v1.2.0", "heads/trunk"} {
		_, err = store.Tree(t.Context(), c.url, onlyGits)
		wantError[*NotFoundError](t, err, onlyGits)
	}
	if _, err := store.Git(t.Context(), c.url, "tags/v1.2.0"); err != nil {
		t.Errorf("kustomize takes Git's spelling: %v", err)
	}
	if fingerprint(c.dir) != before {
		t.Error("the checkout changed")
	}
}

func TestDefaultBranchOfAShallowDetachedCheckout(t *testing.T) {
	testenv.Slow(t)
	c := newClone(t, "--depth=1", "--branch=v1.2.0")
	cache := t.TempDir()
	wantVersion(t, open(t, Options{Dir: c.dir, Cache: cacheAt(t, cache), Offline: true}), c.url, "main", "edited")

	for _, offline := range []bool{false, true} {
		store := open(t, Options{Dir: c.dir, Cache: cacheAt(t, cache), Offline: offline})
		wantVersion(t, store, c.url, "trunk", "edited")
		wantVersion(t, store, c.url, "main", "main")
		wantVersion(t, store, c.url, "1.x", "v1.10.0")
	}

	event := filepath.Join(t.TempDir(), "event.json")
	write(t, event, `{"repository": {"default_branch": "trunk"}}`)
	t.Setenv("GITHUB_WORKSPACE", c.dir)
	t.Setenv("GITHUB_EVENT_PATH", event)
	wantVersion(t, open(t, Options{Dir: c.dir, Offline: true}), c.url, "trunk", "edited")
}

func TestPartialCloneIsNotFilledIn(t *testing.T) {
	testenv.Slow(t)
	c := newClone(t, "--filter=blob:none")
	before := fingerprint(c.dir)
	wantVersion(t, open(t, Options{Dir: c.dir}), c.url, "v1.2.0", "v1.2.0")
	if fingerprint(c.dir) != before {
		t.Error("the checkout changed")
	}
}

func TestAtReplacesTheWorkingTree(t *testing.T) {
	c := newClone(t)
	store := open(t, Options{Dir: c.dir, Offline: true})
	for revision, want := range map[string]string{"HEAD~1": "v2.0.0", "main": "main"} {
		base, err := store.At(t.Context(), revision)
		if err != nil {
			t.Fatal(err)
		}
		if tree := wantVersion(t, base, c.url, "trunk", want); tree.Dir != base.Root() {
			t.Errorf("the root is %s, want %s", base.Root(), tree.Dir)
		}
		wantVersion(t, base, c.url, "v1.2.0", "v1.2.0")
	}
	wantVersion(t, store, c.url, "HEAD", "edited")
	_, err := store.At(t.Context(), "--all")
	wantError[*NotFoundError](t, err, "not in the checkout")
}

func TestGivenRepositories(t *testing.T) {
	testenv.Slow(t)
	c := newClone(t)
	plain := filepath.Join(c.dir, "plain")
	write(t, filepath.Join(plain, "version"), "plain")
	cache := filepath.Join(t.TempDir(), "cache")
	store := open(t, Options{Offline: true, Cache: cacheAt(t, cache), Repos: map[string]string{"file:///other": c.dir, c.URL + "/plain": plain}})
	wantVersion(t, store, c.URL+"/plain.git", "v9", "plain")
	wantVersion(t, store, "file:///other", "trunk", "edited")
	if _, err := os.Stat(cache); err == nil {
		t.Error("the cache was made with nothing to hold")
	}
	wantVersion(t, store, "file:///other", "v1.2.0", "v1.2.0")
}

func TestCheckoutsOwnTokenIsUsed(t *testing.T) {
	testenv.Slow(t)
	isolate(t)
	root, dir := t.TempDir(), t.TempDir()
	upstream(t, root)
	s := serve(t, withPassword(gitBackend(t, root)))
	git(t, dir, "init", "-b", "main")
	git(t, dir, "remote", "add", "origin", s.URL+"/deploy")
	git(t, dir, "config", "http."+s.URL+"/.extraheader", "Authorization: "+basicAuthorization("ci", password))
	wantVersion(t, open(t, Options{Dir: dir}), s.URL+"/deploy", "v2.0.0", "v2.0.0")
}

func TestPrefixedTags(t *testing.T) {
	c := newClone(t)
	for _, tag := range []string{"shop/v1.1.0", "shop/v1.3.0", "shop/v2.0.0"} {
		git(t, c.upstream, "tag", tag, c.first)
	}
	cache := t.TempDir()
	for _, offline := range []bool{false, true} {
		store := open(t, Options{Dir: c.dir, Cache: cacheAt(t, cache), Offline: offline})
		for revision, want := range map[string]string{"1.*": "refs/tags/shop/v1.3.0", "1.1.0": "shop/v1.1.0", "main": "main", "": ""} {
			if got, err := store.PrefixedTag(t.Context(), c.url, revision, "shop/v"); got != want || err != nil {
				t.Errorf("%q gives %q, %v; want %q", revision, got, err, want)
			}
		}
	}
	_, err := open(t, Options{Dir: c.dir}).PrefixedTag(t.Context(), c.url, "3.*", "shop/v")
	wantError[*NotFoundError](t, err, "shop/v3.*")
}
