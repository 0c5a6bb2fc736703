package kustomize

import (
	"errors"
	"io"
	"log"
	"os"
	"sync"
	"time"

	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/preadmit/preadmit/internal/lib/program"
)

// The library keeps its OpenAPI schema in a variable, which it fills when that is first needed. Builds can share the schema
// once it is filled. Filling it takes longer than most builds, so a build that meets no other leaves that to the library.
var (
	turns          sync.RWMutex
	isSchemaFilled bool
)

// errHasOwnSchema ends a build whose kustomization has the field openapi. It starts again, with the variable to itself.
var errHasOwnSchema = errors.New("the kustomization has its own schema")

func takeTurn(mayHaveOwnSchema bool) (end func()) {
	if mayHaveOwnSchema {
		turns.Lock()
		openapi.ResetOpenAPI()
		isSchemaFilled = false
		return func() {
			openapi.ResetOpenAPI()
			turns.Unlock()
		}
	}
	for {
		isAlone := turns.TryLock()
		if isAlone && !isSchemaFilled {
			return turns.Unlock
		}
		if isAlone {
			turns.Unlock()
		}
		turns.RLock()
		if isSchemaFilled {
			return turns.RUnlock
		}
		turns.RUnlock()
		turns.Lock()
		openapi.Schema()
		isSchemaFilled = true
		turns.Unlock()
	}
}

// silence counts the builds that are running, and has what they have replaced.
var silence struct {
	sync.Mutex
	builds int
	stderr *os.File
	logged io.Writer
}

// discardStderr silences the library, which prints to os.Stderr and the standard logger.
// Code that was given the real os.Stderr, as the commands are, can still write to it.
func discardStderr() (restore func()) {
	silence.Lock()
	defer silence.Unlock()
	if silence.builds == 0 {
		silence.stderr, silence.logged = os.Stderr, log.Writer()
		// Every write to a nil file fails.
		os.Stderr = nil
		log.SetOutput(io.Discard)
	}
	silence.builds++
	return func() {
		silence.Lock()
		defer silence.Unlock()
		silence.builds--
		if silence.builds == 0 {
			os.Stderr = silence.stderr
			log.SetOutput(silence.logged)
		}
	}
}

// StopAbandonedBuild ends the helm and git that a cancelled build leaves running. It may end every other
// member of the process group, so it is only for Argo CD's plugin: see [program.StopOwnGroup].
func StopAbandonedBuild() {
	program.StopOwnGroup()
	// Give the build time to fail and remove its temporary folders, which would pile up in a sidecar.
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if turns.TryLock() {
			turns.Unlock()
			return
		}
	}
}
