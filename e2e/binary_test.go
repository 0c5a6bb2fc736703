// Package e2e drives the built binary as users and other programs do. -short skips it.
package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/testenv"
)

// binary is the path of the program under test. Its folder is first on PATH.
var binary string

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		return
	}
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "preadmit-e2e")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "preadmit")
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, testenv.Root()).CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	if err := os.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH")); err != nil {
		return err
	}
	if err := os.Setenv("XDG_CACHE_HOME", filepath.Join(dir, "cache")); err != nil {
		return err
	}
	// No test may reach the host of the default catalog.
	if err := testenv.RedirectGit(config.DefaultCatalogURL, testenv.NoRepository); err != nil {
		return err
	}
	m.Run()
	return nil
}

// call is one run of a program.
type call struct {
	// program defaults to the built binary.
	program string
	args    []string
	stdin   string
	// dir defaults to the module's root.
	dir string
	// env is added to the test's own environment.
	env []string
}

type outcome struct {
	stdout, stderr string
	code           int
}

func (c call) run(t *testing.T) outcome {
	t.Helper()
	if c.program == "" {
		c.program = binary
	}
	if c.dir == "" {
		c.dir = testenv.Root()
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), c.program, c.args...)
	cmd.Dir, cmd.Env = c.dir, append(os.Environ(), c.env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatalf("%s did not start: %v", c.program, err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// succeed runs the call and ends the test unless it exits 0.
func (c call) succeed(t *testing.T) outcome {
	t.Helper()
	got := c.run(t)
	if got.code != 0 {
		t.Fatalf("%s %v: exit %d\n%s", c.program, c.args, got.code, got.stderr)
	}
	return got
}
