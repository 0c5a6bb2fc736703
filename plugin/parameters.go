package plugin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/input/render/jsonnet"
	"github.com/preadmit/preadmit/internal/lib/suggest"
)

// shape is the field of an Application's parameter that holds the value.
type shape string

const (
	stringShape shape = "string"
	arrayShape  shape = "array"
	mapShape    shape = "map"
)

// parameter is a row of the table behind parsing, plugin.yaml and docs/plugin-parameters.md.
type parameter struct {
	name, help string
	shape      shape
	isSwitch   bool
	set        func(*Request, value) error
}

type group struct {
	title      string
	parameters []parameter
}

var groups = []group{
	{"Helm", []parameter{
		text("releaseName", "The release's name. The default is the app's name.",
			func(r *Request) *string { return &r.Render.Helm.ReleaseName }),
		list("valueFiles",
			"Value files or globs, from the chart's folder, or from the top of the repository if they start with a slash. Later ones win.",
			func(r *Request) *[]string { return &r.Render.Helm.ValueFiles }),
		toggle("ignoreMissingValueFiles", "Skip value files that do not exist.",
			func(r *Request) *bool { return &r.Render.Helm.IgnoreMissingValueFiles }),
		text("values", "Values as YAML. They override the value files.",
			func(r *Request) *string { return &r.Render.Helm.Values }),
		assignments("parameters", "Values by path, as for helm --set. They override the inline values.",
			func(r *Request) *[]string { return &r.Render.Helm.Set }),
		assignments("stringParameters", "Values by path that stay strings, as with forceString or helm --set-string.",
			func(r *Request) *[]string { return &r.Render.Helm.SetString }),
		entries("fileParameters", "Values by path that are the text of a file, as for helm --set-file. The files are named as in valueFiles.",
			func(r *Request, key, file string) {
				r.Render.Helm.SetFile = append(r.Render.Helm.SetFile, key+"="+file)
			}),
		text("helmNamespace", "The release's namespace, if it is not the destination's.",
			func(r *Request) *string { return &r.Render.Helm.Namespace }),
		toggle("skipCrds", "Leave out the chart's crds folder.",
			func(r *Request) *bool { return &r.Render.Helm.SkipCRDs }),
		toggle("skipTests", "Leave out test hooks.",
			func(r *Request) *bool { return &r.Render.Helm.SkipTests }),
		toggle("skipSchemaValidation", "Ignore the chart's values.schema.json.",
			func(r *Request) *bool { return &r.Render.Helm.SkipSchemaValidation }),
	}},
	{"kustomize", []parameter{
		text("namePrefix", "Replaces the kustomization's namePrefix.",
			func(r *Request) *string { return &r.Render.Kustomize.NamePrefix }),
		text("nameSuffix", "Replaces the kustomization's nameSuffix.",
			func(r *Request) *string { return &r.Render.Kustomize.NameSuffix }),
		text("kustomizeNamespace", "Replaces the kustomization's namespace.",
			func(r *Request) *string { return &r.Render.Kustomize.Namespace }),
		list("images", "Image overrides, as for kustomize edit set image.",
			func(r *Request) *[]string { return &r.Render.Kustomize.Images }),
		entries("replicas", "Replica counts by the workload's name.",
			func(r *Request, name, count string) {
				r.Render.Kustomize.Replicas = append(r.Render.Kustomize.Replicas, name+"="+count)
			}),
		pairs("commonLabels", "Labels to add, to selectors and templates too.",
			func(r *Request) *map[string]string { return &r.Render.Kustomize.CommonLabels }),
		toggle("forceCommonLabels", "Replace a label that the kustomization has.",
			func(r *Request) *bool { return &r.Render.Kustomize.ForceCommonLabels }),
		toggle("labelWithoutSelector", "Keep commonLabels out of selectors and templates.",
			func(r *Request) *bool { return &r.Render.Kustomize.LabelWithoutSelector }),
		toggle("labelIncludeTemplates", "With labelWithoutSelector, still label templates.",
			func(r *Request) *bool { return &r.Render.Kustomize.LabelIncludeTemplates }),
		pairs("commonAnnotations", "Annotations to add.",
			func(r *Request) *map[string]string { return &r.Render.Kustomize.CommonAnnotations }),
		toggle("forceCommonAnnotations", "Replace an annotation that the kustomization has.",
			func(r *Request) *bool { return &r.Render.Kustomize.ForceCommonAnnotations }),
		toggle("commonAnnotationsEnvsubst", "Fill in the build's variables in commonAnnotations.",
			func(r *Request) *bool { return &r.expandAnnotations }),
		list("patches", "Entries to add to the kustomization's patches, each as YAML with path or patch, and perhaps target.",
			func(r *Request) *[]string { return &r.Render.Kustomize.Patches }),
		list("components", "Components to add, from the kustomization's folder.",
			func(r *Request) *[]string { return &r.Render.Kustomize.Components }),
		toggle("ignoreMissingComponents", "Skip added components that do not exist.",
			func(r *Request) *bool { return &r.Render.Kustomize.IgnoreMissingComponents }),
		toggle("enableHelm", "Allow helmCharts.",
			func(r *Request) *bool { return &r.Render.Kustomize.EnableHelm }),
		text("loadRestrictor", "LoadRestrictionsNone allows files from anywhere in the repository.",
			func(r *Request) *string { return &r.Render.Kustomize.LoadRestrictor }),
	}},
	{"Directory", []parameter{
		toggle("recurse", "Read the folders below the app's too.",
			func(r *Request) *bool { return &r.Render.Directory.Recurse }),
		text("include", "Read only the files that match this glob.",
			func(r *Request) *string { return &r.Render.Directory.Include }),
		text("exclude", "Skip the files that match this glob.",
			func(r *Request) *string { return &r.Render.Directory.Exclude }),
		toggle("disableExtensionFilter", "Read files of any name.",
			func(r *Request) *bool { return &r.Render.Directory.DisableExtensionFilter }),
	}},
	{"Jsonnet", []parameter{
		jsonnetVariables("jsonnetExtVars", "External variables that are strings.", false,
			func(r *Request) *[]jsonnet.Variable { return &r.Render.Jsonnet.ExtVars }),
		jsonnetVariables("jsonnetExtVarsCode", "External variables that are code.", true,
			func(r *Request) *[]jsonnet.Variable { return &r.Render.Jsonnet.ExtVars }),
		jsonnetVariables("jsonnetTlas", "Top-level arguments that are strings.", false,
			func(r *Request) *[]jsonnet.Variable { return &r.Render.Jsonnet.TLAs }),
		jsonnetVariables("jsonnetTlasCode", "Top-level arguments that are code.", true,
			func(r *Request) *[]jsonnet.Variable { return &r.Render.Jsonnet.TLAs }),
		list("jsonnetLibs", "Folders to import from, from the top of the repository. Later ones win.",
			func(r *Request) *[]string { return &r.Render.Jsonnet.Libs }),
	}},
	{"Every source", append(settings(),
		list("apiVersions", "The APIs that charts see, as group/version or group/version/Kind. The default is the destination's.",
			func(r *Request) *[]string { return &r.Render.APIVersions }),
		toggle("allowEmpty", "Succeed even if no object is rendered, which lets a sync prune the whole app.",
			func(r *Request) *bool { return &r.AllowEmpty }),
	)},
}

func text(name, help string, field func(*Request) *string) parameter {
	return parameter{name: name, help: help, shape: stringShape, set: func(r *Request, v value) error {
		*field(r) = v.String
		return nil
	}}
}

func toggle(name, help string, field func(*Request) *bool) parameter {
	return parameter{name: name, help: help, shape: stringShape, isSwitch: true, set: func(r *Request, v value) error {
		*field(r) = strings.EqualFold(v.String, "true")
		if !*field(r) && !strings.EqualFold(v.String, "false") {
			return fmt.Errorf(`%.40q is neither "true" nor "false"%s`, v.String, suggest.Hint(v.String, []string{"true", "false"}))
		}
		return nil
	}}
}

func list(name, help string, field func(*Request) *[]string) parameter {
	return parameter{name: name, help: help, shape: arrayShape, set: func(r *Request, v value) error {
		*field(r) = v.items()
		return nil
	}}
}

func assignments(name, help string, field func(*Request) *[]string) parameter {
	return entries(name, help, func(r *Request, key, value string) { *field(r) = append(*field(r), helm.Assignment(key, value)) })
}

func pairs(name, help string, field func(*Request) *map[string]string) parameter {
	return parameter{name: name, help: help, shape: mapShape, set: func(r *Request, v value) error {
		*field(r) = v.Map
		return nil
	}}
}

// entries adds each KEY=VALUE of a map as it is, in the order of the keys.
func entries(name, help string, add func(r *Request, key, value string)) parameter {
	return parameter{name: name, help: help, shape: mapShape, set: func(r *Request, v value) error {
		for _, key := range slices.Sorted(maps.Keys(v.Map)) {
			add(r, key, v.Map[key])
		}
		return nil
	}}
}

func jsonnetVariables(name, help string, code bool, field func(*Request) *[]jsonnet.Variable) parameter {
	return entries(name, help, func(r *Request, key, value string) {
		*field(r) = append(*field(r), jsonnet.Variable{Name: key, Value: value, Code: code})
	})
}

func settings() []parameter {
	var parameters []parameter
	for _, key := range config.Keys {
		// The limit protects a sidecar that all apps share, so it is the admin's.
		if key.Name == "maxSize" {
			continue
		}
		p := parameter{name: key.Name, help: strings.ToUpper(key.Help[:1]) + key.Help[1:] + ".", shape: stringShape, isSwitch: key.IsSwitch}
		p.set = func(r *Request, v value) error { return key.Set(&r.Settings, v.items()...) }
		if key.IsList {
			p.shape = arrayShape
		}
		if key.HasNoDefault {
			p.help += " One of " + strings.Join(key.Choices, ", ") + "."
		} else if key.Choices != nil {
			p.help += fmt.Sprintf(" One of %s (the default), %s.", key.Choices[0], strings.Join(key.Choices[1:], ", "))
		}
		parameters = append(parameters, p)
	}
	return parameters
}
