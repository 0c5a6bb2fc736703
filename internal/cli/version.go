package cli

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/pflag"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
)

// release is set by the release build.
var release string

var versionCommand = &command{
	name:     "version",
	summary:  "Print the version, and the Kubernetes versions that it supports.",
	details:  "--kube-version picks one of those. Without it, preadmit does only what is right for all of them.",
	examples: "  preadmit version",
	define: func(*pflag.FlagSet) func(context.Context, invocation) error {
		return func(_ context.Context, call invocation) error {
			if len(call.args) > 0 {
				return fmt.Errorf("version takes no argument, but got %q", call.args[0])
			}
			_, err := fmt.Fprintf(call.Out, "preadmit %s\nKubernetes %s to %s\n%s %s/%s\n",
				programVersion(), apiserver.OldestVersion, apiserver.NewestVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		}
	},
}

// programVersion falls back on what Go stamps into a build: the tag, or the commit.
func programVersion() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// buildIdentity tells apart the builds that have no version of their own. A release is the same each time that CI downloads it.
func buildIdentity() string {
	if info, ok := debug.ReadBuildInfo(); release != "" || (ok && info.Main.Sum != "") {
		return programVersion()
	}
	program, _ := os.Executable()
	if info, err := os.Stat(program); err == nil {
		return fmt.Sprint(programVersion(), info.Size(), info.ModTime().UnixNano())
	}
	return programVersion()
}
