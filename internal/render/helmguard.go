package render

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"github.com/preadmit/preadmit/internal/manifest"
)

// For helmCharts, kustomize starts a program and parses all that it prints, with no hook in between.
// So it is given a symlink to this very program, which under that name runs Helm within the limits.

const (
	// guardName is the symlink's name, which holds the guard's settings.
	guardName = "preadmit-helm-limit-%d-confined-%t"
	// guardSays starts the guard's error, which is redacted already.
	guardSays = "preadmit's Helm guard: "
)

// canGuard is set once the program has shown that it would act as the guard.
var canGuard atomic.Bool

type helmGuard struct {
	limit int64
	// confined says that the chart may make Helm read no local file.
	confined bool
}

// RunHelmGuard does the guard's work if the program was started as the guard; the caller then
// exits with the code. Call it first in main. In a program that does not, kustomize runs plain
// Helm: its output is then not bounded while it runs, and under a Root no chart is pulled.
func RunHelmGuard(args []string) (exitCode int, ran bool) {
	var guard helmGuard
	if _, err := fmt.Sscanf(filepath.Base(args[0]), guardName, &guard.limit, &guard.confined); err != nil {
		canGuard.Store(true)
		return 0, false
	}
	if err := guard.run(args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, guardSays+err.Error())
		return 1, true
	}
	return 0, true
}

func (g helmGuard) run(args []string) error {
	// kustomize runs "template RELEASE CHART ...".
	if g.confined && len(args) > 2 && args[0] == "template" {
		if err := confineSchemas(args[2]); err != nil {
			return err
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	output, err := helmCall{args: args, limit: g.limit}.run(ctx)
	if errors.Is(err, errTooMuchOutput) {
		return manifest.TooLarge("", g.limit)
	}
	if err != nil {
		return err
	}
	if err := checkExpansion(manifest.Source{Data: output}, false); err != nil {
		return err
	}
	_, err = os.Stdout.Write(output)
	return err
}

// guardedHelm returns the program for kustomize to run. That is plain helm on Windows,
// where no symlink can be made, and without RunHelmGuard.
func guardedHelm(guard helmGuard) (program string, remove func()) {
	if !canGuard.Load() {
		return "helm", func() {}
	}
	dir, err := os.MkdirTemp("", "preadmit-helm-")
	if err != nil {
		return "helm", func() {}
	}
	remove = func() { _ = os.RemoveAll(dir) }
	program = filepath.Join(dir, fmt.Sprintf(guardName, guard.limit, guard.confined))
	if self, err := os.Executable(); err != nil || filepath.Ext(self) == ".exe" || os.Symlink(self, program) != nil {
		return "helm", remove
	}
	return program, remove
}
