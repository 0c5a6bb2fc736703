//go:build unix

package render

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

func cancelWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// StopProcessGroup ends the helm and git that an abandoned kustomize build leaves running, to which
// the library gives no handle. It acts only in the leader of a process group, as Argo CD's plugins
// are, and ends every other member: it is not for commands that may be part of a shell pipeline.
func StopProcessGroup() {
	if group, err := syscall.Getpgid(0); err == nil && group == os.Getpid() {
		signal.Ignore(syscall.SIGTERM)
		_ = syscall.Kill(-group, syscall.SIGTERM)
	}
	// The build now fails and removes its temporary folders, which would pile up in a sidecar.
	select {
	case kustomizeTurn <- struct{}{}:
		<-kustomizeTurn
	case <-time.After(time.Second):
	}
}
