package preadmit_test

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func TestAnnotate(t *testing.T) {
	on := config.Config{Annotate: config.On}
	unquoted := Document("v1", "ConfigMap", "c", "data: {a: 1}")
	crowded := Document("v1", "ConfigMap", "c", "  annotations: {a: "+strings.Repeat("x", 256<<10-30)+"}", "data: {a: 1}")
	RunCases(t, "repair/quote,server/validation,argocd/large-objects", []Case{
		{
			Name: "warnings are written", Settings: on, Input: unquoted, Want: []string{"warning replace", "info add ... preadmit/annotate"},
			Edits: []string{"1}", `"1"}`, "name: c\n", "name: c\n  annotations:\n    preadmit.dev/warnings: \"warning: data.a: quoted the value, since a string is required here [repair/quote]\"\n"},
		},
		{Name: "an object with none is left alone", Settings: on, Input: Document("v1", "ConfigMap", "c")},
		{Name: "a source is left alone", Settings: on, App: deploy.App{SavesSources: true}, Input: unquoted, Want: []string{"warning replace"}, Edits: []string{"1}", `"1"}`}},
		{Name: "a glob does not turn it on", Settings: config.Config{Enable: []string{"*"}}, Input: unquoted, Want: []string{"warning replace"}, Edits: []string{"1}", `"1"}`}},
		{Name: "no annotation is added past the limit", Settings: on, Input: crowded, Want: []string{"warning replace", "warning ... no room"}, Edits: []string{"1}", `"1"}`}},
	})
}
