package repair

import (
	"maps"
	"slices"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

var duplicateKeys = &rule.Rule{
	ID:      "repair/duplicate-keys",
	Summary: "Keep only the last of two equal keys in a map.",
	Reason: "kubectl and Argo CD silently take the last, while kustomize and strict validation refuse the document. " +
		"It is an error where two objects have run together, since one would be lost.",
	Upstream: rule.KubernetesUpstream,
	Link:     rule.KubernetesSource + "staging/src/k8s.io/apimachinery/pkg/runtime/serializer/json/json.go",
	WayOut:   "State the key once.",
	Phase:    rule.Repair,
	Run: func(pass *rule.Pass) {
		paths := pass.Object.DuplicateKeys()
		repeats := func(key string) bool {
			return slices.ContainsFunc(paths, func(p manifest.Path) bool { return len(p) == 1 && p.Under(key) })
		}
		if repeats("kind") && repeats("metadata") {
			lost := rule.Error("kind and metadata are stated twice: without a --- line between two objects, the first is lost")
			pass.Report(pass.Get("kind"), lost.WayOut("Put a --- line between the objects."))
			return
		}
		for _, path := range paths {
			pass.DropDuplicateKey(pass.Object.At(path), rule.Edit{
				Finding: rule.Warning("removed all but the last entry of a key that is stated more than once, as kubectl does"),
				Flaw:    rule.Flaw{Cause: "the key is stated more than once, and only the last entry counts"},
			})
		}
	},
}

var duplicateEnv = &rule.Rule{
	ID:      "repair/duplicate-env",
	Summary: "Keep only the last of two env entries with one name, for a server-side apply.",
	Reason: "The kubelet takes the last, but a server-side apply refuses the object. Under client-side apply both stay: its patch names " +
		"entries by the name that they share, so the first sync without the earlier one would take the variable out of the live object. " +
		"Nothing is removed where a $(NAME) reference reads the earlier entry, since that would change a value.",
	Upstream:    rule.KubernetesUpstream,
	Link:        "https://github.com/kubernetes/kubernetes/issues/58477",
	WayOut:      "State the variable once. If the live object has both entries, sync that change server-side or with Replace=true.",
	Phase:       rule.Repair,
	ReadsSchema: true,
	Run: func(pass *rule.Pass) {
		for _, site := range pass.FindInSchema(isKeyedEnv) {
			keepLastEnv(pass, site.Items())
		}
	},
}

func isKeyedEnv(s *schema.Site) bool {
	return s.Is(schema.List) && len(s.Shape.Keys) == 1 && s.Shape.Keys[0].Name == "name" && s.Key() == "env" && s.Len() > 1
}

func keepLastEnv(pass *rule.Pass, entries []manifest.Field) {
	last := make(map[string]int, len(entries))
	for i, entry := range entries {
		last[entry.Get("name").Text()] = i
	}
	if len(last) == len(entries) {
		return
	}
	var kept, overridden []manifest.Field
	for i, entry := range entries {
		if name := entry.Get("name").Text(); name == "" || last[name] == i {
			kept = append(kept, entry)
		} else {
			overridden = append(overridden, entry)
		}
	}
	before, after := apiserver.ResolveEnv(entries), apiserver.ResolveEnv(kept)
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if before[name] == after[name] {
			continue
		}
		if strategy := pass.Apply().Strategy; strategy == deploy.ServerSide || strategy == deploy.UnknownStrategy {
			const message = "the value of %s depends, through a $(NAME) reference, on an entry that a later one of the same name overrides"
			pass.Report(entries[last[name]], rule.Error(message, name).
				WayOut("Give the earlier entry a name of its own, and refer to that.").Except(rule.ClientSideTakesIt))
		}
		return
	}
	for _, entry := range slices.Backward(overridden) {
		name := entry.Get("name").Text()
		cause := "a later entry overrides " + name + ", and a server-side apply refuses the two"
		pass.Remove(entry, rule.Edit{
			Finding: rule.Warning("removed this entry for %s, which a later one overrides", name),
			Needs:   rule.NeedsServerSide,
			Flaw:    rule.Flaw{Cause: cause, Effect: rule.HasError, Strategy: deploy.ServerSide},
		})
	}
}
