package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func withSources(sources string) string {
	return application("web", "web", `source: {repoURL: "`+repoURL+`", path: web}`, sources)
}

func TestRefsAreCheckedAsArgoCDDoes(t *testing.T) {
	testenv.Program(t, "helm")
	c := newCheckout(t, testenv.Tree{"web/Chart.yaml": chartFile("web"), "web/templates/a.yaml": object("ConfigMap", "a", ""), "values.yaml": "a: b"})
	c.git("tag", "v1")
	c.git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet", "--allow-empty", "--message", "Later")
	for _, one := range []struct {
		revision, file, ref string
		code                int
		shows               string
	}{
		{"main", "$values", "values", 0, "judged 1 app"},
		{"main", "$value", "values", 1, `no source has the ref "value"; did you mean "values"?`},
		{"v1", "$values", "values", 1, "another revision of the chart's own repository"},
		{"main", "$my.v", "my.v", 1, "takes only letters"},
	} {
		c.change(testenv.Tree{"root.yaml": withSources(fmt.Sprintf(
			"sources: [{repoURL: %q, path: web, targetRevision: %s, helm: {valueFiles: [%s/values.yaml]}}, {repoURL: %[1]q, ref: %[4]s}]", repoURL, one.revision, one.file, one.ref))})
		c.run("plan root.yaml --offline").shows(t, one.code, one.shows)
	}
}

// serveChart runs a registry that has one chart, at charts/web:1.0.0, and returns its host.
func serveChart(t *testing.T) string {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for name, text := range map[string]string{"web/Chart.yaml": chartFile("web"), "web/templates/a.yaml": object("ConfigMap", "a", "")} {
		headerErr := files.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text))})
		if _, err := files.Write([]byte(text)); errors.Join(headerErr, err) != nil {
			t.Fatal(headerErr, err)
		}
	}
	if err := errors.Join(files.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	digestOf := func(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }
	layers := fmt.Appendf(nil, `{"layers": [{"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "digest": %q}]}`, digestOf(archive.Bytes()))
	content := map[string][]byte{"manifests/1.0.0": layers, "manifests/" + digestOf(layers): layers, "blobs/" + digestOf(archive.Bytes()): archive.Bytes()}
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if data := content[strings.TrimPrefix(r.URL.Path, "/v2/charts/web/")]; data != nil {
			_, _ = w.Write(data)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(registry.Close)
	return strings.TrimPrefix(registry.URL, "http://")
}

func TestTheSpellingsOfAnOCIChart(t *testing.T) {
	testenv.Program(t, "helm")
	host, c := serveChart(t), newCheckout(t, testenv.Tree{"root.yaml": "a: b"})
	for source, code := range map[string]int{
		`"HOST/charts", chart: web`: 0, `"oci://HOST/charts/web", path: .`: 0, `"oci://HOST/charts/web", chart: web`: 0, `"oci://HOST/charts", chart: web`: 1,
	} {
		c.change(testenv.Tree{"root.yaml": withSources("source: {targetRevision: 1.0.0, repoURL: " + strings.Replace(source, "HOST", host, 1) + "}")})
		c.run("plan root.yaml --fail-on warning").shows(t, code, "judged 1 app with 1 object")
	}
}
