//go:build unix

package fetch

import (
	"os/exec"
	"syscall"
)

// detach leaves a program no terminal for ssh to prompt on, and makes cancelling end its helpers too.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
