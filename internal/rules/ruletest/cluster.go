package ruletest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/command/pipeline"
	"github.com/preadmit/preadmit/internal/config"
	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Holding returns settings under which the cluster holds some objects.
func Holding(t *testing.T, objects string) config.Config {
	t.Helper()
	path := filepath.Join(t.TempDir(), "live.yaml")
	if err := os.WriteFile(path, []byte(objects), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Config{Cluster: []string{path}}
}

// JudgeTogether judges several apps of one cluster, as plan does, and compares all their records with patterns.
func JudgeTogether(t *testing.T, only string, apps []string, want ...string) {
	t.Helper()
	var results []*pipeline.Result
	for _, app := range apps {
		job := deploy.App{Sources: []manifest.Source{{Data: []byte(app)}}, Settings: config.Config{Only: config.SplitList(only)}}
		result, err := shared.Edit(t.Context(), job)
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, result)
	}
	if err := pipeline.Judge(t.Context(), results...); err != nil {
		t.Fatal(err)
	}
	var got Outcome
	for _, result := range results {
		for _, o := range result.Objects {
			got.Records = append(got.Records, o.Records...)
		}
	}
	if !slices.EqualFunc(got.Records, want, RecordMatches) {
		t.Errorf("records:\n%swant:\n  %s", got, strings.Join(want, "\n  "))
	}
}

// Change judges an app of plan over what its base revision had, and compares the records with patterns. Give each object its namespace.
func Change(t *testing.T, only, before, after string, want ...string) {
	t.Helper()
	example := rule.Example{Text: []byte(after), Old: []byte(before), Settings: config.Config{Only: config.SplitList(only)}}
	if got := NormalizeExample(t, example); !slices.EqualFunc(got.Records, want, RecordMatches) {
		t.Errorf("%s\nrecords:\n%swant:\n  %s", after, got, strings.Join(want, "\n  "))
	}
}
