package e2e

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

var reportFormats = []string{"text", "markdown", "html", "json", "sarif", "junit", "github"}

// quotesALabel has a label that the server refuses, and quotes.
func quotesALabel(value string) string {
	return "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: shop\n  labels:\n    login: '" + value + "'\n"
}

func TestAPlanMasksOneAppsSecretInAnother(t *testing.T) {
	files := func(word string) testenv.Tree {
		key := "  key: |\n    first k7Qm2x" + word + "\n    second k7Qm2x" + word + "\n"
		return testenv.Tree{
			"db/a.yaml": object("Secret", "db", "stringData:\n  user: shop\n  on: 'true'\n  password: k7Qm2x"+word+"!\n"+key),
			"web/a.yaml": quotesALabel("k7Qm2x"+word+"!") + "data:\n  user: shop\n  ready: 'true'\n" + key +
				"  long: " + strings.Repeat("x", 582) + "k7Qm2x" + word + "!\n  url: https://host/a?token=z9Tok" + word + "\n",
		}
	}
	before := files("Old")
	before["root.yaml"] = application("db", "db") + application("web", "web")
	c := newCheckout(t, before)
	c.change(files("New"))
	c.run("plan --base main --app web").shows(t, 1, "ConfigMap web/shop", "user: shop", "token=(secret, changed)", `Invalid value: "(secret)"`)
	for _, format := range reportFormats {
		for _, command := range []string{"plan --base main", "plan --base main --app web", "plan", "check db web"} {
			got := c.run(command + " --output " + format)
			got.lacks(t, "k7Qm")
			got.lacks(t, "z9Tok")
		}
	}
}

func TestAPlanMasksASecretThatOnlyTheBaseHas(t *testing.T) {
	config := object("ConfigMap", "a", "data: {login: abc, level: LEVEL}")
	c := newCheckout(t, testenv.Tree{
		"root.yaml": application("web", "web"), "web/a.yaml": strings.Replace(config, "LEVEL", "info", 1), "web/b.yaml": object("Secret", "db", "data: {password: YWJj}"),
	})
	c.change(testenv.Tree{"web/a.yaml": strings.Replace(config, "LEVEL", "debug", 1), "web/b.yaml": ""})
	c.run("plan --base main").shows(t, 0, "level: debug", "login: (secret)", "!abc")
}

func TestDiffMasksTheLinesAroundAnEdit(t *testing.T) {
	const applied = "  annotations:\n    kubectl.kubernetes.io/last-applied-configuration: |\n      {\"old\": \"k7Qm2xGone\"}\n"
	dir := testenv.Tree{
		"a.yaml": object("ConfigMap", "a", "data:\n  url: db://me:k7Qm2xURL@db\n  n: 1\n  login: k7Qm2xOld # was k7Qm2xOld"),
		"b.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: b\n" + applied + "  labels: {a: 1}\n",
		"c.yaml": object("Secret", "c", "stringData: {password: k7Qm2xOld,k7Qm2xRest}"),
	}.Write(t)
	got := runLine(t, dir, "diff a.yaml b.yaml c.yaml")
	got.lacks(t, "k7Qm")
	expectParts(t, got.stdout, "db://(secret)@db", "login: (secret) # was (secret)", `last-applied-configuration: "(secret)"`)
}

func TestTheFilterMasksWhatItSaysAndNotWhatItDeploys(t *testing.T) {
	stream := quotesALabel("k7Qm2x!") + object("Secret", "db", "stringData: {password: 'k7Qm2x!'}")
	got := call{args: []string{"--on-error", "warn", "--annotate"}, stdin: stream}.succeed(t)
	expectParts(t, got.stderr, `Invalid value: "(secret)"`, "!k7Qm")
	expectParts(t, got.stdout, "login: 'k7Qm2x!'", "preadmit.dev/warnings", "(secret)")
	if copies := strings.Count(got.stdout, "k7Qm"); copies != 2 {
		t.Errorf("the output has %d copies, and the input 2:\n%s", copies, got.stdout)
	}
}

func TestTheResultsOfAResourceListAreMasked(t *testing.T) {
	const list = `apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {a: 'k7Qm2x!', b: 'db://me:k7Qm2xURL@db'}}, data: {pin: 918273}}
- {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {password: 'k7Qm2x!', pin: '918273'}}
`
	_, results, _ := strings.Cut(call{stdin: list}.run(t).stdout, "\nresults:")
	expectParts(t, results, "db://(secret)@db", "data.pin", "!k7Qm", "!918273")
}

func TestAnErrorOfTheCallHasNoCredentials(t *testing.T) {
	got := call{args: []string{"https://me:k7Qm2x@example.com/a"}}.run(t)
	expectParts(t, got.stderr, "https://(secret)@example.com/a", "!k7Qm")
}
