// Package netns runs a test in a network namespace of its own, which has only loopback.
package netns

import (
	"net"
	"testing"
)

// RequireIsolation ends the test unless loopback is the only interface that is up.
func RequireIsolation(t *testing.T) {
	t.Helper()
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			t.Fatalf("the interface %s is up: this test must run under netns.Run", i.Name)
		}
	}
}
