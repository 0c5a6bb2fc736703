package rules

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/testenv"
)

var updateDocs = flag.Bool("update", false, "rewrite docs/rules.md")

const rulesPageHead = `<!-- Generated from internal/rules by "go test ./internal/rules -run TestRulesPage -update". -->
# Rules

Every change and finding comes from one of these rules. ~preadmit rules ID~ explains one, and runs it on its example.

- An **error** means that the object is certain to be refused or to do nothing. A **warning** marks a change of meaning, or a doubt that depends on something outside the input. **Info** marks a change that keeps the meaning.
- ~--disable~ and ~--only~ take IDs and globs, such as ~'tor/*'~. An opt-in rule needs ~--enable~. The annotation ~preadmit.dev/disable~ exempts one object.
- A rule that compares objects sees only those of the same input. An object that is absent from it is never an error. Give ~--namespace~ so that objects with no namespace can be compared with those that have one.
- Repairs run first, then the fixes for operators, then the server's stored form and verdict, and last the checks for operators. ~preadmit rules~ lists the exact order.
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
	for _, rule := range rulesByGroup() {
		summary := escapeMarkdown(rule.Summary)
		if rule.OptIn {
			summary += " **Opt-in.**"
		}
		fmt.Fprintf(&index, "| [`%s`](#%s) | %s |\n", rule.ID, strings.ReplaceAll(rule.ID, "/", ""), summary)
		fmt.Fprintf(&sections, "\n## %s\n\n%s\n\n%s\n\n", rule.ID, summary, escapeMarkdown(rule.Reason))
		fmt.Fprintf(&sections, "- Way out: %s\n- Read from: %s\n", escapeMarkdown(rule.WayOut), rule.Upstream)
		fmt.Fprintf(&sections, "- On [its example](../internal/rules/examples/%s.yaml) it gives the following, and on [a near miss](../internal/rules/examples/%[1]s.near-miss.yaml) nothing.\n", rule.ID)
		settings := exampleSettings(t, rule, rule.Example())
		sections.WriteString("\n```text\n" + recordLines(onePass(t, Host{}, settings, string(rule.Example())).records) + "```\n")
	}
	return strings.ReplaceAll(rulesPageHead, "~", "`") + index.String() + sections.String()
}

func rulesByGroup() []*Rule {
	groups := []string{"repair", "server", "argocd", "prometheus", "otel", "grafana-agent", "tor", "preadmit"}
	place := func(rule *Rule) int {
		group, _, _ := strings.Cut(rule.ID, "/")
		return slices.Index(groups, group)
	}
	return slices.SortedStableFunc(slices.Values(All), func(a, b *Rule) int { return place(a) - place(b) })
}

func recordLines(records []manifest.Record) string {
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
