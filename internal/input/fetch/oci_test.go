package fetch

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func digestOf(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

// ociServer serves charts/web to those who hold a token, which it gives for the password.
func ociServer(t *testing.T) (s *server, host string) {
	content := map[string][]byte{}
	add := func(tag, mediaType string, layer []byte) {
		manifest := fmt.Appendf(nil, `{"layers": [{"mediaType": %q, "digest": %q}]}`, mediaType, digestOf(layer))
		content["manifests/"+tag], content["manifests/"+digestOf(manifest)], content["blobs/"+digestOf(layer)] = manifest, manifest, layer
	}
	add("1.2.0", chartLayerType, chartArchive("1.2.0"))
	add("1.3.0_b7", chartLayerType, chartArchive("1.3.0+b7"))
	add("files", "application/vnd.oci.image.layer.v1.tar+gzip", archive("./version", "files", ".git/config", ""))
	add("0.1.0", chartLayerType, chartArchive("0.1.0"))
	content["blobs/"+digestOf(chartArchive("0.1.0"))] = chartArchive("altered")

	s = serve(t, func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/v2/charts/web/")
		switch {
		case name == "/token" && r.FormValue("scope") == "repository:charts/web:pull":
			withPassword(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"token": "granted"}`) })(w, r)
		case r.Header.Get("Authorization") != "Bearer granted":
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		case name == "tags/list" && r.FormValue("last") == "":
			w.Header().Set("Link", `</v2/charts/web/tags/list?last=1.2.0>; rel="next"`)
			fmt.Fprint(w, `{"tags": ["0.1.0", "1.2.0"]}`)
		case name == "tags/list":
			fmt.Fprint(w, `{"tags": ["1.3.0_b7", "files"]}`)
		case content[name] != nil:
			_, _ = w.Write(content[name])
		default:
			http.NotFound(w, r)
		}
	})
	return s, strings.TrimPrefix(s.URL, "http://")
}

func logIn(t *testing.T, home, host string) {
	auth := strings.TrimPrefix(basicAuthorization("me", password), "Basic ")
	write(t, filepath.Join(home, "registry", "config.json"), fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, auth))
}

func TestOCICharts(t *testing.T) {
	home, cache := isolate(t), t.TempDir()
	s, host := ociServer(t)
	logIn(t, home, host)
	store := open(t, Options{Cache: cacheAt(t, cache)})
	wantChart(t, store, "oci://"+host+"/charts", "1.2.0", "1.2.0")
	wantChart(t, store, host+"/charts/", "~1.2", "1.2.0")
	wantChart(t, store, host+"/charts", "", "1.3.0+b7")
	if tokens, pages, blobs := s.count("/token"), s.count("tags/list"), s.count("blobs"); tokens != 1 || pages != 2 || blobs != 2 {
		t.Errorf("%d tokens, %d pages of tags and %d layers, want 1, 2 and 2", tokens, pages, blobs)
	}
	_, err := store.Chart(t.Context(), host+"/charts", "web", "9.0.0")
	wantError[*NotFoundError](t, err, `"9.0.0"`)
	_, err = store.Chart(t.Context(), host+"/charts", "web", "0.1.0")
	wantError[*UnreachableError](t, err, "does not match its digest")
	_, err = store.Chart(t.Context(), host+"/charts", "../web", "1.2.0")
	wantError[*RefusedError](t, err, "OCI registry")

	requests := s.count("")
	wantChart(t, open(t, Options{Cache: cacheAt(t, cache)}), host+"/charts", "1.3.0+b7", "1.3.0+b7")
	if s.count("") != requests {
		t.Error("a cached version needed the network")
	}
	index := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"entries": {"web": [{"version": "1.2.0", "urls": ["oci://%s/charts/web:1.2.0"]}]}}`, host)
	})
	wantChart(t, store, index.URL, "1.2.0", "1.2.0")
}

func TestOCITrees(t *testing.T) {
	home, cache := isolate(t), t.TempDir()
	_, host := ociServer(t)
	logIn(t, home, host)
	url := "oci://" + host + "/charts/web"
	for _, offline := range []bool{false, true} {
		store := open(t, Options{Cache: cacheAt(t, cache), Offline: offline})
		wantVersion(t, store, url, wantVersion(t, store, url, "1.2.0", "1.2.0").Revision, "1.2.0")
		wantVersion(t, store, url, "1.x", "1.3.0+b7")
		if _, err := os.Stat(filepath.Join(wantVersion(t, store, url, "files", "files").Dir, ".git")); err == nil {
			t.Error("the artifact's .git was unpacked")
		}
	}
}

func TestDockerCredentialHelper(t *testing.T) {
	home := isolate(t)
	_, host := ociServer(t)
	_, err := open(t, Options{}).Chart(t.Context(), host+"/charts", "web", "1.2.0")
	wantError[*UnreachableError](t, err, "credentials are missing")

	bin := testenv.Tree{"docker-credential-test": "#!/bin/sh\necho '{\"Username\": \"me\", \"Secret\": \"" + password + "\"}'\n"}.Write(t)
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	write(t, filepath.Join(home, "config.json"), `{"credsStore": "test"}`)
	wantChart(t, open(t, Options{}), host+"/charts", "1.2.0", "1.2.0")
}
