package conformance

import (
	"slices"
	"strings"
	"testing"
)

func TestOwnCasesMeetEveryRuleThatEdits(t *testing.T) {
	tool := tool{"--kube-version", "1.34", "--namespace", "default", "--schemas", ownCRDs[0]}
	var edits records
	for _, file := range readSamples(t, ownManifests) {
		// An opt-in rule can make an edit before a default one comes to it.
		edits = slices.Concat(edits, tool.edits(t, file.text), tool.with("--enable", "*/*", "--annotate").edits(t, file.text))
	}
	editingRules := 0
	for line := range strings.Lines(call{args: []string{"rules"}}.succeed(t).stdout) {
		id, _, _ := strings.Cut(line, " ")
		if explanation := (call{args: []string{"rules", id}}).succeed(t).stdout; !strings.Contains(explanation, "\n+++ ") {
			continue
		}
		editingRules++
		if !slices.ContainsFunc(edits, func(r record) bool { return r.Rule == id }) {
			t.Errorf("%s edits its example, but no object in testdata/manifests", id)
		}
	}
	if editingRules == 0 {
		t.Error("no rule's explanation shows a diff")
	}
}
