package workload_test

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/deploy"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func TestStatefulSetName(t *testing.T) {
	named := func(length int, spec string) string {
		return Document("apps/v1", "StatefulSet", strings.Repeat("a", length), "spec: {"+spec+"}")
	}
	RunCases(t, "workload/*", []Case{
		{Name: "fits", Input: named(52, "")},
		{Name: "fits a short hash", Input: named(53, ""), Want: []string{"warning ... for most revisions"}},
		{Name: "fits a rare hash", Input: named(56, ""), Want: []string{"warning"}},
		{Name: "too long", Input: named(57, ""), Want: []string{"error ... 57 characters"}},
		{Name: "no Pods", Input: named(57, "replicas: 0"), Want: []string{"warning"}},
		{Name: "in Argo CD", Input: named(57, ""), App: deploy.App{GatesSync: true}, Want: []string{"warning ... passed on"}},
		{Name: "the server's to refuse", Input: named(64, "")},
	})
}
