//go:build !unix

package fetch

import "os/exec"

func detach(*exec.Cmd) {}
