package page_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/finding"
	"github.com/preadmit/preadmit/internal/report"
)

func changeOf(environment, name, image string) report.Outcome {
	const text = "kind: Deployment\nspec:\n  template:\n    spec:\n      containers:\n      - image: %s\n        name: web\n"
	return report.Outcome{Application: name, Environment: environment, Changes: []report.Change{{
		Ref: finding.Ref{Kind: "Deployment", Name: name}, Action: report.Changed,
		Before: fmt.Appendf(nil, text, "web:1"), After: fmt.Appendf(nil, text, image),
	}}}
}

const (
	title   = `document.querySelector('#app h2').textContent`
	visible = `document.querySelectorAll('#tree a:not([hidden])').length`
)

func TestThePageInABrowser(t *testing.T) {
	b := newBrowser(t)
	for name, test := range map[string]func(*browser){
		"2,000 apps by keyboard": manyApps, "text stays text": hostileText, "a check in both themes": checkInBothThemes,
	} {
		t.Run(name, func(t *testing.T) {
			b.t, b.problems = t, nil
			test(b)
			if len(b.problems) > 0 {
				t.Error(b.problems)
			}
		})
	}
}

func manyApps(b *browser) {
	r := report.Report{Plan: &report.Plan{Base: "main"}, Apps: []report.Outcome{{Application: "quiet", Environment: "prod"}}}
	for i := range 2000 {
		r.Apps = append(r.Apps, changeOf([]string{"prod", "staging"}[i/1000], fmt.Sprint("app-", i), fmt.Sprint("web:v", i)))
	}
	r.Apps[1].Changes[0].After = append(r.Apps[1].Changes[0].After, strings.Repeat("more: lines\n", 1200)...)
	b.open(r)
	b.expect(`[...document.querySelectorAll('#summary h2, #tree summary')].map((h) => h.textContent)`, "prod,staging,Images,Restarts,Changes,Coverage")
	b.expect(visible, "2000")
	// Diffs are drawn only when they are opened.
	b.expect(`document.querySelectorAll('table').length`, "3")

	b.press("j")
	b.expect(title, "prod/app-0")
	b.expect(`document.querySelectorAll('#app td.added').length < 500`, "true")
	b.value(`[1, 2].map(() => document.querySelector('#app button').click())`)
	b.expect(`document.querySelectorAll('#app td.added').length`, "1201")
	b.press("j", "ArrowDown", "k")
	b.expect(title, "prod/app-1")

	b.press(append(strings.Split("/WEB:v1777", ""), "Enter")...)
	b.expect(visible, "1")
	b.expect(title, "staging/app-1777")
	b.expect(`[...document.querySelector('#app .removed').parentNode.children].map((cell) => cell.textContent.trim())`, "6,- image: web:1,6,- image: web:v1777")
	b.press("ArrowRight", "Tab", "Enter")
	b.expect(`document.querySelector('#app details').open`, "false")
	b.press("s")
	b.expect(`[document.getElementById('summary').hidden, document.getElementById('app').hidden]`, "false,true")
}

func hostileText(b *browser) {
	const text = `</script><img src=x onerror="window.ran=1"><!--<script>{{.}}&amp; javascript:#%+`
	app := changeOf(text, text, text)
	app.Failures = []finding.Failure{{Message: text, Position: finding.Position{File: text}}}
	b.open(report.Report{Version: text, Plan: &report.Plan{Base: text}, Apps: []report.Outcome{app}})
	b.value(`await new Promise((done) => { addEventListener('hashchange', done); document.querySelector('#summary a').click() })`)
	b.expect(title, app.Name())
	b.expect(`document.querySelector('#app .added').textContent.trim()`, "- image: "+text)
	b.expect(`document.querySelector('#summary .code').textContent`, "web:1 → "+text)
	b.expect(`[document.images.length, document.scripts.length, window.ran]`, "0,2,")

	// The policy is a second guard, which is tried here on a picture that needs no connection.
	b.expect(`await new Promise((done) => {
		addEventListener('securitypolicyviolation', (event) => done(event.effectiveDirective));
		Object.assign(new Image(), {onload: () => done('loaded'), src: 'data:image/svg+xml,<svg xmlns="http://www.w3.org/2000/svg"/>'});
	})`, "img-src")
	b.value("0")
	b.problems = slices.DeleteFunc(b.problems, func(problem string) bool { return strings.Contains(problem, "data:image") })
}

func checkInBothThemes(b *browser) {
	fault := finding.Record{Rule: "a/b", Severity: finding.Error, Message: "no such field"}
	b.open(report.Report{Apps: []report.Outcome{
		{Origin: report.Origin{Path: "fine"}}, {Origin: report.Origin{Path: "charts/web"}, Objects: []report.Object{{Records: []finding.Record{fault}}}},
	}})
	b.expect(visible, "1")
	b.press("j")
	b.expect(`document.querySelector('#app .error .code').textContent`, "no such field")
	const background, dark, light = `getComputedStyle(document.body).backgroundColor`, "rgb(20, 23, 28)", "rgb(255, 255, 255)"
	b.call("Emulation.setEmulatedMedia", `{"features": [{"name": "prefers-color-scheme", "value": "dark"}]}`)
	b.expect(background, dark)
	b.value(`document.getElementById('theme').click()`)
	b.expect(background, light)
}
