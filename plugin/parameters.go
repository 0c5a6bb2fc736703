package plugin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/suggest"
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
		list("valueFiles", "Value files or globs, from the chart's folder, or from the top of the repository if they start with a slash. Later ones win.",
			func(r *Request) *[]string { return &r.Render.Helm.ValueFiles }),
		toggle("ignoreMissingValueFiles", "Pass over value files that do not exist.",
			func(r *Request) *bool { return &r.Render.Helm.IgnoreMissingValueFiles }),
		text("values", "Values as YAML. They override the value files.",
			func(r *Request) *string { return &r.Render.Helm.Values }),
		assignments("parameters", "Values by path, as for helm --set. They override the inline values.",
			func(r *Request) *[]string { return &r.Render.Helm.Set }),
		assignments("stringParameters", "Values by path that stay strings, as with forceString or helm --set-string.",
			func(r *Request) *[]string { return &r.Render.Helm.SetString }),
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
		text("exclude", "Pass over the files that match this glob.",
			func(r *Request) *string { return &r.Render.Directory.Exclude }),
	}},
	{"Every source", append(settings(),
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
		if *field(r) = strings.EqualFold(v.String, "true"); !*field(r) && !strings.EqualFold(v.String, "false") {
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
	return parameter{name: name, help: help, shape: mapShape, set: func(r *Request, v value) error {
		for _, key := range slices.Sorted(maps.Keys(v.Map)) {
			*field(r) = append(*field(r), key+"="+escapeCommas(v.Map[key]))
		}
		return nil
	}}
}

// escapeCommas keeps Helm from reading a second assignment in a value. As in Argo CD, "{a,b}" stays a list.
func escapeCommas(text string) string {
	if strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") {
		return text
	}
	return strings.NewReplacer(`\,`, `\,`, `,`, `\,`).Replace(text)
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
		if key.Choices != nil {
			p.help += fmt.Sprintf(" One of %s (the default), %s.", key.Choices[0], strings.Join(key.Choices[1:], ", "))
		}
		parameters = append(parameters, p)
	}
	return parameters
}
