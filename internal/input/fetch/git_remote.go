package fetch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/redact"
)

// origin is a URL that git may fetch from, with the settings that give access to it.
type origin struct {
	url      string
	settings []setting
}

func (o origin) address() string { return repositoryAddress(o.url) }

// cacheEntry names the repository too, so that a commit is never found in one that lacks it.
func (o origin) cacheEntry(commit string) cache.Entry {
	return cache.Entry{Area: cache.Trees, Key: commit + "-" + cache.Key(o.address())[:16]}
}

func (o origin) describe(revision string) string {
	return fmt.Sprintf("the revision %q of %s", revision, redact.Address(o.url))
}

func (s *shared) remoteTree(ctx context.Context, from origin, revision string) (tree Tree, err error) {
	if isCommit(revision) {
		return s.remoteCommit(ctx, from, strings.ToLower(revision), "", 0)
	}
	key := cache.Key("revision", from.address(), revision)
	abbreviationKey := cache.Key("commit", from.address(), revision)
	if commit, found := s.recall(abbreviationKey); found {
		return s.remoteCommit(ctx, from, commit, "", 0)
	}
	var name string
	resolve := func() (string, error) {
		refs, err := s.remoteReferences(ctx, from)
		if err != nil {
			return "", err
		}
		if commit := refs.resolve(revision); commit != "" {
			name = refs.nameOf(commit)
			return commit, nil
		}
		if !isAbbreviatedCommit(revision) {
			return "", notFound("%s does not exist", from.describe(revision))
		}
		commit, err := s.fetchAbbreviated(ctx, from, revision)
		if err != nil {
			return "", err
		}
		s.remember(abbreviationKey, commit)
		return commit, nil
	}
	err = s.follow(key, from.describe(revision), resolve, func(commit string) (err error) {
		tree, err = s.remoteCommit(ctx, from, commit, name, 0)
		return err
	})
	return tree, err
}

func (s *shared) remoteReferences(ctx context.Context, from origin) (references, error) {
	return s.references.GetContext(ctx, from.address(), func() (references, error) {
		scratch, remove, err := s.scratch(ctx, from)
		if err != nil {
			return references{}, err
		}
		defer remove()
		output, err := s.connect(ctx, scratch, from, "ls-remote", "--symref", "--", from.url)
		return parseReferences(output), err
	})
}

// remoteCommit fetches a commit. name is a reference that points at it, or "". depth counts the submodules above it.
func (s *shared) remoteCommit(ctx context.Context, from origin, commit, name string, depth int) (Tree, error) {
	dir, err := s.download(ctx, from.cacheEntry(commit), from.describe(commit), func(dir string) error {
		scratch, remove, err := s.scratch(ctx, from)
		if err != nil {
			return err
		}
		defer remove()
		if err := s.fetchCommit(ctx, scratch, from, commit, name); err != nil {
			return err
		}
		return s.export(ctx, storedCommit{scratch, from, commit, depth, nil}, dir)
	})
	return Tree{Dir: dir, Revision: commit}, err
}

func (s *shared) fetchCommit(ctx context.Context, scratch repository, from origin, commit, name string) error {
	// Every server gives a reference, while some refuse a commit by its hash.
	want := commit
	if name != "" {
		want = name
	}
	_, err := s.connect(ctx, scratch, from, "fetch", "--progress", "--no-tags", "--no-recurse-submodules", "--depth=1", "--", from.url, want)
	if err == nil && scratch.commitOf(ctx, commit) != "" {
		return nil
	}
	if err != nil && !mayNeedHistory(err) {
		return err
	}
	if err := s.fetchHistory(ctx, scratch, from); err != nil {
		return err
	}
	if scratch.commitOf(ctx, commit) == "" {
		return notFound("%s does not exist", from.describe(commit))
	}
	return nil
}

// mayNeedHistory reports whether a server was reached, and turned down the request for one commit.
func mayNeedHistory(err error) bool {
	return is[*UnreachableError](err) && commitRefusal().MatchString(err.Error())
}

var commitRefusal = lazyRegexp(`not our ref|unadvertised object|couldn't find remote ref|shallow|not valid|remote error|bad object`)

func (s *shared) fetchHistory(ctx context.Context, scratch repository, from origin) error {
	args := []string{"fetch", "--progress", "--no-recurse-submodules"}
	if _, err := os.Stat(filepath.Join(scratch.dir, "shallow")); err == nil {
		args = append(args, "--unshallow")
	}
	_, err := s.connect(ctx, scratch, from, append(args, "--", from.url, "+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")...)
	return err
}

// fetchAbbreviated caches the commit's tree at once, to spare a second download.
func (s *shared) fetchAbbreviated(ctx context.Context, from origin, abbreviation string) (commit string, err error) {
	scratch, remove, err := s.scratch(ctx, from)
	if err != nil {
		return "", err
	}
	defer remove()
	if err := s.fetchHistory(ctx, scratch, from); err != nil {
		return "", err
	}
	commit = scratch.commitOf(ctx, abbreviation)
	if commit == "" {
		return "", notFound("%s does not exist", from.describe(abbreviation))
	}
	_, err = s.cache.Ensure(ctx, from.cacheEntry(commit), func(dir string) error {
		return s.export(ctx, storedCommit{scratch, from, commit, 0, nil}, dir)
	})
	return commit, err
}

// scratch makes an empty repository, without the hooks of the user's template.
func (s *shared) scratch(ctx context.Context, from origin) (scratch repository, remove func(), err error) {
	dir, remove, err := s.cache.Stage()
	if err != nil {
		return repository{}, nil, err
	}
	scratch = repository{dir: dir, isScratch: true, settings: from.settings}
	if _, err := scratch.run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format=sha1"); err != nil {
		remove()
		return repository{}, nil, err
	}
	return scratch, remove, nil
}

// connect runs a git command that uses the network, and ends it if it stalls or downloads too much.
func (s *shared) connect(ctx context.Context, scratch repository, from origin, args ...string) (string, error) {
	watch := newWatchdog(ctx, s.options.StallTimeout)
	defer watch.stop()
	git := scratch.command(args...)
	git.OnOutput = func() {
		watch.feed()
		if sizeOfFiles(filepath.Join(scratch.dir, "objects", "pack")) > s.maxTreeSize() {
			watch.cancel(tooLarge("the repository "+redact.Address(from.url), s.maxTreeSize()))
		}
	}
	output, err := gitOutput(watch.ctx, git)
	if err == nil || ctx.Err() != nil || is[*RefusedError](err) {
		return output, err
	}
	return "", &UnreachableError{redact.Address(from.url), err}
}

func sizeOfFiles(dir string) (size int64) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}
