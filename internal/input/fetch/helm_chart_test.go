package fetch

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

// helmServer serves the chart "web", with its archives at base.
func helmServer(base string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if version, isArchive := strings.CutSuffix(path.Base(r.URL.Path), ".tgz"); isArchive {
			_, _ = w.Write(chartArchive(version))
			return
		}
		fmt.Fprint(w, "apiVersion: v1\nentries:\n  broken: 7\n  web:\n")
		for _, version := range []string{"1.2.0", "1.10.0", "v2.0.0", "3.0.0-rc.1"} {
			fmt.Fprintf(w, "  - {version: %s, urls: [%q]}\n", version, base+version+".tgz")
		}
	}
}

func addRepository(t *testing.T, home, url, more string) {
	write(t, filepath.Join(home, "repositories.yaml"), fmt.Sprintf("repositories:\n- {name: shop, url: %q, username: me, password: %s, %s}\n", url, password, more))
}

func TestHelmRepository(t *testing.T) {
	home, cache := isolate(t), t.TempDir()
	s := serve(t, withPassword(helmServer("")))
	url := s.URL + "/charts"
	_, err := open(t, Options{}).Chart(t.Context(), url, "web", "1.2.0")
	wantError[*UnreachableError](t, err, "credentials are missing")

	addRepository(t, home, url+"/", "")
	versions := map[string]string{"1.2.0": "1.2.0", "^1": "1.10.0", "1.2": "1.2.0", "": "v2.0.0", "3.0.0-rc.1": "3.0.0-rc.1"}
	store := open(t, Options{Cache: cacheAt(t, cache)})
	var all sync.WaitGroup
	for version, want := range versions {
		for _, repository := range []string{url, "@shop", "alias:shop"} {
			all.Go(func() { wantChart(t, store, repository, version, want) })
		}
	}
	all.Wait()
	_, err = store.Chart(t.Context(), url, "web", "9.0.0")
	wantError[*NotFoundError](t, err, "the highest is v2.0.0")
	_, err = store.Chart(t.Context(), url, "db", "")
	wantError[*NotFoundError](t, err, `no chart named "db"`)
	_, err = store.Chart(t.Context(), "@other", "web", "")
	wantError[*NotFoundError](t, err, `"other"`)
	_, err = store.Chart(t.Context(), "file://"+home, "web", "")
	wantError[*RefusedError](t, err, "not an http")

	wantChart(t, open(t, Options{Cache: cacheAt(t, cache)}), url, "1.10.0", "1.10.0")
	offline := open(t, Options{Cache: cacheAt(t, cache), Offline: true})
	for version, want := range versions {
		wantChart(t, offline, url, version, want)
	}
	for _, version := range []string{"4.0.0", "~1.10"} {
		_, err := offline.Chart(t.Context(), url, "web", version)
		if !errors.Is(err, ErrOffline) || !strings.Contains(err.Error(), version) {
			t.Errorf("got %v", err)
		}
	}
	// The first request for the index had no credentials.
	indexes, archives := s.count("/charts/index.yaml"), s.count(".tgz")
	if indexes != 2 || archives != 4 {
		t.Errorf("%d requests for the index and %d for archives, want 2 and 4", indexes, archives)
	}
	wantChart(t, store, url, "2.0.0", "v2.0.0")
}

func TestCredentialsStayWithTheirServer(t *testing.T) {
	home := isolate(t)
	elsewhere := serve(t, withPassword(helmServer("")))
	linking := serve(t, helmServer(elsewhere.URL+"/"))
	redirecting := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere.URL+r.URL.Path, http.StatusFound)
	})
	for _, s := range []*server{linking, redirecting} {
		addRepository(t, home, s.URL, "")
		_, err := open(t, Options{}).Chart(t.Context(), s.URL, "web", "1.2.0")
		wantError[*UnreachableError](t, err, "401")
	}
	addRepository(t, home, linking.URL, "pass_credentials_all: true")
	wantChart(t, open(t, Options{}), linking.URL, "1.2.0", "1.2.0")
}

func TestRepositorysOwnAuthority(t *testing.T) {
	home := isolate(t)
	s := httptest.NewTLSServer(helmServer(""))
	defer s.Close()
	authority := filepath.Join(home, "ca.pem")
	write(t, authority, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})))
	addRepository(t, home, s.URL, "caFile: "+authority)
	wantChart(t, open(t, Options{}), s.URL, "1.2.0", "1.2.0")
}

func TestBadArchives(t *testing.T) {
	isolate(t)
	for words, content := range map[string][]byte{
		"not a valid archive":   []byte("<html>Please log in</html>"),
		"unexpected EOF":        chartArchive("1.2.0")[:60],
		"has no Chart.yaml":     archive("web/values.yaml", ""),
		"unsafe path":           archive("web/Chart.yaml", "", "web/../../escaped", ""),
		"a link":                archive("web/Chart.yaml", "", "web/values.yaml", "-> ../../other"),
		"larger than the limit": archive("web/Chart.yaml", strings.Repeat("x", 1<<20)),
	} {
		s := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, ".tgz") {
				_, _ = w.Write(content)
			} else {
				helmServer("")(w, r)
			}
		})
		_, err := open(t, Options{MaxSize: 64 << 10}).ChartDir(t.Context(), s.URL, "web", "1.2.0")
		wantError[*RefusedError](t, err, words)
	}
}

func TestFile(t *testing.T) {
	cache := t.TempDir()
	var downloads atomic.Int32
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/values.yaml":
			fmt.Fprint(w, downloads.Add(1))
		case "/large":
			fmt.Fprint(w, strings.Repeat("x", 1<<16))
		default:
			http.NotFound(w, r)
		}
	})
	first := open(t, Options{Cache: cacheAt(t, cache), MaxSize: 1 << 10})
	for i, store := range []*Store{first, first, open(t, Options{Cache: cacheAt(t, cache)}), open(t, Options{Cache: cacheAt(t, cache), Offline: true}), first} {
		file, err := store.File(t.Context(), s.URL+"/values.yaml")
		if err != nil {
			t.Fatal(err)
		}
		got, want := read(t, file), "11221"[i:i+1]
		if got != want || filepath.Base(file) != "values.yaml" {
			t.Errorf("call %d gave %s with %q, want %q", i, file, got, want)
		}
	}
	_, err := first.File(t.Context(), s.URL+"/large")
	wantError[*RefusedError](t, err, "larger than the limit of 1Ki")
	_, err = first.File(t.Context(), s.URL+"/absent?token="+password)
	wantError[*NotFoundError](t, err, "/absent does not exist")
	_, err = first.File(t.Context(), "file://"+cache)
	wantError[*RefusedError](t, err, "not an http")
}

func TestCancellationIsNotRemembered(t *testing.T) {
	isolate(t)
	store, s := open(t, Options{}), serve(t, helmServer(""))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := store.Chart(cancelled, s.URL, "web", ""); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantChart(t, store, s.URL, "", "v2.0.0")
}

// child runs this test again in another process, which downloads a chart and a commit.
func child(t *testing.T, cache, url string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestProcessesShareTheCache$")
	cmd.Env = append(cmd.Environ(), "TEST_CACHE="+cache, "TEST_URL="+url)
	return cmd
}

func TestProcessesShareTheCache(t *testing.T) {
	testenv.Slow(t)
	if url := os.Getenv("TEST_URL"); url != "" {
		store := open(t, Options{Dir: os.Getenv("HOME"), Cache: cacheAt(t, os.Getenv("TEST_CACHE"))})
		wantChart(t, store, url, "1.2.0", "1.2.0")
		wantVersion(t, store, url+"/deploy", "main", "main")
		return
	}
	isolate(t)
	root, cache := t.TempDir(), t.TempDir()
	upstream(t, root)
	backend, halfSent := gitBackend(t, root), make(chan struct{})
	var downloads atomic.Int32
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/deploy"):
			backend(w, r)
		case strings.HasSuffix(r.URL.Path, ".tgz") && downloads.Add(1) == 1:
			_, _ = w.Write(chartArchive("1.2.0")[:50])
			_ = http.NewResponseController(w).Flush()
			close(halfSent)
			<-r.Context().Done()
		default:
			helmServer("")(w, r)
		}
	})

	killed := child(t, cache, s.URL)
	if err := killed.Start(); err != nil {
		t.Fatal(err)
	}
	<-halfSent
	_ = killed.Process.Kill()
	_ = killed.Wait()

	var all sync.WaitGroup
	for range 3 {
		all.Go(func() {
			if output, err := child(t, cache, s.URL).CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
	all.Wait()
	// Each process lists the references, and one of them fetches.
	archives, gits := s.count(".tgz"), s.count("info/refs")
	if runtime.GOOS != "windows" && (archives != 2 || gits != 4) {
		t.Errorf("%d requests for the archive and %d Git sessions, want 2 and 4", archives, gits)
	}
}
