package kustomize

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/input/render/worker"
	"github.com/preadmit/preadmit/internal/manifest"
)

// For helmCharts, kustomize starts a program and parses all that it prints, with no hook in between. So it is given a
// symlink to this program, which under that name acts as Helm: it renders with the linked one, or runs another within the limits.
const (
	proxyName = "preadmit-helm-proxy"
	// These files lie beside the symlink, since kustomize chooses the arguments and reads the output.
	settingsFile = "settings.json"
	calledFile   = "called"
	// ranProgram stands among the called stand-ins for a render whose draws are not known.
	ranProgram = "(program)"
	// proxyPrefix starts the proxy's error, which is redacted already.
	proxyPrefix = "preadmit's Helm proxy: "
)

// proxy is the content of the settingsFile.
type proxy struct {
	MaxSize int64
	// IsConfined says that the chart may make Helm read no local file, and IsOffline that it may make it download none.
	IsConfined, IsOffline bool
	Helm                  renderer.Helm
	Fixed                 []string
}

// helmProgram returns the program for kustomize to run. That is a real one where no symlink to a worker can be made.
func (b *build) helmProgram() string {
	settings, _ := json.Marshal(proxy{b.MaxSize, b.Root != "", b.Downloads != nil, b.Helm, b.fixed})
	dir, err := b.newScratch()
	link := filepath.Join(dir, proxyName)
	if err != nil || os.WriteFile(filepath.Join(dir, settingsFile), settings, 0o600) != nil || !worker.Link(link) {
		return cmp.Or(b.Helm.Program, "helm")
	}
	b.proxyDir = dir
	return link
}

// calledByCharts returns the stand-ins that the proxy has used in this build.
func (b *build) calledByCharts() (called []string) {
	if b.options.EnableHelm && b.proxyDir == "" {
		return []string{ranProgram}
	}
	if b.proxyDir == "" {
		return nil
	}
	text, _ := os.ReadFile(filepath.Join(b.proxyDir, calledFile)) // It is not there if no chart was rendered.
	for function := range strings.FieldsSeq(string(text)) {
		if !slices.Contains(called, function) {
			called = append(called, function)
		}
	}
	return called
}

// IsHelmProxy reports whether a process that was started by this path is to call [ServeAsHelm].
func IsHelmProxy(path string) bool { return filepath.Base(path) == proxyName }

// ServeAsHelm answers one call of kustomize. It takes the program's path and its arguments.
func ServeAsHelm(args []string) (exitCode int) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	defer worker.StopAll()
	if err := serve(ctx, filepath.Dir(args[0]), args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, proxyPrefix+manifest.FailureOf(err).Message)
		return 1
	}
	return 0
}

func serve(ctx context.Context, dir string, args []string) error {
	var p proxy
	settings, err := os.ReadFile(filepath.Join(dir, settingsFile))
	if err = cmp.Or(err, json.Unmarshal(settings, &p)); err != nil {
		return err
	}
	output, err := p.answer(ctx, args)
	if err != nil {
		return err
	}
	if err := renderer.CheckExpansion(manifest.Source{Data: output.Manifests}, false); err != nil {
		return err
	}
	earlier, _ := os.ReadFile(filepath.Join(dir, calledFile)) // kustomize renders one chart at a time.
	if err := os.WriteFile(filepath.Join(dir, calledFile), fmt.Appendln(earlier, strings.Join(output.Called, " ")), 0o600); err != nil {
		return err
	}
	_, err = os.Stdout.Write(output.Manifests)
	return err
}

// answer takes "version --short", "pull ..." or "template RELEASE CHART ...".
func (p proxy) answer(ctx context.Context, args []string) (output helm.Output, err error) {
	isTemplate := len(args) > 2 && args[0] == "template"
	if isTemplate && (p.IsConfined || p.IsOffline) {
		remote, err := helm.CheckSchemas(ctx, args[2], p.IsConfined)
		if err != nil {
			return output, err
		}
		if remote != "" && p.IsOffline {
			args = append(args, helm.SkipSchemasFlag)
		}
	}
	switch {
	case p.Helm.Program == "" && isTemplate:
		return helm.Template(ctx, args[1:], renderer.Env{MaxSize: p.MaxSize, Helm: p.Helm}, p.Fixed)
	case p.Helm.Program == "" && slices.Contains(args, "--short"):
		// kustomize only asks whether it is 3 or 4.
		return helm.Output{Manifests: []byte("v4.0\n")}, nil
	case p.IsOffline && slices.Contains(args, "--untar"):
		return output, errors.New("the chart is not in chartHome, and Helm may download nothing here")
	case isTemplate:
		output.Called = []string{ranProgram}
	}
	output.Manifests, err = helm.Run(ctx, p.Helm.Program, p.MaxSize, args...)
	return output, err
}
