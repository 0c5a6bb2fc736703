package netns

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/preadmit/preadmit/internal/testenv"
)

const insideVariable = "CONFORMANCE_INSIDE_NETNS"

// Run starts the test binary again in a new namespace, with env added, and calls body there.
// t must be a top-level test that has done nothing that it cannot do twice.
func Run(t *testing.T, env []string, body func(*testing.T)) {
	t.Helper()
	if os.Getenv(insideVariable) == t.Name() {
		RequireIsolation(t)
		if err := raiseLoopback(); err != nil {
			t.Fatal(err)
		}
		body(t)
		return
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, argumentsFor(t)...)
	cmd.Env = append(append(os.Environ(), env...), insideVariable+"="+t.Name())
	cmd.Stdout, cmd.SysProcAttr = t.Output(), newNamespace()
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		testenv.Missing(t, "a network namespace of its own, which the system refused: "+err.Error())
	}
	if err := cmd.Wait(); err != nil {
		t.Fatalf("in its network namespace, the test ended with %v", err)
	}
}

// argumentsFor selects this test alone, and the subtests that the user asked for.
func argumentsFor(t *testing.T) []string {
	pattern := "^" + regexp.QuoteMeta(t.Name()) + "$"
	if _, subtests, found := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); found {
		pattern += "/" + subtests
	}
	return []string{"-test.run=" + pattern, "-test.skip=" + flag.Lookup("test.skip").Value.String(), fmt.Sprint("-test.v=", testing.Verbose())}
}

func newNamespace() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Getuid() != 0 {
		// Only the root of a user namespace may make a network namespace and configure it.
		attributes.Cloneflags |= syscall.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	return attributes
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
