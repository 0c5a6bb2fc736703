package fetch

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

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
	tokens, pages, blobs := s.count("/token"), s.count("tags/list"), s.count("blobs")
	if tokens != 1 || pages != 2 || blobs != 2 {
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
		if tree := wantVersion(t, store, url, "1.2.x", "1.2.0"); tree.LayerType != chartLayerType {
			t.Errorf("the layer's type is %q", tree.LayerType)
		}
		if _, err := os.Stat(filepath.Join(wantVersion(t, store, url, "files", "files").Dir, ".git")); err == nil {
			t.Error("the artifact's .git was unpacked")
		}
	}
	store := open(t, Options{})
	_, err := store.Tree(t.Context(), url, "1.x")
	wantError[*NotFoundError](t, err, "does not turn + into _")
	// For helm pull, a partial version is a tag.
	_, err = store.ChartDir(t.Context(), host+"/charts", "web", "1.2")
	wantError[*NotFoundError](t, err, `"1.2"`)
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

// through puts a server before a registry. intercept reports whether it has answered a request itself.
func through(t *testing.T, registry *server, intercept func(w http.ResponseWriter, r *http.Request) bool) (host string) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			registry.Config.Handler.ServeHTTP(w, r)
		}
	})
	return strings.TrimPrefix(s.URL, "http://")
}

func TestABusyRegistryIsAskedAgain(t *testing.T) {
	home := isolate(t)
	registry, _ := ociServer(t)
	var requests atomic.Int32
	host := through(t, registry, func(w http.ResponseWriter, _ *http.Request) bool {
		isFirst := requests.Add(1) == 1
		if isFirst {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		return isFirst
	})
	logIn(t, home, host)
	wantChart(t, open(t, Options{}), host+"/charts", "1.2.0", "1.2.0")
}

func TestARegistrysLoginGoesToNoOtherServer(t *testing.T) {
	home := isolate(t)
	storage := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("%s was sent credentials", r.URL.Path)
		}
		switch r.URL.Path {
		case "/first":
			http.Redirect(w, r, "/second?signed="+password, http.StatusFound)
		default:
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	registry, _ := ociServer(t)
	host := through(t, registry, func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case strings.Contains(r.URL.Path, "/blobs/"):
			http.Redirect(w, r, storage.URL+"/first", http.StatusFound)
		case strings.HasSuffix(r.URL.Path, "/tags/list") && r.FormValue("last") == "":
			w.Header().Set("Link", "<"+storage.URL+r.URL.Path+`?last=1.2.0>; rel="next"`)
			fmt.Fprint(w, `{"tags": []}`)
		default:
			return false
		}
		return true
	})
	logIn(t, home, host)
	_, err := open(t, Options{}).Chart(t.Context(), host+"/charts", "web", "1.x")
	wantError[*UnreachableError](t, err, "401")
	if storage.count("/second") != 1 || storage.count("tags") != 0 {
		t.Errorf("the other server was asked for %v", storage.paths)
	}
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestALoginIsNotSentUnencrypted(t *testing.T) {
	sent := errors.New("sent")
	transport := loginTransport{roundTripFunc(func(*http.Request) (*http.Response, error) { return nil, sent })}
	for url, isAllowed := range map[string]bool{"https://example.com": true, "http://localhost": true, "http://example.com": false} {
		request := httptest.NewRequest(http.MethodGet, url, nil)
		request.SetBasicAuth("me", password)
		if _, err := transport.RoundTrip(request); errors.Is(err, sent) != isAllowed { //nolint:bodyclose // The stand-in gives no response.
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestRegistryLimits(t *testing.T) {
	home := isolate(t)
	registry, host := ociServer(t)
	logIn(t, home, host)
	_, err := open(t, Options{MaxSize: 100}).Chart(t.Context(), host+"/charts", "web", "1.2.0")
	wantError[*RefusedError](t, err, "larger than the limit of 100")

	for _, part := range []string{"/manifests/", "/blobs/"} {
		silent := through(t, registry, func(w http.ResponseWriter, r *http.Request) bool {
			if !strings.Contains(r.URL.Path, part) {
				return false
			}
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", "10")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
			return true
		})
		logIn(t, home, silent)
		_, err = open(t, Options{StallTimeout: 100 * time.Millisecond}).Chart(t.Context(), silent+"/charts", "web", "1.2.0")
		wantError[*UnreachableError](t, err, "nothing arrived")
	}

	endless := through(t, registry, func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Link", `<?last=a>; rel="next"`)
		fmt.Fprint(w, `{"tags": ["a"]}`)
		return true
	})
	_, err = open(t, Options{}).Chart(t.Context(), endless+"/charts", "web", "")
	wantError[*RefusedError](t, err, "pages of tags")
}

func TestWhereLoginsAreFound(t *testing.T) {
	bin := testenv.Tree{
		"docker-credential-failing": "#!/bin/sh\nexit 1\n",
		"docker-credential-hanging": "#!/bin/sh\nexec sleep 60\n",
	}.Write(t)
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	auths := func(key, user string) string {
		return fmt.Sprintf(`"auths": {%q: {"username": %q, "password": "x"}}`, key, user)
	}
	for name, c := range map[string]struct{ helm, docker, want string }{
		"Helm's file comes first":    {auths("docker.io", "helm"), auths("docker.io", "docker"), "helm"},
		"Docker's file comes second": {auths("other", "helm"), auths("https://index.docker.io/v1/", "docker"), "docker"},
		"a helper fails":             {`"credsStore": "failing"`, auths("registry-1.docker.io", "docker"), "docker"},
		"a helper hangs":             {`"credsStore": "hanging", ` + auths("docker.io", "helm"), "", "helm"},
	} {
		home := isolate(t)
		write(t, filepath.Join(home, "registry", "config.json"), "{"+c.helm+"}")
		write(t, filepath.Join(home, "config.json"), "{"+c.docker+"}")
		if login, err := findLogin(t.Context(), dockerHubNames, 100*time.Millisecond); err != nil || login.Username != c.want {
			t.Errorf("%s: got the user %q, %v", name, login.Username, err)
		}
	}
}

func TestAMalformedLoginIsNotQuoted(t *testing.T) {
	home := isolate(t)
	_, host := ociServer(t)
	withoutUser := base64.StdEncoding.EncodeToString([]byte(password))
	write(t, filepath.Join(home, "config.json"), fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, withoutUser))
	_, err := open(t, Options{}).Chart(t.Context(), host+"/charts", "web", "1.2.0")
	wantError[*UnreachableError](t, err, "not a valid file of registry logins")
}
