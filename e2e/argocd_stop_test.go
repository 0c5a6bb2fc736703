//go:build unix

package e2e

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestPluginStopsHelmWithItsChildren(t *testing.T) {
	for name, test := range map[string]struct{ path, timeout, want string }{
		"on a signal":                     {"apps/chart", "1h", "signal"},
		"at the deadline":                 {"apps/chart", "3s", "took more than 3s"},
		"at the deadline under kustomize": {"apps/overlay", "3s", "took more than 3s"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The pipe opens when Helm's child has started, and ends when that is gone.
			pipe := filepath.Join(t.TempDir(), "alive")
			if err := syscall.Mkfifo(pipe, 0o600); err != nil {
				t.Fatal(err)
			}
			stuck := testenv.Tree{"helm": "#!/bin/sh\necho 'kind: Partial'\n(sleep 60; echo survived) > '" + pipe + "' &\nwait\n"}
			repository := writePluginRepository(t, testenv.Tree{"apps/overlay/kustomization.yaml": "helmCharts: [{name: web}]"})
			generate := pluginCall(t, repository, test.path, `[{"name":"enableHelm","string":"true"}]`, pathWith(t, stuck), "PREADMIT_TIMEOUT="+test.timeout, "TMPDIR="+t.TempDir())

			var stdout, stderr strings.Builder
			cmd := exec.CommandContext(t.Context(), generate.program, generate.args...)
			cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = generate.dir, append(os.Environ(), generate.env...), &stdout, &stderr
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			ended := awaitEnd(cmd, pipe)
			alive, err := os.Open(pipe)
			if err != nil {
				t.Fatal(err)
			}
			defer alive.Close()
			if test.want == "signal" {
				_ = cmd.Process.Signal(syscall.SIGTERM)
			}
			if said, _ := io.ReadAll(alive); len(said) > 0 {
				t.Errorf("Helm's child %s", said)
			}
			if err := <-ended; cmd.ProcessState.ExitCode() != 2 || stdout.Len() > 0 {
				t.Errorf("got %v and %q", err, &stdout)
			}
			expectParts(t, stderr.String(), test.want)
		})
	}
}

// awaitEnd also ends a wait for the pipe, should Helm never have started.
func awaitEnd(cmd *exec.Cmd, pipe string) <-chan error {
	ended := make(chan error)
	go func() {
		err := cmd.Wait()
		if writer, err := os.OpenFile(pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
			_ = writer.Close()
		}
		ended <- err
	}()
	return ended
}
