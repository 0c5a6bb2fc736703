// Command preadmit rewrites Kubernetes manifests into what the cluster will store.
package main

import (
	"os"

	"github.com/preadmit/preadmit/internal/cli"
	"github.com/preadmit/preadmit/internal/input/render"
	_ "github.com/preadmit/preadmit/internal/lib/memory" // Paces the garbage collector.
)

func main() {
	if code, ran := render.RunWorker(os.Args); ran {
		os.Exit(code)
	}
	os.Exit(cli.Run(os.Args[1:], os.Environ(), cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
