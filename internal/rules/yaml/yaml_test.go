package yaml_test

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func TestUnknownTag(t *testing.T) {
	RunCases(t, "yaml/*", Findings(func(spec string) string { return Document("demo.example/v1", "Pot", "p", "spec:", "  "+spec) },
		"a: !=", "warning ... spec.a: YAML reads != as a tag, so the server stores an empty string",
		"a: !~\n  b: c", "reads !~ as",
		"a: {b: != , c: d}", "spec.a.b",
		"a: [x, !y z]", "spec.a[1] ... only what follows it",
		"- ! test -f x", "spec[0]: YAML reads ! as",
		"a: &anchor !x", "spec.a",
		"a:\n    !x", "spec.a",
		"a: !!x", "spec.a",
		"a: !!string False", "",
		`a: "!="`, "",
		"a: b != c", "",
		"a: !!str 1", "",
		"a: |\n    b: !c", "",
		"a: |\n    [ ! -f x ]\n  b: !c", "spec.b",
		"a: b # c: !d", "",
		"a: !ENV ${HOME}", "",
	))
}

func TestATagIsNotQuoted(t *testing.T) {
	got := Normalize(t, config.Config{}, SecretWith("s", "stringData:", "  password: !hunter2"))
	if text := got.String(); !strings.Contains(text, "yaml/unknown-tag") || strings.Contains(text, "hunter2") {
		t.Errorf("records:\n%s", text)
	}
}
