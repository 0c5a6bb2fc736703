// Package renderer has what the Helm, kustomize, Jsonnet and directory renderers share: their environment and their errors.
package renderer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/redact"
)

// Env is what a render may read, and the cluster that it is for.
type Env struct {
	// Root, if set, says that the source is untrusted and may read nothing outside it.
	Root paths.Root
	// MaxSize bounds each file that is read, and the output.
	MaxSize int64
	// Downloads, if set, is the only access to the network. No file of the source is then written.
	Downloads Downloads
	// Dependencies, if set without Downloads, fetches only charts.
	Dependencies Downloads
	// KubeVersion and APIVersions are the destination cluster's.
	KubeVersion string
	APIVersions []string
	Helm        Helm
	// Cache may be nil.
	Cache *Cache
}

// Helm says which Helm renders charts, and what for.
type Helm struct {
	// Program, if set, is run in place of the linked Helm.
	Program string
	// IsVersion3 makes the linked Helm 4 behave as Helm 3.
	IsVersion3 bool
	// OnlyJudges says that the render is never applied. The linked Helm then has stand-ins for random values and the clock.
	OnlyJudges bool
}

// Charts returns what downloads charts, or nil if the helm program is to do that.
func (e Env) Charts() Downloads {
	if e.Downloads != nil {
		return e.Downloads
	}
	return e.Dependencies
}

// Downloads fetches what a source names outside its own repository. What it returns is only
// read, and must stay in place until the render ends. It must be safe for concurrent use.
type Downloads interface {
	// Chart returns the path of a .tgz. The repository is an http(s):// or oci:// URL, or "@" and
	// a name known to Helm. The version may be a range, or empty for the latest.
	Chart(ctx context.Context, repository, name, version string) (archive string, err error)
	// Git returns a tree without .git. An empty revision means the default branch.
	Git(ctx context.Context, repoURL, revision string) (dir string, err error)
	// File returns the path of what an http(s):// URL serves.
	File(ctx context.Context, url string) (path string, err error)
}

// Capabilities returns what a chart sees as .Capabilities: the source's own version and APIs, or else the cluster's.
func (e Env) Capabilities(kubeVersion string, apiVersions []string) (string, []string, error) {
	if len(apiVersions) == 0 {
		apiVersions = e.APIVersions
	}
	kubeVersion, err := PlainKubeVersion(cmp.Or(kubeVersion, e.KubeVersion))
	return kubeVersion, apiVersions, err
}

// PlainKubeVersion drops a vendor's suffix as Argo CD does, since a chart's version range would take it for a pre-release.
func PlainKubeVersion(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	parsed, err := version.ParseGeneric(text)
	if err != nil {
		return "", BadOption("%q is not a Kubernetes version", text)
	}
	return parsed.String(), nil
}

// IsURL reports whether text is an http:// or https:// URL.
func IsURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http")
}

// Stopped is the error for a context that has ended.
func Stopped(ctx context.Context) error {
	return fmt.Errorf("rendering was stopped: %w", context.Cause(ctx))
}

// DownloadError is the error for a failure of Downloads.
func DownloadError(what string, err error) error {
	return fmt.Errorf("cannot download %s: %w", redact.Line(what), err)
}

type optionError struct{ error }

// BadOption returns an error in the options. That is the caller's mistake, unless [BlameInput] says otherwise.
func BadOption(format string, args ...any) error {
	return optionError{fmt.Errorf(format, args...)}
}

// BlameInput turns a [BadOption] into an error of the input at path. It is for options that were read from the repository.
func BlameInput(path string, err error) error {
	if option, ok := errors.AsType[optionError](err); ok {
		return paths.Errorf(path, "%s", option)
	}
	return err
}
