// Package yaml holds the rules about valid YAML that does not mean what it seems to.
package yaml

import (
	"embed"
	"strings"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{Name: "yaml", Examples: examples, Rules: []*rule.Rule{unknownTag, lostEntry, misspelledDomain}}

var unknownTag = &rule.Rule{
	ID:      "yaml/unknown-tag",
	Summary: "Warns of an unquoted value that starts with !, such as != or !important.",
	Reason: "YAML reads the first word as a tag, and kubectl and Argo CD drop a tag that they do not know. So matchType: != is stored as " +
		"an empty string, which matches for equality, and ! test -f x loses its negation.",
	Upstream: rule.KubernetesUpstream,
	Link:     "https://github.com/kubernetes-sigs/yaml/blob/v1.6.0/yaml.go",
	WayOut:   "Put the value in quotes.",
	// It must run before any edit, since UnknownTags gives paths into the original text.
	Phase: rule.Repair,
	Run: func(pass *rule.Pass) {
		for _, tagged := range pass.Object.UnknownTags() {
			// A misspelled type, as in !!string 1, leaves the text that was meant.
			isType := strings.HasPrefix(tagged.Tag, "!!") && tagged.Rest != ""
			if isType || manifest.MayBePlaceholder(tagged.Tag+" "+tagged.Rest) {
				continue
			}
			// Only an operator such as != is safe to show. Any other word may be a password.
			word := "the word that starts with !"
			if strings.Trim(tagged.Tag, "!=~") == "" && !pass.Object.HoldsSecrets() {
				word = tagged.Tag
			}
			outcome := "stores an empty string"
			if tagged.Rest != "" {
				outcome = "stores only what follows it"
			}
			pass.Report(pass.Object.At(tagged.Path), rule.Warning("YAML reads %s as a tag, so the server %s", word, outcome))
		}
	},
}
