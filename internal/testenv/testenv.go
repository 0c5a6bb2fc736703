// Package testenv finds what tests need from outside the module.
// A missing program skips the test, or fails it when CI is "true".
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Root returns a path below the module's root.
func Root(elements ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", ".."}, elements...)...)
}

// Shared returns a path below ../shared, which holds real CRDs and manifests.
// A clone does not come with that folder, so without it the test skips even in CI.
func Shared(t testing.TB, elements ...string) string {
	t.Helper()
	Slow(t)
	if _, err := os.Stat(Root("..", "shared")); err != nil {
		t.Skipf("this test needs the folder of real CRDs and manifests: %v", err)
	}
	return Root(append([]string{"..", "shared"}, elements...)...)
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" on PATH")
	}
	return path
}

// Missing ends a test that cannot run without what.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}

// Slow skips a test under -short.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("this test is too slow for -short")
	}
}

// Glob returns the paths that match a pattern, and fails the test if there are none.
func Glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}
