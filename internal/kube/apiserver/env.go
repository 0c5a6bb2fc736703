package apiserver

import (
	"crypto/sha256"
	"fmt"

	"k8s.io/kubernetes/third_party/forked/golang/expansion"

	"github.com/preadmit/preadmit/internal/manifest"
)

// ResolveEnv works out a container's variables as the kubelet does, with $(NAME) references expanded.
// The results serve only for comparison: what comes from elsewhere, and what is long, is a token.
func ResolveEnv(entries []manifest.Field) map[string]string {
	resolved := map[string]string{}
	for _, entry := range entries {
		value := expansion.Expand(entry.Get("value").Text(), expansion.MappingFuncFor(resolved))
		if source := entry.Get("valueFrom"); source.IsSet() {
			value += "\x00" + manifest.Inline(source.Value)
		}
		// References to references would otherwise grow without bound.
		if len(value) > 4*sha256.Size {
			value = fmt.Sprintf("\x00%x", sha256.Sum256([]byte(value)))
		}
		resolved[entry.Get("name").Text()] = value
	}
	return resolved
}
