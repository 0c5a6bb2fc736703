package state

import (
	"os"
	"regexp"
	"slices"
	"strings"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/schema"
)

// holdsNoObject finds what a failed command leaves in a file: nothing, or a few lines of text. An empty List states a kind.
func holdsNoObject(path string) bool {
	const longest = 16 << 10
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > longest {
		return false
	}
	text, err := os.ReadFile(path) //nolint:gosec // The user names it.
	// Without its zeros, UTF-16 reads as ASCII.
	statesKind, _ := regexp.MatchString(`\bkind["']?\s*:`, strings.ReplaceAll(string(text), "\x00", ""))
	return err == nil && !statesKind
}

// Unsaved returns those of the kinds that the cluster may have, and that its snapshot did not save. It is nil with no snapshot.
func (h *Held) Unsaved(kinds []kschema.GroupKind) []kschema.GroupKind {
	if h.KubeVersion() == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(kinds), func(kind kschema.GroupKind) bool {
		isServed := slices.ContainsFunc(h.APIs(), func(api schema.API) bool { return api.Kind.GroupKind() == kind })
		return h.IsWhole(kind) || (len(h.APIs()) > 0 && !isServed)
	})
}
