package plugin

import (
	"fmt"
	"strings"

	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/render/argosource"
	"github.com/preadmit/preadmit/internal/input/render/jsonnet"
)

// fillVariables fills in the build's variables wherever Argo CD does so for a native source.
func (r *Request) fillVariables(getenv func(string) string) {
	options := &r.Render
	options.Variables, options.SourceFiles = argosource.Variables{}, render.SourceFilesAbove
	for _, name := range argosource.VariableNames() {
		options.Variables[name] = getenv(name)
	}
	for _, values := range [][]string{
		options.Helm.ValueFiles, options.Helm.Set, options.Helm.SetString, options.Helm.SetFile, options.Kustomize.Images,
	} {
		for i, value := range values {
			values[i] = expand(value, getenv)
		}
	}
	for _, variables := range [][]jsonnet.Variable{options.Jsonnet.ExtVars, options.Jsonnet.TLAs} {
		for i, variable := range variables {
			variables[i].Value = expand(variable.Value, getenv)
		}
	}
	for key, value := range options.Kustomize.CommonLabels {
		options.Kustomize.CommonLabels[key] = expand(value, getenv)
	}
	if r.expandAnnotations {
		for key, value := range options.Kustomize.CommonAnnotations {
			options.Kustomize.CommonAnnotations[key] = expand(value, getenv)
		}
	}
}

// placePaths makes the paths of the parameters relative to the app.
func (r *Request) placePaths(sourcePath string) error {
	const otherSource = "parameter %s: %q is in another source, which Argo CD does not give to a plugin; the wrapper can serve this app"
	helm := &r.Render.Helm
	for i, file := range helm.ValueFiles {
		if strings.HasPrefix(file, "$") {
			return fmt.Errorf(otherSource, "valueFiles", file)
		}
		helm.ValueFiles[i] = fromApp(sourcePath, file)
	}
	for i, assignment := range helm.SetFile {
		key, file, _ := strings.Cut(assignment, "=")
		if strings.HasPrefix(file, "$") {
			return fmt.Errorf(otherSource, "fileParameters", file)
		}
		helm.SetFile[i] = key + "=" + fromApp(sourcePath, file)
	}
	for i, lib := range r.Render.Jsonnet.Libs {
		r.Render.Jsonnet.Libs[i] = fromApp(sourcePath, "/"+lib)
	}
	return nil
}
