// Package fetch finds what Applications refer to: Git revisions, Helm charts and files behind a URL.
//
// A local checkout is read, and never changed. Everything else is downloaded with the user's own
// Git and Helm credentials into a cache. A commit or an exact chart version is downloaded only if the cache
// lacks it. A branch, range or URL is resolved once for each Store, and the last answer serves offline.
//
// Every path that a Store returns is shared, and must not be written to.
//
// Start at [Store.Tree], [Store.Chart] and [Store.File]. The files git_*, helm_* and oci_* hold one kind of source each.
// The others hold what these share: the use of the cache, HTTP with its limits, and the unpacking of untrusted files.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/lib/parallel"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/redact"
)

// DefaultStallTimeout is how long a download may be silent unless Options says otherwise.
const DefaultStallTimeout = time.Minute

// Options configures a Store.
type Options struct {
	// Dir is somewhere in the user's checkout. It need not be in a Git repository.
	Dir string
	// Repos maps repository URLs to local checkouts. A plain folder stands for every revision.
	Repos map[string]string
	// Aliases are URLs that mean the checkout besides its remotes.
	Aliases []string
	// Base is the revision that the working tree is a change from, if any. A branch that it names means the working tree.
	Base string
	// Offline forbids every connection.
	Offline bool
	// Cache is required. The paths that a Store returns last until it is closed.
	Cache *cache.Cache
	// MaxSize is the most bytes of a file, index or chart, packed or not; a repository may have
	// four times as many. It is manifest.DefaultMaxSize if zero.
	MaxSize int64
	// StallTimeout is DefaultStallTimeout if zero.
	StallTimeout time.Duration
}

// Store is safe for concurrent use.
type Store struct {
	*shared
	// replacement stands in for the working tree in a view made by At or AsCommitted.
	replacement *Tree
}

// shared is what a Store has in common with its views.
type shared struct {
	options Options
	cache   *cache.Cache
	home    *checkout
	// locals is keyed by repositoryKey.
	locals map[string]*local

	helmRepositories func() ([]helmRepository, error)

	trees           parallel.Memo[string, Tree]
	references      parallel.Memo[string, references]
	indexes         parallel.Memo[string, *chartIndex]
	registries      parallel.Memo[string, *registryClient]
	tags            parallel.Memo[string, []string]
	defaultBranches parallel.Memo[string, []string]
	paths           parallel.Memo[string, string]
}

// Tree is a revision of a repository on disk.
type Tree struct {
	Dir string
	// Revision is the commit, or an OCI digest. For a working tree it is HEAD's commit, or "" without one.
	Revision string
	// IsWorkingTree says that Dir is a checkout, or what At put in its place.
	IsWorkingTree bool
	// LayerType is the media type of an OCI artifact's layer.
	LayerType string
}

// Open reads the checkouts' remotes. It makes no connection and writes nothing.
func Open(ctx context.Context, options Options) (*Store, error) {
	home, err := openCheckout(ctx, cmp.Or(options.Dir, "."))
	if err != nil {
		return nil, err
	}
	s := OpenWithoutCheckout(options)
	s.home = home
	s.addRemotes(home)
	for _, repoURL := range options.Aliases {
		s.locals[repositoryKey(repoURL)] = &local{home, home.mainRemote()}
	}
	for _, repoURL := range slices.Sorted(maps.Keys(options.Repos)) {
		given, err := openGiven(ctx, repoURL, options.Repos[repoURL])
		if err != nil {
			return nil, fmt.Errorf("--repo %s: %w", redact.Address(repoURL), err)
		}
		s.locals[repositoryKey(repoURL)] = given
	}
	if options.Base != "" {
		s.adoptWorkingDirectory(ctx)
	}
	return s, nil
}

func (s *Store) addRemotes(c *checkout) {
	for _, remote := range c.remotes {
		for _, key := range remote.keys {
			s.locals[key] = cmp.Or(s.locals[key], &local{c, remote})
		}
	}
}

// OpenWithoutCheckout returns a store in which every URL is downloaded. It ignores Dir, Repos and Aliases.
func OpenWithoutCheckout(options Options) *Store {
	options.MaxSize = cmp.Or(options.MaxSize, manifest.DefaultMaxSize)
	options.StallTimeout = cmp.Or(options.StallTimeout, DefaultStallTimeout)
	return &Store{shared: &shared{
		options:          options,
		cache:            options.Cache,
		home:             &checkout{},
		locals:           map[string]*local{},
		helmRepositories: sync.OnceValues(readHelmRepositories),
	}}
}

// Root returns the top of the checkout, or Options.Dir outside Git.
func (s *Store) Root() string { return s.workingTree(s.home).Dir }

// IsCheckout reports whether repoURL means the checkout that holds Options.Dir.
func (s *Store) IsCheckout(repoURL string) bool {
	onDisk := s.locals[repositoryKey(repoURL)]
	return onDisk != nil && onDisk.root == s.home.root
}

// Tree returns a revision of a Git repository, or the unpacked artifact of an oci:// URL.
func (s *Store) Tree(ctx context.Context, repoURL, revision string) (Tree, error) {
	repoURL = strings.TrimSpace(repoURL)
	revision = cmp.Or(revision, "HEAD")
	onDisk := s.locals[repositoryKey(repoURL)]
	if onDisk != nil && s.meansWorkingTree(ctx, onDisk, revision) {
		return s.workingTree(onDisk.checkout), context.Cause(ctx)
	}
	return s.trees.GetContext(ctx, repositoryAddress(repoURL)+"\x00"+revision, func() (Tree, error) {
		switch {
		case onDisk != nil:
			return s.localTree(ctx, onDisk, revision)
		case strings.HasPrefix(repoURL, ociScheme):
			return s.ociTree(ctx, repoURL, revision)
		}
		origin, err := untrustedOrigin(repoURL)
		if err != nil {
			return Tree{}, err
		}
		return s.remoteTree(ctx, origin, revision)
	})
}

// Git returns the folder of Tree for kustomize, to which a revision such as 1.x is a name and no range.
func (s *Store) Git(ctx context.Context, repoURL, revision string) (dir string, err error) {
	if isHalfName(revision) {
		revision = "refs/" + revision
	}
	if !isRange(revision) {
		tree, err := s.Tree(ctx, repoURL, revision)
		return tree.Dir, err
	}
	if dir, err := s.Git(ctx, repoURL, "refs/heads/"+revision); err == nil {
		return dir, nil
	}
	return s.Git(ctx, repoURL, "refs/tags/"+revision)
}

// PrefixedTag returns the revision that Argo CD takes for a version or range with a tagPrefix. Any other stays as it is.
// See https://github.com/argoproj/argo-cd/blob/v3.5.1/util/versions/tags.go.
func (s *Store) PrefixedTag(ctx context.Context, repoURL, revision, prefix string) (tag string, err error) {
	repoURL = strings.TrimSpace(repoURL)
	if _, err := semver.NewConstraint(revision); err != nil || isCommit(revision) || strings.HasPrefix(repoURL, ociScheme) {
		return revision, nil //nolint:nilerr // It is a name.
	}
	if !isRange(revision) {
		return prefix + revision, nil
	}
	from, err := untrustedOrigin(repoURL)
	if onDisk := s.locals[repositoryKey(repoURL)]; onDisk != nil {
		if tag := onDisk.refs.highestTag(revision, prefix); !onDisk.isGit || (tag != "" && !onDisk.isShallow) {
			return tag, nil
		}
		from, err = onDisk.remote.origin, nil
	}
	if err != nil {
		return "", err
	}
	what := from.describe(prefix + revision)
	resolve := func() (string, error) {
		refs, err := s.remoteReferences(ctx, from)
		if err == nil && refs.highestTag(revision, prefix) == "" {
			err = notFound("%s does not exist", what)
		}
		return refs.highestTag(revision, prefix), err
	}
	err = s.follow(cache.Key("prefixed", from.address(), prefix, revision), what, resolve, func(found string) error {
		tag = found
		return nil
	})
	return tag, err
}

// At returns a view in which a local revision, in any of Git's spellings, replaces the working tree.
func (s *Store) At(ctx context.Context, revision string) (*Store, error) {
	if !s.home.isGit {
		return nil, fmt.Errorf("the revision %q cannot be read, since %s is not in a Git repository", revision, s.home.root)
	}
	home := &local{s.home, s.home.mainRemote()}
	commit := home.commitOf(ctx, revision)
	if commit == "" {
		// A CI checkout has origin/main and no main.
		commit = home.commitOf(ctx, home.trackingPrefix()+revision)
	}
	if commit == "" {
		missing := fmt.Sprintf("the revision %q is not in the checkout; a shallow clone has to fetch it first", revision)
		return nil, cmp.Or(context.Cause(ctx), error(&NotFoundError{missing}))
	}
	// What the working tree goes without is not downloaded for the base either.
	tree, err := s.localCommit(ctx, home, commit, 0, s.home.absentSubmodules...)
	if err != nil {
		return nil, err
	}
	tree.IsWorkingTree = true
	return &Store{s.shared, &tree}, nil
}

// IsAhead reports whether a view made by At has commits that HEAD lacks. A shallow clone cannot tell.
func (s *Store) IsAhead(ctx context.Context) bool {
	lacking, err := s.home.run(ctx, "rev-list", "--max-count=1", s.replacement.Revision, "^HEAD", "--")
	return err == nil && lacking != "" && !s.home.isShallow
}

func (s *Store) workingTree(c *checkout) Tree {
	if s.replacement != nil && c.root == s.home.root {
		return *s.replacement
	}
	return Tree{Dir: c.root, Revision: c.head, IsWorkingTree: true}
}

func realDir(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(absolute); err != nil || !info.IsDir() {
		return "", cmp.Or(err, errors.New(dir+" is not a folder"))
	}
	return filepath.EvalSymlinks(absolute)
}
