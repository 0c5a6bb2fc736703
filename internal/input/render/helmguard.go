package render

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/preadmit/preadmit/internal/manifest"
)

// For helmCharts, kustomize starts a program and parses all that it prints, with no hook in between.
// So it is given a symlink to this very program, which under that name runs Helm within the limits.

const (
	// guardName is the symlink's name, which holds the guard's settings.
	guardName = "preadmit-helm-limit-%d-confined-%t-offline-%t"
	// guardSays starts the guard's error, which is redacted already.
	guardSays = "preadmit's Helm guard: "
)

type helmGuard struct {
	limit int64
	// confined says that the chart may make Helm read no local file, and offline that it may make it download none.
	confined, offline bool
}

func helmGuardNamed(program string) (guard helmGuard, ok bool) {
	_, err := fmt.Sscanf(filepath.Base(program), guardName, &guard.limit, &guard.confined, &guard.offline)
	return guard, err == nil
}

func (g helmGuard) main(args []string) (exitCode int) {
	if err := g.run(args); err != nil {
		fmt.Fprintln(os.Stderr, guardSays+err.Error())
		return 1
	}
	return 0
}

func (g helmGuard) run(args []string) error {
	// kustomize runs "template RELEASE CHART ...".
	if (g.confined || g.offline) && len(args) > 2 && args[0] == "template" {
		remote, err := checkSchemas(args[2], g.confined)
		if err != nil {
			return err
		}
		if remote != "" && g.offline {
			args = append(args, skipSchemas)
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
// where no symlink can be made, and without RunGuard.
func guardedHelm(guard helmGuard) (program string, remove func()) {
	if !canGuard.Load() {
		return "helm", func() {}
	}
	dir, err := os.MkdirTemp("", "preadmit-helm-")
	if err != nil {
		return "helm", func() {}
	}
	remove = func() { _ = os.RemoveAll(dir) }
	program = filepath.Join(dir, fmt.Sprintf(guardName, guard.limit, guard.confined, guard.offline))
	if self, err := os.Executable(); err != nil || filepath.Ext(self) == ".exe" || os.Symlink(self, program) != nil {
		return "helm", remove
	}
	return program, remove
}
