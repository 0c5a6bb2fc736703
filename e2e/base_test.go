package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/report"
	"github.com/preadmit/preadmit/internal/testenv"
)

func claim(name, size, annotations string) string {
	return object("PersistentVolumeClaim", name+", annotations: {"+annotations+"}", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: "+size+"}}}")
}

// hasChanges checks what a plan against main says of each app, as "app(fate): action name".
func (c *checkout) hasChanges(want ...string) {
	c.t.Helper()
	var got []string
	for _, app := range c.report("plan --base main").Apps {
		for _, change := range app.Changes {
			got = append(got, fmt.Sprintf("%s(%s): %s %s", app.Name, app.Fate, change.Action, change.Object.Name))
		}
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		c.t.Errorf("the changes are:\n%s\nand not:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (got outcome) lacks(t *testing.T, text string) {
	t.Helper()
	expectParts(t, got.stdout+got.stderr, "!"+text)
}

func TestBaseShowsWhatAChangeDoes(t *testing.T) {
	const recreated = "argocd.argoproj.io/sync-options: 'Replace=true,Force=true'"
	c := newCheckout(t, testenv.Tree{
		"root.yaml": application("web", "web"),
		"web/a.yaml": claim("shrinks", "2Gi", "") + claim("goes", "1Gi", "") + claim("stays", "1Gi", "argocd.argoproj.io/sync-options: Prune=false") +
			claim("anew", "2Gi", recreated) + object("Secret", "login", "stringData: {password: old-hunter2, user: same-hunter2}"),
	})
	c.run("plan --base main").shows(t, 0, "no object changes")
	c.change(testenv.Tree{"web/a.yaml": claim("shrinks", "1Gi", "") + claim("anew", "1Gi", recreated) +
		object("Secret", "login", "stringData: {password: new-hunter2, user: same-hunter2}") + object("ConfigMap", "new", "")})
	status := c.git("status", "--porcelain")
	c.hasChanges("web(): changed shrinks", "web(): recreated anew", "web(): changed login", "web(): created new", "web(): pruned goes", "web(): left stays")
	c.run("plan --base main").shows(t, 1, "error: PersistentVolumeClaim web/shrinks", "web/goes: the next sync that is told to prune", "web/anew: it is deleted and created anew", "(secret, changed)", "1 error, 2 warnings")
	for _, format := range []string{"text", "json", "markdown", "html", "sarif", "junit", "github"} {
		c.run("plan --base main --output "+format).lacks(t, "hunter2")
	}
	if c.git("status", "--porcelain") != status {
		t.Error("the working tree was touched")
	}
	c.run("plan --base=").shows(t, 2, "it takes a revision")
	c.run("plan --base nowhere").shows(t, 2, `the revision "nowhere" is not in the checkout`)
}

func TestBaseFollowsAnApplicationThatGoes(t *testing.T) {
	cascades := []string{"namespace: argocd}", "namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}"}
	c := newCheckout(t, testenv.Tree{
		"root.yaml": parent("root", "apps"), "web/a.yaml": claim("data", "1Gi", ""),
		"apps/a.yaml": application("takes", "web", cascades...) + application("leaves", "web"),
	})
	c.change(testenv.Tree{"apps/a.yaml": application("renamed", "web", "namespace: renamed", "namespace: takes")})
	c.hasChanges("root(): created renamed", "root(): pruned takes", "root(): pruned leaves", "renamed(added): changed data", "takes(removed): pruned data", "leaves(removed): left data")
	c.run("plan --base main").shows(t, 0, "apps/a.yaml:2: warning: Application argocd/takes: the Application goes", "unless renamed takes it over first", "0 errors, 2 warnings")

	// An app that does not render prunes nothing.
	c.change(testenv.Tree{"apps/a.yaml": "apiVersion: v1\nkind: [\nmetadata:"})
	c.hasChanges()
}

func TestBaseSetsItsOwnFindingsApart(t *testing.T) {
	old := object("ConfigMap", "old", "date: {}")
	c := newCheckout(t, testenv.Tree{"root.yaml": application("web", "web"), "web/a.yaml": old + object("ConfigMap", "refused", "immutable: true\ndata: {'a b': c}")})
	// What the server refused was never stored, so mending it is no update.
	c.change(testenv.Tree{"web/a.yaml": object("ConfigMap", "refused", "immutable: true\ndata: {a: c}") + old})
	c.run("plan --base main --fail-on warning").shows(t, 0, "the base has these too", "ConfigMap web/old: date", "0 errors, 0 warnings, and 1 known before")
	c.change(testenv.Tree{"web/b.yaml": object("ConfigMap", "new", "date: {}")})
	c.run("plan --base main").shows(t, 1, "web/b.yaml:5: error", "1 error")
}

func TestRandomFieldsAreNamedAndAreNoChange(t *testing.T) {
	testenv.Program(t, "helm")
	values := func(word string) string { return "chart, helm: {valuesObject: {word: " + word + "}}" }
	c := newCheckout(t, testenv.Tree{
		"root.yaml": parent("root", "apps"), "apps/a.yaml": application("web", values("old-hunter2")), "chart/Chart.yaml": chartFile("chart"),
		"chart/templates/a.yaml": object("Secret", "drawn", "stringData:\n  token: '{{ randAlpha 20 }}'") + object("Secret", "given", "stringData:\n  word: '{{ .Values.word }}'"),
	})
	for _, command := range []string{"plan", "check chart"} {
		c.run(command).shows(t, 0, "drawn: stringData.token: the value comes from randAlpha and differs with each render", "1 warning")
	}
	c.change(testenv.Tree{"apps/a.yaml": application("web", values("new-hunter2"))})
	c.hasChanges("root(): changed web", "web(): changed given")
	c.run("plan --base main").lacks(t, "hunter2")
	c.run("plan --base main --disable argocd/unstable-render").lacks(t, "/drawn")
	c.change(testenv.Tree{"apps/a.yaml": application("web", "chart") + "  ignoreDifferences: [{kind: Secret, jsonPointers: [/data/token]}]"})
	c.run("plan").lacks(t, "unstable-render")
}

func TestMarkdownFitsACommentAndKeepsTextText(t *testing.T) {
	const hostile = "``` </details> @everyone [a](https://example.com) <img src=x>"
	files, changed := testenv.Tree{}, testenv.Tree{}
	for i := range 150 {
		name := fmt.Sprint("app-", i)
		files["root.yaml"] += application(name, name)
		files[name+"/a.yaml"] = object("ConfigMap", "a", "")
		changed[name+"/a.yaml"] = object("ConfigMap", "a", fmt.Sprintf("%q: 1\ndata:\n  a: |\n%s", hostile, strings.Repeat("    "+hostile+"\n", 200)))
	}
	c := newCheckout(t, files)
	c.change(changed)
	comment := c.run("plan --base main --output markdown").stdout
	if len(comment) > report.MaxComment || !strings.HasPrefix(comment, "## preadmit failed: 150 errors") || !strings.Contains(comment, "app-149") {
		t.Fatalf("%d bytes:\n%.2000s", len(comment), comment)
	}
	fence := ""
	for line := range strings.Lines(comment) {
		switch {
		case fence != "" && strings.TrimSpace(line) == fence:
			fence = ""
		case fence != "":
		case strings.HasSuffix(line, "`diff\n") || strings.HasSuffix(line, "`text\n"):
			fence = line[:len(line)-len("diff\n")]
		case strings.Contains(line, "@everyone") && (!strings.HasPrefix(line, "  - ```` ") || !strings.HasSuffix(line, " ````\n")):
			t.Fatalf("text stands outside code: %s", line)
		}
	}
	if fence != "" {
		t.Error("a block of code is left open")
	}
}
