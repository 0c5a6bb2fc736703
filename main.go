// Command preadmit rewrites Kubernetes manifests into what the cluster will store.
package main

import (
	"os"

	"github.com/preadmit/preadmit/internal/cli"
	_ "github.com/preadmit/preadmit/internal/memory" // Paces the garbage collector.
	"github.com/preadmit/preadmit/internal/render"
)

func main() {
	if code, ran := render.RunGuard(os.Args); ran {
		os.Exit(code)
	}
	os.Exit(cli.Run(os.Args[1:], os.Environ(), cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
