package render

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/preadmit/preadmit/internal/manifest"
)

// For helmCharts, kustomize starts a program and parses all that it prints, with no hook in between.
// So it is given a symlink to this very program, which under that name runs Helm within the limits.

// guardPrefix starts the symlink's name. The size limit ends it.
const guardPrefix = "preadmit-helm-limit-"

// This is not left to main, so that it holds for every program that links the package, tests too.
func init() {
	size, isGuard := strings.CutPrefix(filepath.Base(os.Args[0]), guardPrefix)
	if limit, err := strconv.ParseInt(size, 10, 64); isGuard && err == nil {
		if err := guardHelm(os.Args[1:], limit); err != nil {
			fmt.Fprintln(os.Stderr, "Error:", err)
			os.Exit(1)
		}
		os.Exit(0)
	}
}

func guardHelm(args []string, limit int64) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	output, err := helmCall{args: args, limit: limit}.run(ctx)
	if errors.Is(err, errTooMuchOutput) {
		return manifest.TooLarge("", limit)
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

// guardedHelm returns the program for kustomize to run. That is plain helm on Windows, and
// where no symlink can be made.
func guardedHelm(limit int64) (program string, remove func()) {
	dir, err := os.MkdirTemp("", "preadmit-helm-")
	if err != nil {
		return "helm", func() {}
	}
	remove = func() { _ = os.RemoveAll(dir) }
	program = filepath.Join(dir, guardPrefix+strconv.FormatInt(limit, 10))
	if self, err := os.Executable(); err != nil || filepath.Ext(self) == ".exe" || os.Symlink(self, program) != nil {
		return "helm", remove
	}
	return program, remove
}
