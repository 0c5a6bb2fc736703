//go:build !unix

package program

import "os/exec"

func detach(*exec.Cmd) {}

// StopOwnGroup does nothing where there are no process groups.
func StopOwnGroup() {}
