// Package kustomize has the rules about what a kustomization states.
package kustomize

import (
	"embed"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{Name: "kustomize", Examples: examples, Rules: []*rule.Rule{unmatchedEntry}}

var unmatchedEntry = &rule.Rule{
	ID:      "kustomize/unmatched-entry",
	Summary: "In check and plan, warns of a patch's target or an entry of images that just misses what it was meant for.",
	Reason: "kustomize passes over a target or an image that matches nothing, and the base's value is deployed. The rule reports a " +
		"target if the build has that object in another version, as another kind of workload or with a name that is a letter away, and an " +
		"image if the build has it under another registry. It skips components, and the patches of a build that may delete or rename objects.",
	Upstream: "kustomize 5.8",
	Link:     "https://github.com/kubernetes-sigs/kustomize/blob/kustomize/v5.8.1/api/internal/builtins/PatchTransformer.go",
	WayOut:   "Spell it as the base does, or remove the entry.",
	Phase:    rule.Judge,
	Roles:    []deploy.Role{deploy.Values},
	Run: func(pass *rule.Pass) {
		for _, slip := range pass.App.Slips {
			switch at := (manifest.Field{Path: slip.Path}); slip.Kind {
			case deploy.UnmatchedPatch:
				pass.Report(at, rule.Warning("no object matches %q, so the patch does nothing; the build has %q", slip.Sought, slip.Near))
			case deploy.UnmatchedImage:
				pass.Report(at, rule.Warning("no container has the image %q, so the entry does nothing; the build has %q", slip.Sought, slip.Near))
			}
		}
	},
}
