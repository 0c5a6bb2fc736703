// Package process runs servers for as long as a test lasts.
package process

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// patience is far more than a loaded machine needs. It only keeps a broken test from hanging.
const patience = 90 * time.Second

const shownLogBytes = 2000

// Start runs cmd until the test ends. If it has stopped by itself by then, the end of its log is shown.
func Start(t *testing.T, name string, cmd *exec.Cmd) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), name+".log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	endWithParent(cmd)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	t.Cleanup(func() {
		select {
		case err := <-ended:
			text, _ := os.ReadFile(log.Name())
			t.Errorf("%s stopped early (%v):\n%s", name, err, text[max(0, len(text)-shownLogBytes):])
		default:
			_ = cmd.Process.Kill()
			<-ended
		}
	})
}

// Await calls try until it succeeds, and ends the test with the last error if it never does.
func Await(t *testing.T, what string, try func() error) {
	t.Helper()
	var last error
	err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		last = try()
		return last == nil, nil
	})
	if err != nil {
		t.Fatalf("waiting for %s: %v", what, last)
	}
}
