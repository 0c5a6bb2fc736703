package helm

import (
	"context"
	"errors"
	"io"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/input/render/renderer"
)

// pass is what only kustomize asks of Helm.
type pass struct {
	skipHooks bool
	// fixed names the stand-ins that are fixed.
	fixed []string
}

// Template renders once with the linked Helm, given the arguments that kustomize passes to "helm template".
// It adds no dependencies, and leaves it to the caller to trace the stand-ins.
func Template(ctx context.Context, args []string, env renderer.Env, fixed []string) (Output, error) {
	c := Chart{Env: env, pass: &pass{fixed: fixed}}
	o := &c.Options
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&o.Namespace, "namespace", "", "")
	valueFiles := flags.StringSliceP("values", "f", nil, "")
	flags.StringSliceVar(&o.APIVersions, "api-versions", nil, "")
	flags.StringVar(&o.KubeVersion, "kube-version", "", "")
	flags.BoolVar(&o.SkipTests, "skip-tests", false, "")
	flags.BoolVar(&o.SkipSchemaValidation, strings.TrimPrefix(SkipSchemasFlag, "--"), false, "")
	flags.BoolVar(&c.pass.skipHooks, "no-hooks", false, "")
	includesCRDs := flags.Bool("include-crds", false, "")
	nameTemplate := flags.String("name-template", "", "")
	// "helm template" generates no name, and the other two change nothing that it prints.
	for _, name := range []string{"generate-name", "debug", "devel"} {
		flags.Bool(name, false, "")
	}
	err := flags.Parse(args)
	switch {
	case err != nil:
	case flags.NArg() == 1:
		o.ReleaseName, err = expandName(*nameTemplate)
	case *nameTemplate != "":
		err = errors.New("a chart cannot have both releaseName and nameTemplate")
	default:
		o.ReleaseName = flags.Arg(0)
	}
	if err != nil {
		return Output{}, err
	}
	c.Dir = flags.Arg(flags.NArg() - 1)
	o.SkipCRDs = !*includesCRDs
	for _, file := range *valueFiles {
		o.SourceValueFiles = append(o.SourceValueFiles, Location{Name: file, Path: file, Dirs: []string{"."}, isLiteral: true})
	}
	return c.Render(ctx)
}

func expandName(text string) (string, error) {
	var name strings.Builder
	parsed, err := template.New("nameTemplate").Funcs(sprig.TxtFuncMap()).Parse(text)
	if err == nil {
		err = parsed.Execute(&name, nil)
	}
	return name.String(), err
}
