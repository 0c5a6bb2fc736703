package recipe

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/input/render"
	"github.com/preadmit/preadmit/internal/input/render/argosource"
	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/input/render/kustomize"
)

const vaultProgram = "argocd-vault-plugin"

// Recipe is what a plugin does for one app.
type Recipe struct {
	// Kind is "" if the folder decides.
	Kind render.Kind
	// Helm is for a chart, and BuildOptions are the flags for a kustomization.
	Helm         argosource.HelmSource
	BuildOptions string
	Recurses     bool
	// Placeholders says that it then fills in values.
	Placeholders bool
}

var kinds = map[string]render.Kind{"helm": render.Chart, "kustomize": render.Kustomization, "directory": render.Directory}

// FromConfig follows the user's word. A chart gets the variables HELM_ARGS and HELM_VALUES, as with argocd-vault-plugin's own setup.
func FromConfig(stated config.Plugin, variables argosource.Variables) (r Recipe, isUnderstood bool) {
	r = Recipe{Kind: kinds[stated.As], Recurses: true, Placeholders: stated.Placeholders == config.On}
	if stated.LoadRestrictor != "" {
		r.BuildOptions = "--load-restrictor " + stated.LoadRestrictor
	}
	if stated.EnableHelm == config.On {
		r.BuildOptions += " --enable-helm"
	}
	args := strings.Fields(variables["ARGOCD_ENV_HELM_ARGS"])
	args = append(args, "--include-crds", "--namespace", variables[argosource.NamespaceVariable])
	args = append(args, "-f", inlineMark+variables["ARGOCD_ENV_HELM_VALUES"], variables.ReleaseName(), ".")
	isUnderstood = r.readHelm(args)
	return r, isUnderstood
}

// SampleVariables are enough to tell whether a definition is understood.
var SampleVariables = argosource.Variables{
	argosource.AppNameVariable: "app", argosource.NamespaceVariable: "default", "KUBE_VERSION": "1.34.0", "KUBE_API_VERSIONS": "v1",
}

// Recipe reads the plugin's commands with an app's variables.
func (d Definition) Recipe(variables argosource.Variables) (r Recipe, isUnderstood bool) {
	before, isInitUnderstood := pipelinesOf(d.init, variables)
	main, isUnderstood := pipelinesOf(d.generate, variables)
	if !isUnderstood || !isInitUnderstood || slices.ContainsFunc(before, doesWork) {
		return r, false
	}
	main = slices.DeleteFunc(main, func(p pipeline) bool { return !doesWork(p) })
	if len(main) != 1 || !r.readRenderer(main[0][0]) {
		return r, false
	}
	for _, filter := range main[0][1:] {
		if !runs(filter, "envsubst") && (!runs(filter, vaultProgram, "generate") || !slices.Contains(filter, "-")) {
			return r, false
		}
		r.Placeholders = true
	}
	return r, true
}

// runs reports whether a command starts with a program and some arguments.
func runs(command []string, program string, args ...string) bool {
	return path.Base(command[0]) == program && len(command) > len(args) && slices.Equal(command[1:1+len(args)], args)
}

// doesWork is false for what sets up the shell, and for what fetches a chart's dependencies, as rendering does anyway.
func doesWork(p pipeline) bool {
	prepares := func(word string) bool { return runs(p[0], "helm", word) }
	return len(p) != 1 || (!runs(p[0], "set") && !slices.ContainsFunc([]string{"dependency", "dependencies", "dep", "repo"}, prepares))
}

func isHere(arg string) bool { return arg == "." || arg == "./" }

func (r *Recipe) readRenderer(command []string) bool {
	switch {
	case runs(command, "kustomize", "build"), runs(command, "kubectl", "kustomize"):
		r.Kind = render.Kustomization
		r.BuildOptions = strings.Join(slices.DeleteFunc(slices.Clone(command[2:]), isHere), " ")
		_, err := kustomize.ParseBuildFlags(r.BuildOptions)
		return err == nil
	case runs(command, "helm", "template"):
		r.Kind = render.Chart
		return r.readHelm(command[2:])
	case runs(command, vaultProgram, "generate"):
		r.Kind, r.Recurses, r.Placeholders = render.Directory, true, true
		return slices.ContainsFunc(command, isHere)
	}
	return false
}

// readHelm takes the arguments of "helm template".
func (r *Recipe) readHelm(args []string) bool {
	h := &r.Helm
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVarP(&h.Namespace, "namespace", "n", "default", "")
	flags.StringVar(&h.ReleaseName, "name-template", "", "")
	flags.StringVar(&h.KubeVersion, "kube-version", "", "")
	flags.StringSliceVarP(&h.APIVersions, "api-versions", "a", nil, "")
	flags.BoolVar(&h.SkipTests, "skip-tests", false, "")
	flags.BoolVar(&h.SkipSchemaValidation, "skip-schema-validation", false, "")
	flags.Bool("dependency-update", false, "")
	includesCRDs := flags.Bool("include-crds", false, "")
	flags.FuncP("values", "f", "", func(file string) error {
		if text, isInline := strings.CutPrefix(file, inlineMark); isInline {
			h.Values = text
		} else {
			h.ValueFiles = append(h.ValueFiles, strings.Split(file, ",")...)
		}
		return nil
	})
	isUnderstood := true
	for _, flag := range []string{"set", "set-string"} {
		flags.Func(flag, "", func(pair string) error {
			name, value, _ := strings.Cut(pair, "=")
			// A parameter of Argo CD's is one assignment.
			isUnderstood = isUnderstood && !strings.Contains(value, ",")
			h.Parameters = append(h.Parameters, argosource.HelmParameter{Name: name, Value: value, ForceString: flag == "set-string"})
			return nil
		})
	}
	if flags.Parse(args) != nil || flags.NArg() > 2 || !isHere(flags.Arg(flags.NArg()-1)) {
		return false
	}
	if flags.NArg() == 2 {
		h.ReleaseName = flags.Arg(0)
	}
	h.ReleaseName = cmp.Or(h.ReleaseName, helm.DefaultReleaseName)
	h.SkipCRDs = !*includesCRDs
	return isUnderstood
}

// Source returns the source with the block that does the same as its plugin. detected is the kind of its folder.
func (r Recipe) Source(s argosource.Source, detected render.Kind) argosource.Source {
	s.Plugin = nil
	switch cmp.Or(r.Kind, detected) {
	case render.Chart:
		s.Helm = &r.Helm
	case render.Kustomization:
		s.Kustomize = &argosource.KustomizeSource{Version: "the plugin's"}
	default:
		s.Directory = &argosource.DirectorySource{Recurse: r.Recurses}
	}
	return s
}
