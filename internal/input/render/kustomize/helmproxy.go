package kustomize

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/preadmit/preadmit/internal/input/render/helm"
	"github.com/preadmit/preadmit/internal/input/render/renderer"
	"github.com/preadmit/preadmit/internal/input/render/worker"
	"github.com/preadmit/preadmit/internal/manifest"
)

const (
	// proxyName is the name of the symlink. It carries the proxy's settings, since kustomize chooses the arguments.
	proxyName = "preadmit-helm-limit-%d-confined-%t-offline-%t"
	// proxyPrefix starts the proxy's error, which is redacted already.
	proxyPrefix = "preadmit's Helm proxy: "
)

// HelmProxy runs Helm for kustomize, within the limits. For helmCharts, kustomize starts a program and parses all that it
// prints, with no hook in between. So it is given a symlink to this program, which under that name acts as the proxy.
type HelmProxy struct {
	maxSize int64
	// isConfined says that the chart may make Helm read no local file, and isOffline that it may make it download none.
	isConfined, isOffline bool
}

// helmProgram returns the program for kustomize to run. That is plain helm where no symlink to a worker can be made.
func (b *build) helmProgram() string {
	dir, err := b.newScratch()
	link := filepath.Join(dir, fmt.Sprintf(proxyName, b.MaxSize, b.Root != "", b.Downloads != nil))
	b.hasHelmProxy = err == nil && worker.Link(link)
	if !b.hasHelmProxy {
		return "helm"
	}
	return link
}

// HelmProxyNamed returns the proxy that a process of this name is to be.
func HelmProxyNamed(name string) (proxy HelmProxy, ok bool) {
	_, err := fmt.Sscanf(filepath.Base(name), proxyName, &proxy.maxSize, &proxy.isConfined, &proxy.isOffline)
	return proxy, err == nil
}

// Serve runs Helm with kustomize's arguments.
func (p HelmProxy) Serve(args []string) (exitCode int) {
	if err := p.run(args); err != nil {
		fmt.Fprintln(os.Stderr, proxyPrefix+err.Error())
		return 1
	}
	return 0
}

func (p HelmProxy) run(args []string) error {
	// kustomize runs "template RELEASE CHART ...".
	if (p.isConfined || p.isOffline) && len(args) > 2 && args[0] == "template" {
		remote, err := helm.CheckSchemas(args[2], p.isConfined)
		if err != nil {
			return err
		}
		if remote != "" && p.isOffline {
			args = append(args, helm.SkipSchemasFlag)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	output, err := helm.Run(ctx, p.maxSize, args...)
	if err != nil {
		return err
	}
	if err := renderer.CheckExpansion(manifest.Source{Data: output}, false); err != nil {
		return err
	}
	_, err = os.Stdout.Write(output)
	return err
}
