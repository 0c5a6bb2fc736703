package rules_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/finding"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
	"github.com/preadmit/preadmit/internal/testenv"
)

// Each file is admitted and does not work. Its first line gives the severity of the one finding.
func TestReportedSilentFailures(t *testing.T) {
	files := testenv.Glob(t, filepath.Join(testenv.Shared(t, "cases", "broken"), "*.yaml"))
	if len(files) == 0 {
		t.Fatal("there are no cases")
	}
	for _, file := range files {
		text := textOf(t, file)
		want, _, _ := strings.Cut(strings.ToLower(strings.TrimPrefix(text, "# ")), ":")
		for _, namespace := range []string{"", "demo"} {
			got := Normalize(t, config.Config{Namespace: namespace}, text)
			got.Records = slices.DeleteFunc(got.Records, func(r finding.Record) bool { return r.Severity == finding.Info })
			if len(got.Records) != 1 || string(got.Records[0].Severity) != want {
				t.Errorf("%s in %q wants one %s, and gives:\n%s", filepath.Base(file), namespace, want, got)
			}
		}
	}
}
