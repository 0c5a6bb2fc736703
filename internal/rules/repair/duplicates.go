package repair

import (
	"maps"
	"slices"

	"github.com/preadmit/preadmit/internal/argosync"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rule"
	"github.com/preadmit/preadmit/internal/schema"
	"github.com/preadmit/preadmit/internal/server"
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
			pass.Report(pass.Get("kind"), rule.Error("kind and metadata are stated twice: without a --- line between two objects, the first is lost").
				WayOut("Put a --- line between the objects."))
			return
		}
		pass.DropDuplicateKeys(paths, rule.Warning("the key is stated more than once; kept the last, as kubectl does"))
	},
}

var duplicateEnv = &rule.Rule{
	ID:      "repair/duplicate-env",
	Summary: "Keep only the last of two env entries with one name.",
	Reason: "The kubelet takes the last, but a server-side apply refuses the object. With apply set to client, both stay. " +
		"The risk is to a live object that a client-side apply gave both entries, since a patch names them by the name that they share. " +
		"The first such apply without the earlier entry can remove the variable until a second sync, and a later one that brings the entry back can leave the earlier value in force. " +
		"It is an error where a $(NAME) reference reads the earlier entry, since removing that would change a value.",
	Upstream: rule.KubernetesUpstream,
	Link:     "https://github.com/kubernetes/kubernetes/issues/58477",
	WayOut:   "State the variable once. If the live object has both entries, sync that change server-side or with Replace=true.",
	Phase:    rule.Repair,
	Run: func(pass *rule.Pass) {
		if pass.Settings.Apply == config.ClientSide && !argosync.HasOption(pass.Object, "ServerSideApply=true") {
			return
		}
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
	before, after := server.ResolveEnv(entries), server.ResolveEnv(kept)
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if before[name] != after[name] {
			finding := rule.Error("the value of %s depends, through a $(NAME) reference, on an entry that a later one of the same name overrides", name).
				WayOut("Give the earlier entry a name of its own, and refer to that.")
			if !argosync.HasOption(pass.Object, "ServerSideApply=true") {
				finding = finding.Except(rule.ClientSideTakesIt)
			}
			pass.Report(entries[last[name]], finding)
			return
		}
	}
	for _, entry := range slices.Backward(overridden) {
		pass.Remove(entry, rule.Warning("removed this entry for %s, which a later one overrides; if both are live, the first client-side apply can remove the variable until a second sync, and going back can leave the earlier value in force", entry.Get("name").Text()))
	}
}
