// Package conformance compares the built binary with a real API server and a real Argo CD.
// docs/conformance.md explains each comparison and the variables that steer it. -short skips them all.
package conformance

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/testenv"
)

const binaryVariable = "CONFORMANCE_BINARY"

var buildDir string

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		return
	}
	// No test may reach the host of the default catalog.
	if err := testenv.RedirectGit(config.DefaultCatalogURL, testenv.NoRepository); err != nil {
		panic(err)
	}
	m.Run()
	if buildDir != "" {
		_ = os.RemoveAll(buildDir)
	}
}

var build = sync.OnceValues(func() (path string, err error) {
	if buildDir, err = os.MkdirTemp("", "preadmit-conformance"); err != nil {
		return "", err
	}
	path = filepath.Join(buildDir, "preadmit")
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, testenv.Root()).CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	// go test reuses a result until a folder that the test has read changes, and it cannot see what go build read.
	return path, filepath.WalkDir(testenv.Root(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
})

// binary returns the path of the program under test.
func binary(t *testing.T) string {
	t.Helper()
	if path := os.Getenv(binaryVariable); path != "" {
		return fromRoot(path)
	}
	path, err := build()
	check(t, err)
	return path
}

// fromRoot undoes go test's change into the package's folder.
func fromRoot(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return testenv.Root(path)
}

// call is one run of a program.
type call struct {
	// program defaults to the one under test.
	program string
	args    []string
	stdin   string
	// env is added to the test's own environment.
	env []string
	// dir defaults to the test's own.
	dir string
}

type outcome struct {
	stdout, stderr string
	code           int
}

func (c call) run(t *testing.T) outcome {
	t.Helper()
	if c.program == "" {
		c.program = binary(t)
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

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func textOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func expectParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
