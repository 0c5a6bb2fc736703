//go:build unix

package program

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// StopOwnGroup ends the programs that a library has started and gives no handle to. If this process leads its
// process group, as Argo CD's plugins do, it ends every other member. Do not call it where that could be a shell pipeline.
func StopOwnGroup() {
	if group, err := syscall.Getpgid(0); err == nil && group == os.Getpid() {
		signal.Ignore(syscall.SIGTERM)
		_ = syscall.Kill(-group, syscall.SIGTERM)
	}
}
