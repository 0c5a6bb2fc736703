package wrap

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/config"
)

// wrappedCall is what the arguments of a wrapped program tell.
type wrappedCall struct {
	// renders says that the call prints manifests.
	renders bool
	// dir is the chart or kustomization, if the last argument is one.
	dir      string
	settings config.Config
}

// parseWrapped knows a program by the start of its name, so that helm3 and kustomize_5_8 count.
func parseWrapped(args []string, getenv func(string) string) wrappedCall {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.Usage = func() {}
	var subcommand, namespace, kubeVersion, output string
	var switches []string
	switch program := filepath.Base(args[0]); {
	case strings.HasPrefix(program, "helm"):
		subcommand = "template"
		flags.StringVarP(&namespace, "namespace", "n", getenv("HELM_NAMESPACE"), "")
		flags.StringVar(&kubeVersion, "kube-version", "", "")
		flags.StringVar(&output, "output-dir", "", "")
		// Undeclared, -fmine.yaml would be read as a run of letters, and its "n" as the namespace.
		for _, letter := range []string{"a", "f", "l", "s"} {
			flags.StringP("-"+letter, letter, "", "")
		}
		switches = []string{"debug", "kube-insecure-skip-tls-verify", "include-crds", "skip-crds", "skip-tests", "no-hooks"}
	case strings.HasPrefix(program, "kustomize"):
		subcommand, namespace = "build", getenv("ARGOCD_APP_NAMESPACE")
		flags.StringVar(&kubeVersion, "helm-kube-version", "", "")
		flags.StringVarP(&output, "output", "o", "", "")
		flags.StringP("env", "e", "", "")
		switches = []string{"stack-trace", "enable-helm", "enable-exec", "enable-alpha-plugins", "helm-debug", "network", "as-current-user"}
	default:
		return wrappedCall{}
	}
	// An undeclared switch swallows the word after it.
	for _, name := range switches {
		flags.Bool(name, false, "")
	}
	// A call for help is an error here, and passes through.
	if flags.Parse(args[1:]) != nil || flags.Arg(0) != subcommand || output != "" {
		return wrappedCall{}
	}
	wrapped := wrappedCall{renders: true, dir: "."}
	if flags.NArg() > 1 {
		wrapped.dir = cmp.Or(flags.Arg(flags.NArg()-1), ".")
	}
	// A value that preadmit cannot use stays unknown: it is the program's to refuse.
	_ = wrapped.settings.Set("namespace", namespace)
	_ = wrapped.settings.Set("kubeVersion", kubeVersion)
	return wrapped
}
