package program

import (
	"errors"
	"fmt"
	"net"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestNoNetworkHoldsForThatProgramAlone(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	connect := fmt.Sprintf("exec 3<>/dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port)
	for _, isOffline := range []bool{false, true, false} {
		_, err := Command{Name: testenv.Program(t, "bash"), Args: []string{"-c", connect}, NoNetwork: isOffline}.Output(t.Context())
		if _, hasRun := errors.AsType[*ExitError](err); hasRun != isOffline || (err != nil && !hasRun) {
			t.Errorf("with NoNetwork %t: %v", isOffline, err)
		}
	}
}
