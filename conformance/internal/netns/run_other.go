//go:build !linux

package netns

import (
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

// Run skips the test, since only Linux has network namespaces.
func Run(t *testing.T, _ []string, _ func(*testing.T)) {
	t.Helper()
	testenv.Missing(t, "a Linux network namespace")
}
