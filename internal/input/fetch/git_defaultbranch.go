package fetch

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/input/cache"
)

// meansWorkingTree reports whether a revision is HEAD, the default branch, or the branch that the change is for.
func (s *shared) meansWorkingTree(ctx context.Context, l *local, revision string) bool {
	if !l.isGit || revision == "HEAD" {
		return true
	}
	// These cannot be the default branch, and finding that out may take a connection.
	_, isTag := l.refs.commits["refs/tags/"+revision]
	if isTag || isCommit(revision) || isAbbreviatedCommit(revision) || isRange(revision) {
		return false
	}
	if l.root == s.home.root && s.isTarget(ctx, l, strings.TrimPrefix(revision, "refs/heads/")) {
		return true
	}
	branches, _ := s.defaultBranches.GetContext(ctx, cache.Key(l.root, l.remote.url), func() ([]string, error) {
		return s.findDefaultBranch(ctx, l), nil
	})
	return slices.Contains(branches, strings.TrimPrefix(revision, "refs/heads/"))
}

// DefaultBranch returns that of the checkout or, if nothing tells, the likeliest.
func (s *Store) DefaultBranch(ctx context.Context) string {
	return s.findDefaultBranch(ctx, &local{s.home, s.home.mainRemote()})[0]
}

func isJobCheckout(variable, root string) bool {
	dir, err := realDir(os.Getenv(variable))
	return os.Getenv(variable) != "" && err == nil && dir == root
}

// findDefaultBranch returns the default branch or, if nothing tells, the likely ones.
func (s *shared) findDefaultBranch(ctx context.Context, l *local) []string {
	if target, err := l.run(ctx, "symbolic-ref", "--quiet", l.trackingPrefix()+"HEAD"); err == nil {
		return []string{strings.TrimPrefix(target, l.trackingPrefix())}
	}
	if branch := defaultBranchFromCI(l.root); branch != "" {
		return []string{branch}
	}
	current, _ := l.run(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	locals := l.refs.below("refs/heads/")
	tracked := l.refs.below(l.trackingPrefix())
	// With nothing ever fetched, the remote may be no more than a name.
	neverFetched := len(tracked) == 0 && !l.isShallow
	if neverFetched && len(locals) <= 1 && (current == "main" || current == "master") {
		return []string{current}
	}
	if branch := s.defaultBranchFromRemote(ctx, l.remote.origin); branch != "" {
		return []string{branch}
	}
	for _, usual := range []string{"main", "master"} {
		if slices.Contains(locals, usual) || slices.Contains(tracked, usual) {
			return []string{usual}
		}
	}
	if neverFetched && len(locals) <= 1 {
		return []string{current, "main", "master"}
	}
	return []string{"main", "master"}
}

func (s *shared) defaultBranchFromRemote(ctx context.Context, from origin) string {
	key := cache.Key("default branch", from.address())
	if !s.options.Offline {
		if refs, err := s.remoteReferences(ctx, from); err == nil && refs.defaultBranch != "" {
			s.remember(key, refs.defaultBranch)
			return refs.defaultBranch
		}
	}
	branch, _ := s.recall(key)
	return branch
}

// defaultBranchFromCI asks GitLab CI or GitHub Actions, if root is the job's own checkout.
func defaultBranchFromCI(root string) string {
	if isJobCheckout("CI_PROJECT_DIR", root) {
		return os.Getenv("CI_DEFAULT_BRANCH")
	}
	if !isJobCheckout("GITHUB_WORKSPACE", root) {
		return ""
	}
	var event struct {
		Repository struct {
			DefaultBranch string `json:"default_branch"`
		} `json:"repository"`
	}
	text, _ := os.ReadFile(os.Getenv("GITHUB_EVENT_PATH"))
	_ = json.Unmarshal(text, &event)
	return event.Repository.DefaultBranch
}
