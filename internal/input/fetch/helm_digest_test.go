package fetch

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// digestServer serves version 1.2.0 of "web", and an index that gives it this URL and digest.
func digestServer(t *testing.T, url, digest string) *server {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			// Some servers label every .tgz so.
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(chartArchive("1.2.0"))
			return
		}
		fmt.Fprintf(w, "apiVersion: v1\nentries:\n  web:\n  - {version: 1.2.0, urls: [%q], digest: %q}\n", url, digest)
	})
}

func TestAChartMustMatchItsIndex(t *testing.T) {
	home := isolate(t)
	_, host := ociServer(t)
	logIn(t, home, host)
	right, wrong := digestOf(chartArchive("1.2.0")), digestOf(nil)
	bare := strings.TrimPrefix(right, "sha256:")
	for _, url := range []string{"web.tgz", "oci://" + host + "/charts/web:1.2.0"} {
		for _, digest := range []string{"", right, bare, strings.ToUpper(bare)} {
			wantChart(t, open(t, Options{}), digestServer(t, url, digest).URL, "1.2.0", "1.2.0")
		}
		dir := t.TempDir()
		_, err := open(t, Options{Cache: cacheAt(t, dir)}).Chart(t.Context(), digestServer(t, url, wrong).URL, "web", "^1")
		if err == nil || !strings.Contains(err.Error(), "does not match the digest") {
			t.Errorf("%s gave %v", url, err)
		}
		if kept, _ := filepath.Glob(filepath.Join(dir, "*", "*")); len(kept) > 0 {
			t.Errorf("%s left %v", url, kept)
		}
	}
}

func TestADamagedChartIsDownloadedAgain(t *testing.T) {
	isolate(t)
	dir, s := t.TempDir(), digestServer(t, "web.tgz", "")
	archive, err := open(t, Options{Cache: cacheAt(t, dir)}).Chart(t.Context(), s.URL, "web", "1.2.0")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(archive, chartArchive("altered"), 0o644); err != nil {
		t.Fatal(err)
	}
	_, err = open(t, Options{Cache: cacheAt(t, dir), Offline: true}).Chart(t.Context(), s.URL, "web", "1.2.0")
	if !errors.Is(err, ErrOffline) {
		t.Errorf("offline, got %v", err)
	}
	wantChart(t, open(t, Options{Cache: cacheAt(t, dir)}), s.URL, "1.2.0", "1.2.0")
}
