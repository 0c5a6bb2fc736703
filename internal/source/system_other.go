//go:build !unix

package source

import (
	"context"
	"os/exec"
)

// lock does nothing here: two processes may both download an entry, and the first rename wins.
func lock(context.Context, string) (unlock func(), err error) { return func() {}, nil }

func detach(*exec.Cmd) {}
