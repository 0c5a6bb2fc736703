package rules_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/rules"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
	"github.com/preadmit/preadmit/internal/testenv"
)

// Normalize fails the test on a panic, and on a second pass that changes anything.
func TestOperatorRulesSurviveWrongShapes(t *testing.T) {
	testenv.Slow(t)
	settings := config.Config{Enable: []string{"*"}, Disable: []string{"repair/*", "server/*"}}
	for i, r := range rules.All {
		if !isOperatorRule(r) || r.ID == "argocd/large-objects" {
			continue
		}
		t.Run(r.ID, func(t *testing.T) {
			random := rand.New(rand.NewPCG(5, uint64(i)))
			fires, nearMiss := examplesOf(t, r)
			for range 60 {
				Normalize(t, settings, WithWrongShapes(t, fires.Text, random))
				Normalize(t, settings, WithWrongShapes(t, nearMiss.Text, random))
			}
			// Some rules speak only in plan, or of a change.
			if fires.Scene == "" || fires.Scene == "deployed" {
				for range 30 {
					example := fires
					example.Text = []byte(WithWrongShapes(t, fires.Text, random))
					if example.Scene == "" {
						example.Old = []byte(WithWrongShapes(t, slices.Concat(nearMiss.Text, []byte("---\n"), fires.Old), random))
					}
					NormalizeExample(t, example)
				}
			}
		})
	}
}
