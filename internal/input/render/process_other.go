//go:build !unix

package render

import "os/exec"

// cancelWithChildren keeps the default, which ends the process alone: there are no process groups here.
func cancelWithChildren(*exec.Cmd) {}

// StopProcessGroup does nothing where there are no process groups.
func StopProcessGroup() {}
