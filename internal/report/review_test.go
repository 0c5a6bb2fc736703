package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/finding"
)

func workload(name, version, image, memory string) []byte {
	return fmt.Appendf(nil, `kind: Deployment
metadata:
  labels:
    helm.sh/chart: %[1]s-%[2]s
  name: %[1]s
spec:
  template:
    spec:
      containers:
      - image: %[3]s
        name: web
      - memory: %[4]s
        name: proxy
`, name, version, image, memory)
}

func changedApp(name string, changes ...Change) Outcome {
	return Outcome{Application: name, Changes: changes}
}

func edit(name string, before, after []byte) Change {
	return Change{Ref: finding.Ref{Kind: "Deployment", Name: name}, Action: Changed, Before: before, After: after}
}

func markdownOf(t *testing.T, apps ...Outcome) string {
	t.Helper()
	var text strings.Builder
	if err := Markdown(&text, Report{Apps: apps, Plan: &Plan{Base: "main"}}, false); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestTheSummaryComesFirstAndEachHunkOnce(t *testing.T) {
	upgrade := func(name, image, memory string) Change {
		return edit(name, workload(name, "1.0.0", "web:1", "1Gi"), workload(name, "1.1.0", image, memory))
	}
	claim := Change{Ref: finding.Ref{Kind: "PersistentVolumeClaim", Name: "data"}, Action: Pruned, Before: []byte("a: 1\n")}
	apps := []Outcome{
		changedApp("a", upgrade("a", "web:1", "2Gi")), changedApp("b", upgrade("b", "web:1", "2Gi")),
		changedApp("c", upgrade("c", "web:2", "1Gi"), claim), changedApp("d", upgrade("d", "web:1", "1Gi")),
	}
	want := `
deleted:
  PersistentVolumeClaim data in c

images:
  web:1 → 2 in c

restarts:
  Deployment a in a
  Deployment b in b
  Deployment c in c

a, b: the same in 2 apps
  changed Deployment a, Deployment b
    @@ -9,5 +9,5 @@ spec.template.spec.containers[proxy].memory
           containers:
           - image: web:1
             name: web
    -      - memory: 1Gi
    +      - memory: 2Gi
             name: proxy

c: 1 pruned, 1 changed
  changed Deployment c
    @@ -7,7 +7,7 @@ spec.template.spec.containers[web].image
       template:
         spec:
           containers:
    -      - image: web:1
    +      - image: web:2
             name: web
           - memory: 1Gi
             name: proxy
  pruned PersistentVolumeClaim data
    @@ -1,1 +0,0 @@
    -a: 1

version labels, checksums and generated names:
  label helm.sh/chart: *-1.0.0 → *-1.1.0 in a, b, c, d
`
	r := Report{Apps: apps, Plan: &Plan{Base: "main"}}
	if got := printed(t, "text", r); !strings.HasPrefix(got, want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := printed(t, "json", r); strings.Count(got, `"restarts": true`) != 3 || strings.Count(got, "+    helm.sh/chart") != 4 || !strings.Contains(got, `"new": "web:2"`) {
		t.Errorf("the JSON report is not complete:\n%s", got)
	}
	rest := markdownOf(t, apps...)
	for _, part := range []string{"`a`, `b`, `c`, `d` **will sync**", "### Deleted", "- `web:1 → 2` in `c`", "### Restarts", "+      - memory: 2Gi", "*-1.1.0"} {
		var isFound bool
		if _, rest, isFound = strings.Cut(rest, part); !isFound {
			t.Fatalf("%q is missing or out of order:\n%s", part, markdownOf(t, apps...))
		}
	}
}

func TestAHugeChangeFitsACommentWithItsSummary(t *testing.T) {
	for _, filler := range []string{"", strings.Repeat("x", 200), strings.Repeat("`", 700), strings.Repeat("\x01<", 400)} {
		var apps []Outcome
		for i := range 400 {
			name := fmt.Sprint("app-", i, filler)
			gone := Change{Ref: finding.Ref{Kind: "Service", Name: name}, Action: Pruned, Before: []byte(name + "\n")}
			app := changedApp(name, edit(name, workload(name, "1", "web:1", "1Gi"), workload(name, "2", "web:"+name, "2Gi")), gone)
			doubt := finding.Record{Rule: "a/b", Severity: finding.Warning, Message: name, WayOut: name}
			app.Objects = []Object{object("Pod", name, true, doubt)}
			app.Objects[0].Known = []Known{{doubt, InBase}}
			apps = append(apps, app)
		}
		apps = append(apps, changedApp("last", Change{Ref: finding.Ref{Kind: "Namespace", Name: "shop"}, Action: Pruned}))
		got := markdownOf(t, apps...)
		if len(got) > MaxComment-500 {
			t.Errorf("%.5q: %d bytes", filler, len(got))
		}
		for _, part := range []string{"### Deleted\n\n- `Namespace shop` in `last`", "### Images\n\n- `", "### Restarts\n\n- `", "did not fit", "Coverage"} {
			if !strings.Contains(got, part) {
				t.Errorf("%.5q: the comment lacks %q", filler, part)
			}
		}
	}
}

func TestGitHubGetsNoMoreAnnotationsThanItKeeps(t *testing.T) {
	var records []finding.Record
	for i := range 25 {
		severity := []finding.Severity{finding.Warning, finding.Error}[i%2]
		records = append(records, finding.Record{Rule: "a/b", Severity: severity, Message: fmt.Sprint("fault ", i)})
	}
	got := printed(t, "github", Report{Apps: []Outcome{{Objects: []Object{object("Pod", "p", true, records...)}}}})
	isCapped := strings.Count(got, "::error ") == 10 && strings.Count(got, "::warning ") == 10 && strings.HasPrefix(got, "::error ")
	if !isCapped || strings.Count(got, "fault ") != 25 || !strings.Contains(got, "so 5 more are not annotated") {
		t.Error(got)
	}
}
