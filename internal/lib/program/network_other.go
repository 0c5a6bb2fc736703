//go:build !linux

package program

import "os/exec"

// startOffline only starts the program, since only Linux can take the network from it.
func startOffline(cmd *exec.Cmd) error { return cmd.Start() }
