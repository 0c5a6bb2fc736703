package jobs

import (
	"os"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestTheExamplesAreTheJobs(t *testing.T) {
	for path, want := range map[string]string{"github-actions/plan.yaml": GitHub("main"), "gitlab-ci/plan.yaml": GitLab()} {
		if got, err := os.ReadFile(testenv.Root("examples", path)); err != nil || string(got) != want {
			t.Errorf("examples/%s is no copy of the job in this folder: %v", path, err)
		}
	}
}

func TestTheWorkflowNamesTheDefaultBranch(t *testing.T) {
	for branch, want := range map[string]string{"": "main", "master": "master", "1.10": "1.10", "it's,c++]": `it's,c\+\+]`} {
		var workflow struct {
			// YAML 1.1 reads the key "on" as true.
			On struct{ Push struct{ Branches []string } } `json:"true"`
		}
		if err := yaml.Unmarshal([]byte(GitHub(branch)), &workflow); err != nil || !slices.Equal(workflow.On.Push.Branches, []string{want}) {
			t.Errorf("%q gives %q: %v", branch, workflow.On.Push.Branches, err)
		}
	}
}
