package rules_test

import (
	"flag"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/rules"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
	"github.com/preadmit/preadmit/internal/testenv"
)

var updateDocs = flag.Bool("update", false, "rewrite docs/rules.md")

const rulesPageHead = `<!-- Generated from internal/rules by "go test ./internal/rules -run TestRulesPage -update". -->
# Rules

This page lists every rule, with the reason for it and what you can do about its findings. ~preadmit rules ID~, such as ~preadmit rules repair/quote~, explains one rule and runs it on its example.

- [Concepts](concepts.md#edits-and-findings) explains the severities, and [when an error becomes a warning](concepts.md#when-an-error-becomes-a-warning).
- You can [choose rules](config.md#choosing-rules) by ID or glob, as in ~--disable 'tor/*'~, or [exempt one object](config.md#exempting-one-object). An opt-in rule needs ~--enable~.
- A rule that compares objects sees those of the same app, and under ~plan~ those of the same cluster. Give ~--namespace~ so that objects with no namespace can be compared with those that have one.
- An object that is not in the input may exist in the cluster, so its absence is an error only if [a snapshot proves it](snapshots.md#what-a-snapshot-proves).
- The repairs run first, then the edits for operators, then the API server's defaults and validation, and last the checks for operators. ~preadmit rules~ lists the exact order.
`

func TestRulesPage(t *testing.T) {
	path, want := testenv.Root("docs", "rules.md"), rulesPage(t)
	if *updateDocs {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("docs/rules.md is stale (%v); run go test ./internal/rules -run TestRulesPage -update", err)
	}
}

func rulesPage(t *testing.T) string {
	var index, sections strings.Builder
	index.WriteString("\n| Rule | What it does |\n|---|---|\n")
	for _, r := range rulesByGroup() {
		summary := escapeMarkdown(r.Summary)
		if r.OptIn {
			summary += " **Opt-in.**"
		}
		fmt.Fprintf(&index, "| [`%s`](#%s) | %s |\n", r.ID, strings.ReplaceAll(r.ID, "/", ""), summary)
		fmt.Fprintf(&sections, "\n## %s\n\n%s\n\n%s\n\n", r.ID, summary, escapeMarkdown(r.Reason))
		fmt.Fprintf(&sections, "- Way out: %s\n- Read from: %s\n", escapeMarkdown(r.WayOut), upstreamOf(r))
		files := examplePath(r)
		fmt.Fprintf(&sections, "- On [its example](%s.yaml) it gives the following, and on [a near miss](%[1]s.near-miss.yaml) nothing.\n", files)
		example, _ := examplesOf(t, r)
		if example.Old != nil {
			fmt.Fprintf(&sections, "- %s: [%s.old.yaml](%s.old.yaml).\n", rules.OldTitle(example), path.Base(files), files)
		}
		sections.WriteString("\n```text\n" + recordLines(NormalizeExample(t, example).Records) + "```\n")
	}
	return strings.ReplaceAll(rulesPageHead, "~", "`") + index.String() + sections.String()
}

func upstreamOf(r *rule.Rule) string {
	if r.Link == "" {
		return r.Upstream
	}
	return fmt.Sprintf("[%s](%s)", r.Upstream, r.Link)
}

func rulesByGroup() []*rule.Rule {
	var list []*rule.Rule
	for _, group := range rules.Groups {
		list = append(list, group.Rules...)
	}
	return list
}

func recordLines(records []finding.Record) string {
	var lines strings.Builder
	for _, r := range records {
		parts := []string{string(r.Severity), r.Object.String(), r.Field, r.Message}
		lines.WriteString(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ") + "\n")
	}
	return lines.String()
}

func escapeMarkdown(text string) string {
	return strings.NewReplacer("*", `\*`, "|", `\|`, "<", `\<`, "$", `\$`).Replace(text)
}

// examplePath leads from the page to the rule's example, without its extension.
func examplePath(r *rule.Rule) string {
	group, name, _ := strings.Cut(r.ID, "/")
	folder := strings.ReplaceAll(group, "-", "")
	if _, err := os.Stat(folder); err != nil {
		folder = path.Join("operators", folder)
	}
	return path.Join("../internal/rules", folder, "examples", name)
}
