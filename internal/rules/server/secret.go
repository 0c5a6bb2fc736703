package server

import (
	"encoding/base64"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
)

var secretData = &rule.Rule{
	ID:      "server/secret-data",
	Summary: "Move a Secret's stringData into data.",
	Reason: "The server stores only data, so a key that is later taken out of stringData stays in the cluster. Argo CD needs no such help " +
		"to be in sync. The risk: going back to stringData under client-side apply deletes the keys that other writers added, once. A Secret " +
		"with a placeholder or a setter comment is left alone, since base64 would hide that from the tool that fills it in.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "pkg/apis/core/v1/conversion.go",
	WayOut:   "Nothing is needed while the rule stays on.",
	OptIn:    true,
	Phase:    rule.Store,
	Kinds:    []schema.GroupKind{inventory.Secret},
	Run:      moveStringData,
}

func moveStringData(pass *rule.Pass) {
	plain, data := pass.Get("stringData"), pass.Get("data")
	entries := plain.Entries()
	mustStay := func(entry manifest.Field) bool {
		text, isText := entry.Value.(string)
		return !isText || manifest.MayBePlaceholder(text) || manifest.MayBePlaceholder(entry.Key())
	}
	isMalformed := plain.Map() == nil || (data.IsSet() && data.Map() == nil)
	if isMalformed || slices.ContainsFunc(entries, mustStay) || pass.AwaitsPlaceholders(data.Path) || pass.Object.HasSetterComment() {
		return
	}
	moved := rule.Edit{Finding: rule.Info("moved stringData into data, as the API server does")}
	var isMoved bool
	if data.Len() > 0 || len(entries) == 0 {
		isMoved = pass.Remove(plain, moved)
	} else {
		// Renaming keeps the entries, and their comments, where they are.
		isMoved = pass.Rename(plain, "data", moved)
	}
	if !isMoved {
		return
	}
	encoded := rule.Edit{Finding: rule.Info("encoded the value from stringData as base64")}
	for _, entry := range entries {
		pass.Set(data.Get(entry.Key()), base64.StdEncoding.EncodeToString([]byte(entry.Text())), encoded)
	}
}
