// Package jobs has the CI jobs that init writes. The files in examples/ are copies of them.
package jobs

import (
	_ "embed"
	"strings"
)

var (
	//go:embed github.yaml
	gitHub string
	//go:embed gitlab.yaml
	gitLab string
)

// GitHub returns a workflow of GitHub Actions that comments on each pull request.
func GitHub(defaultBranch string) string {
	if defaultBranch == "" || defaultBranch == "main" {
		return gitHub
	}
	// The name stands in quotes, and is read as a pattern.
	literal := strings.NewReplacer("'", "''", "+", `\+`, "!", `\!`).Replace(defaultBranch)
	return strings.Replace(gitHub, "branches: [main]", "branches: ['"+literal+"']", 1)
}

// GitLab returns a job of GitLab CI that comments on each merge request.
// It is the same for any default branch, since GitLab's merge requests share a cache among themselves.
func GitLab() string { return gitLab }
