//go:build !unix

package source

import "os/exec"

func detach(*exec.Cmd) {}
