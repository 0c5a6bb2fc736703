package rules

import (
	"maps"
	"slices"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/schema"
	"github.com/preadmit/preadmit/internal/server"
)

var duplicateKeys = &Rule{
	ID:      "repair/duplicate-keys",
	Summary: "Keep only the last of two equal keys in a map.",
	Reason: "kubectl and Argo CD silently take the last, while kustomize and strict validation refuse the document. " +
		"It is an error where two objects have run together, since one would be lost.",
	Upstream: kubernetesUpstream,
	WayOut:   "State the key once.",
	apply: func(c *Context) {
		paths := c.Object.DuplicateKeys()
		repeats := func(key string) bool {
			return slices.ContainsFunc(paths, func(p manifest.Path) bool { return len(p) == 1 && p.Under(key) })
		}
		if repeats("kind") && repeats("metadata") {
			c.Report(c.Get("kind"), Error("kind and metadata are stated twice: without a --- line between two objects, the first is lost").
				WayOut("Put a --- line between the objects."))
			return
		}
		for _, path := range paths {
			value := c.Object.At(path).Value
			c.record(path, Warning("the key is stated more than once; kept the last, as kubectl does"), manifest.Replaced, nil, value)
		}
		if len(paths) > 0 {
			c.Object.DropDuplicateKeys()
		}
	},
}

var duplicateEnv = &Rule{
	ID:      "repair/duplicate-env",
	Summary: "Keep only the last of two env entries with one name.",
	Reason: "The kubelet takes the last, but a server-side apply refuses the object. " +
		"The risk: if a client-side apply has stored both, the first one without the earlier entry can remove the variable until the next sync " +
		"(https://github.com/kubernetes/kubernetes/issues/58477). It is an error where a $(NAME) reference reads the earlier entry, since removing that would change a value.",
	Upstream: kubernetesUpstream,
	WayOut:   "State the variable once.",
	apply: func(c *Context) {
		for _, site := range c.findInSchema(isKeyedEnv) {
			keepLastEnv(c, site.Items())
		}
	},
}

func isKeyedEnv(s *schema.Site) bool {
	return s.Is(schema.List) && len(s.Shape.Keys) == 1 && s.Shape.Keys[0].Name == "name" && s.Key() == "env" && s.Len() > 1
}

func keepLastEnv(c *Context, entries []manifest.Field) {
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
			finding := Error("the value of %s depends, through a $(NAME) reference, on an entry that a later one of the same name overrides", name).
				WayOut("Give the earlier entry a name of its own, and refer to that.")
			c.Report(entries[last[name]], finding.Except(exceptionTo(server.Refusal{Unless: server.ClientSide}, c.Object)))
			return
		}
	}
	for _, entry := range slices.Backward(overridden) {
		c.Remove(entry, Warning("removed this entry for %s, which a later one overrides; if both are live, the first client-side apply can remove the variable until the next sync", entry.Get("name").Text()))
	}
}
