package fetch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/input/cache"
)

// checkout is a working tree of the user's, or a plain folder that stands for one.
type checkout struct {
	repository
	root  string
	isGit bool
	// head is HEAD's commit, or "" before the first.
	head      string
	isShallow bool
	// remotes has origin first.
	remotes []remote
	refs    references
	// absentSubmodules has the paths, from the top, of those that are not checked out.
	absentSubmodules []string
}

// remote is a checkout's name for a repository.
type remote struct {
	name string
	origin
	// keys holds the repositoryKey of each of its URLs.
	keys []string
}

// local is a repository for which there is a checkout.
type local struct {
	*checkout
	remote remote
}

func openCheckout(ctx context.Context, dir string) (*checkout, error) {
	dir, err := realDir(dir)
	if err != nil {
		return nil, err
	}
	output, err := repository{dir: dir}.run(ctx, "rev-parse", "--is-shallow-repository", "--show-toplevel")
	if err != nil {
		// Git also fails for a repository of another user, which must not pass for a plain folder.
		if isBelowGit(dir) {
			return nil, fmt.Errorf("reading the Git repository that holds %s: %w", dir, err)
		}
		return &checkout{root: dir}, context.Cause(ctx)
	}
	isShallow, top, _ := strings.Cut(output, "\n")
	root := filepath.Clean(top)
	c := &checkout{repository: repository{dir: root}, root: root, isGit: true, isShallow: isShallow == "true"}
	// show-ref fails in a repository that has no references yet.
	output, _ = c.run(ctx, "show-ref", "--head", "--dereference")
	c.refs = parseReferences(output)
	c.head = c.refs.commits["HEAD"]
	c.remotes = c.readRemotes(ctx)
	c.absentSubmodules = c.findAbsentSubmodules(ctx)
	return c, context.Cause(ctx)
}

func isBelowGit(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
		return true
	}
	parent := filepath.Dir(dir)
	return parent != dir && isBelowGit(parent)
}

func (c *checkout) readRemotes(ctx context.Context) []remote {
	// CI systems keep the checkout's token in its own configuration.
	access := c.config(ctx, `^(http|url|credential)\.|^core\.sshcommand$`, "--local", "--includes")
	// This listing has the URLs as insteadOf rewrites them.
	rewritten, _ := c.run(ctx, "remote", "--verbose")
	var remotes []remote
	for _, entry := range c.config(ctx, `^remote\..*\.url$`) {
		name := strings.TrimSuffix(strings.TrimPrefix(entry.key, "remote."), ".url")
		r := remote{name, origin{c.fromRoot(entry.value), access}, []string{repositoryKey(entry.value)}}
		for line := range strings.Lines(rewritten) {
			if rest, isThis := strings.CutPrefix(line, name+"\t"); isThis {
				address, _, _ := strings.Cut(rest, " (")
				r.keys = append(r.keys, repositoryKey(address))
			}
		}
		if name == "origin" {
			remotes = slices.Insert(remotes, 0, r)
		} else {
			remotes = append(remotes, r)
		}
	}
	return remotes
}

// fromRoot anchors a remote that is a relative path, since fetches run in another folder.
func (c *checkout) fromRoot(address string) string {
	if strings.HasPrefix(address, ".") {
		return filepath.Join(c.root, address)
	}
	return address
}

// mainRemote has no URL if the checkout has no remote.
func (c *checkout) mainRemote() remote {
	if len(c.remotes) == 0 {
		return remote{name: "origin"}
	}
	return c.remotes[0]
}

// openGiven opens the DIR of --repo URL=DIR.
func openGiven(ctx context.Context, repoURL, dir string) (*local, error) {
	dir, err := realDir(dir)
	if err != nil {
		return nil, err
	}
	// A folder within some repository is not that repository.
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return &local{checkout: &checkout{root: dir}}, nil //nolint:nilerr // It is a plain folder.
	}
	c, err := openCheckout(ctx, dir)
	if err != nil {
		return nil, err
	}
	for _, r := range c.remotes {
		if slices.Contains(r.keys, repositoryKey(repoURL)) {
			return &local{c, r}, nil
		}
	}
	r := remote{name: c.mainRemote().name, origin: origin{url: repoURL}}
	if respelled, err := untrustedOrigin(repoURL); err == nil {
		r.origin = respelled
	}
	return &local{c, r}, nil
}

func (l *local) trackingPrefix() string { return "refs/remotes/" + l.remote.name + "/" }

// resolve returns the commit that a revision has in the checkout, or "".
// Unlike commitOf it takes no spelling that Argo CD would not, such as HEAD~1.
func (l *local) resolve(ctx context.Context, revision string) string {
	// The remote-tracking branch is nearer to what Argo CD sees than a local one.
	commit := cmp.Or(
		l.refs.commits[l.trackingPrefix()+strings.TrimPrefix(revision, "refs/heads/")],
		l.refs.resolve(revision),
	)
	if commit == "" && (isCommit(revision) || isAbbreviatedCommit(revision)) {
		return l.commitOf(ctx, revision)
	}
	return commit
}

func (s *shared) localTree(ctx context.Context, l *local, revision string) (Tree, error) {
	// A shallow clone may lack the highest tag of a range.
	if !l.isShallow || !isRange(revision) {
		if commit := l.resolve(ctx, revision); commit != "" {
			return s.localCommit(ctx, l, commit, 0)
		}
	}
	tree, err := s.remoteTree(ctx, l.remote.origin, revision)
	isLocalSpelling := slices.ContainsFunc([]string{"", "refs/", "refs/remotes/"}, func(prefix string) bool {
		return l.refs.commits[prefix+revision] != ""
	})
	if err != nil && isLocalSpelling && !isRange(revision) {
		const message = "Argo CD does not resolve the revision %q; it takes a branch or tag by its name alone, or in full from refs/"
		return Tree{}, cmp.Or(context.Cause(ctx), notFound(message, revision))
	}
	return tree, err
}

// localCommit exports a commit from the checkout, or from its remote if the checkout lacks some of it. It may skip submodules.
func (s *shared) localCommit(ctx context.Context, l *local, commit string, depth int, skipped ...string) (Tree, error) {
	from := l.remote.origin
	entry := from.cacheEntry(commit)
	if skipped != nil {
		entry.Key += "-" + cache.Key(skipped...)[:16]
	}
	dir, err := s.cache.Ensure(ctx, entry, func(dir string) error {
		return s.export(ctx, storedCommit{l.repository, from, commit, depth, skipped}, dir)
	})
	if is[*missingObjectError](err) && from.url != "" {
		return s.remoteCommit(ctx, from, commit, "", depth)
	}
	return Tree{Dir: dir, Revision: commit}, err
}
