//go:build tools

// Command kyamlcopy reads and writes manifests through kyaml and changes nothing.
// It is the least that a function built on kyaml's own reader and writer can cost.
package main

import (
	"log"
	"os"

	"sigs.k8s.io/kustomize/kyaml/kio"
)

func main() {
	stream := &kio.ByteReadWriter{Reader: os.Stdin, Writer: os.Stdout}
	if err := (kio.Pipeline{Inputs: []kio.Reader{stream}, Outputs: []kio.Writer{stream}}).Execute(); err != nil {
		log.Fatal(err)
	}
}
