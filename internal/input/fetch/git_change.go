package fetch

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/input/cache"
)

// Changed returns the files in which the working tree differs from a view made by At, as sorted paths from the top.
func (s *Store) Changed(ctx context.Context) ([]string, error) {
	tracked, err := s.home.run(ctx, "diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", s.replacement.Revision, "--")
	if err != nil {
		return nil, fmt.Errorf("listing the changed files: %w", err)
	}
	added, err := s.home.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, fmt.Errorf("listing the new files: %w", err)
	}
	files := splitListing(tracked + added)
	slices.Sort(files)
	return slices.Compact(files), nil
}

// splitListing cuts what git prints with -z.
func splitListing(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// IsWorkingTree reports whether a source is read from the working tree of the checkout.
func (s *Store) IsWorkingTree(ctx context.Context, repoURL, revision string) bool {
	return s.IsCheckout(repoURL) && (revision == "" || s.meansWorkingTree(ctx, s.locals[repositoryKey(repoURL)], revision))
}

// IsNamedLike reports whether a URL ends in the same name as one of the checkout's, as that of a fork does.
func (s *Store) IsNamedLike(repoURL string) bool {
	return slices.ContainsFunc(s.home.remotes, func(r remote) bool { return path.Base(r.keys[0]) == path.Base(repositoryKey(repoURL)) })
}

// isTarget reports whether the change that is judged is to be merged into a branch.
func (s *shared) isTarget(ctx context.Context, l *local, branch string) bool {
	if s.options.Base == "" || branch == "" {
		return false
	}
	named, fromCI := l.branchNamed(s.options.Base), targetFromCI(l.root)
	if named+fromCI != "" {
		return branch == named || branch == fromCI
	}
	// A commit is on no one branch. The change may be for any that it leaves at that commit.
	fork, _ := s.paths.GetContext(ctx, cache.Key("fork", l.root, branch), func() (string, error) {
		if tip := l.resolve(ctx, "refs/heads/"+branch); tip != "" {
			return l.run(ctx, "merge-base", tip, "HEAD")
		}
		return "", nil
	})
	base, _ := s.paths.GetContext(ctx, cache.Key("base"), func() (string, error) { return l.commitOf(ctx, s.options.Base), nil })
	return fork != "" && fork == base
}

// branchNamed returns the branch that a revision spells in any of Git's ways, or "".
func (l *local) branchNamed(revision string) string {
	for _, prefix := range []string{"", "refs/heads/", l.remote.name + "/", l.trackingPrefix()} {
		branch, hasPrefix := strings.CutPrefix(revision, prefix)
		if hasPrefix && branch != "HEAD" && l.refs.commits["refs/heads/"+branch]+l.refs.commits[l.trackingPrefix()+branch] != "" {
			return branch
		}
	}
	return ""
}

// targetFromCI asks GitLab CI or GitHub Actions, if root is the job's own checkout.
func targetFromCI(root string) string {
	switch {
	case isJobCheckout("CI_PROJECT_DIR", root):
		return os.Getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
	case isJobCheckout("GITHUB_WORKSPACE", root):
		return os.Getenv("GITHUB_BASE_REF")
	}
	return ""
}

// adoptWorkingDirectory is for Applications that live in one checkout and deploy from another, in which the user is.
// The change is then one to that other.
func (s *Store) adoptWorkingDirectory(ctx context.Context) {
	here, err := openCheckout(ctx, ".")
	if err != nil || !here.isGit || here.root == s.home.root {
		return
	}
	isNamed := false
	for _, onDisk := range s.locals {
		isNamed = isNamed || onDisk.root == here.root
	}
	if isNamed || s.home.mentionsAny(ctx, here.remotes) {
		s.home = here
		s.addRemotes(here)
	}
}

// mentionsAny looks for a repository's path on its host, which all spellings of its URL have.
func (c *checkout) mentionsAny(ctx context.Context, remotes []remote) bool {
	return slices.ContainsFunc(remotes, func(r remote) bool {
		_, name, _ := strings.Cut(r.keys[0], "/")
		lines, _ := c.run(ctx, "grep", "--no-color", "-h", "-i", "-F", "-e", name) // It fails if it finds none.
		isIt := func(word string) bool { return repositoryKey(strings.Trim(word, `"',{}`)) == r.keys[0] }
		return slices.ContainsFunc(strings.Fields(lines), isIt)
	})
}
