package process

import (
	"os/exec"
	"syscall"
)

// endWithParent covers a test that times out, which runs no clean-ups.
func endWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
