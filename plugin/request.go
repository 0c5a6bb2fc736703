// Package plugin holds what is particular to Argo CD: the environment in which it runs a
// config management plugin, and the parameters that an Application may give.
package plugin

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/lib/paths"
)

// Request is what Argo CD asks for in one call.
type Request struct {
	// Render is confined to the copy of the repository.
	Render render.Options
	// Settings are the destination's, overridden by the parameters.
	Settings   config.Config
	AllowEmpty bool

	expandAnnotations bool
}

// ReadRequest reads Argo CD's environment variables. dir is the app's folder, as an absolute path.
func ReadRequest(getenv func(string) string, dir string) (Request, error) {
	var request Request
	// Argo CD checks a destination only against the project, so it may be no namespace at all, such as "*".
	_ = request.Settings.Set("namespace", getenv("ARGOCD_APP_NAMESPACE"))
	if err := request.Settings.Set("kubeVersion", getenv("KUBE_VERSION")); err != nil {
		return Request{}, fmt.Errorf("KUBE_VERSION: %w", err)
	}
	if err := request.setParameters(getenv("ARGOCD_APP_PARAMETERS")); err != nil {
		return Request{}, err
	}
	options := &request.Render
	var err error
	if options.Kind, err = options.ImpliedKind(); err != nil {
		return Request{}, fmt.Errorf("parameters: %w", err)
	}
	sourcePath := path.Clean("/" + getenv("ARGOCD_APP_SOURCE_PATH"))
	options.Root = repositoryRoot(dir, sourcePath)
	if len(options.APIVersions) == 0 {
		options.APIVersions = config.SplitList(getenv("KUBE_API_VERSIONS"))
	}
	if options.Helm.ReleaseName == "" {
		options.Helm.ReleaseName = appName(getenv("ARGOCD_APP_NAME"))
	}
	request.fillVariables(getenv)
	if err := request.placePaths(sourcePath); err != nil {
		return Request{}, err
	}
	return request, nil
}

// appName drops the "namespace_" that an app outside Argo CD's own namespace has before its name.
func appName(instance string) string {
	if _, name, found := strings.Cut(instance, "_"); found {
		return name
	}
	return instance
}

// repositoryRoot takes the source's path off the end of dir. Only a part of it is there when
// manifest-generate-paths makes Argo CD copy less than the whole repository.
func repositoryRoot(dir, sourcePath string) paths.Root {
	for _, element := range slices.Backward(strings.Split(sourcePath, "/")) {
		if filepath.Base(dir) != element {
			break
		}
		dir = filepath.Dir(dir)
	}
	return paths.Root(dir)
}

// fromApp makes a path relative to the app. As in a Helm source, "/" is the top of the repository.
func fromApp(sourcePath, file string) string {
	if !path.IsAbs(file) {
		return file
	}
	// Any name stands for the top here. Without one, cleaning would hide that "/../x" leaves it.
	relative, err := filepath.Rel(path.Join("/top", sourcePath), path.Join("/top", file))
	if err != nil {
		return file
	}
	return relative
}

var buildVariable = regexp.MustCompile(`\$(\$|ARGOCD_APP_\w+|\{ARGOCD_APP_\w+\})`)

// expand fills in the build's variables and reads "$$" as "$", as Argo CD does for native sources.
// Unlike Argo CD it keeps any other "$", such as a relabeling's "$1".
func expand(text string, getenv func(string) string) string {
	return buildVariable.ReplaceAllStringFunc(text, func(reference string) string {
		switch name := strings.Trim(reference, "${}"); name {
		case "":
			return "$"
		case "ARGOCD_APP_PARAMETERS":
			return ""
		default:
			return getenv(name)
		}
	})
}
