package render

import (
	"io"
	"log"
	"os"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/preadmit/preadmit/internal/finding"
)

// noteDeprecations takes over the warnings that kustomize would print with no file name.
func (f *kustomizeFiles) noteDeprecations(name string, k types.Kustomization) {
	for _, warning := range *k.CheckDeprecatedFields() {
		warning, _, _ = strings.Cut(strings.TrimPrefix(warning, "# Warning: "), " Run 'kustomize edit fix'")
		f.notes = append(f.notes, finding.Note{Kind: finding.Deprecated, File: name, Message: warning})
	}
}

// silenceKustomize discards what kustomize prints, which goes straight to os.Stderr and the
// standard logger. Whoever holds the real os.Stderr, as the commands do, can still write to it.
func silenceKustomize() (restore func()) {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return func() {}
	}
	stderr, logged := os.Stderr, log.Writer()
	os.Stderr = null
	log.SetOutput(io.Discard)
	return func() {
		os.Stderr = stderr
		log.SetOutput(logged)
		_ = null.Close()
	}
}
