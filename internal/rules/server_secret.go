package rules

import (
	"encoding/base64"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

var secretData = &Rule{
	ID:      "server/secret-data",
	Summary: "Move a Secret's stringData into data.",
	Reason: "The server stores only data, so a key that is later taken out of stringData stays in the cluster. Argo CD needs no such help to be in sync. " +
		"The risk: going back to stringData under client-side apply deletes the keys that other writers added, once. " +
		"A Secret with a placeholder or a setter comment is left alone, since base64 would hide that from the tool that fills it in.",
	Upstream: kubernetesUpstream,
	WayOut:   "Nothing is needed while the rule stays on.",
	OptIn:    true,
	kinds:    []schema.GroupKind{kindSecret},
	apply:    moveStringData,
}

func moveStringData(c *Context) {
	plain, data := c.Get("stringData"), c.Get("data")
	entries := plain.Entries()
	mustStay := func(entry manifest.Field) bool {
		text, isText := entry.Value.(string)
		return !isText || manifest.MayBePlaceholder(text)
	}
	if plain.Map() == nil || slices.ContainsFunc(entries, mustStay) || (data.IsSet() && data.Map() == nil) || c.Object.HasSetterComment() {
		return
	}
	moved := Info("moved stringData into data, as the API server does")
	if data.Len() > 0 || len(entries) == 0 {
		c.Remove(plain, moved)
	} else {
		// Renaming keeps the entries, and their comments, where they are.
		c.record(plain.Path, moved, manifest.Removed, plain.Value, nil)
		c.Object.Rename(plain.Path, "data")
	}
	for _, entry := range entries {
		c.Set(data.Get(entry.Key()), base64.StdEncoding.EncodeToString([]byte(entry.Text())), Info("encoded the value from stringData as base64"))
	}
}
