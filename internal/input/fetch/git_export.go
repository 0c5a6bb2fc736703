package fetch

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/internal/lib/program"
)

// The modes of a Git tree's entries.
const (
	executableMode = "100755"
	symlinkMode    = "120000"
	submoduleMode  = "160000"
)

type treeEntry struct{ mode, object, path string }

// storedCommit is a commit in a repository on disk.
type storedCommit struct {
	repo repository
	from origin
	hash string
	// depth counts the submodules above it.
	depth int
	// skipped has the paths of submodules that are left out.
	skipped []string
}

// missingObjectError is for a shallow or partial clone that lacks a part of a commit.
type missingObjectError struct{ commit string }

func (e *missingObjectError) Error() string {
	return "the repository lacks some of the commit " + e.commit
}

func (s *shared) maxTreeSize() int64 { return 4 * min(s.options.MaxSize, 1<<60) }

// export writes a commit's files into dir. It reads objects itself, because `git archive` obeys
// export-ignore, and a checkout runs the filters that the commit's .gitattributes choose.
func (s *shared) export(ctx context.Context, c storedCommit, dir string) error {
	blobs, submodules, err := c.list(ctx)
	if err != nil {
		return err
	}
	return writeTree(dir, c.from.describe(c.hash), s.maxTreeSize(), func(w *treeWriter) error {
		err := readBlobs(ctx, c.repo, c.hash, blobs, func(blob treeEntry, content io.Reader) error {
			if blob.mode == symlinkMode {
				return w.symlink(blob.path, content)
			}
			return w.file(blob.path, content, blob.mode == executableMode)
		})
		if err != nil {
			return err
		}
		return s.exportSubmodules(ctx, c, submodules, w)
	})
}

func (c storedCommit) list(ctx context.Context) (blobs, submodules []treeEntry, err error) {
	listing, err := c.repo.run(ctx, "ls-tree", "-r", "-z", "--full-tree", c.hash)
	if err != nil {
		return nil, nil, cmp.Or(context.Cause(ctx), error(&missingObjectError{c.hash}))
	}
	for line := range strings.SplitSeq(listing, "\x00") {
		header, path, _ := strings.Cut(line, "\t")
		switch fields := strings.Fields(header); {
		case len(fields) != 3:
		case fields[0] == submoduleMode && slices.Contains(c.skipped, path):
		case fields[0] == submoduleMode:
			submodules = append(submodules, treeEntry{fields[0], fields[2], path})
		default:
			blobs = append(blobs, treeEntry{fields[0], fields[2], path})
		}
	}
	return blobs, submodules, nil
}

// blobUser must read the content to its end, or fail.
type blobUser func(blob treeEntry, content io.Reader) error

func readBlobs(ctx context.Context, repo repository, commit string, blobs []treeEntry, use blobUser) error {
	var objects strings.Builder
	for _, blob := range blobs {
		objects.WriteString(blob.object + "\n")
	}
	git := repo.command("cat-file", "--batch", "--buffer")
	git.Stdin = strings.NewReader(objects.String())
	err := git.Stream(ctx, func(stdout io.Reader) error {
		batch := bufio.NewReader(stdout)
		for _, blob := range blobs {
			if err := readBlob(batch, blob, use); err != nil {
				return err
			}
		}
		return nil
	})
	if is[*program.StartError](err) {
		return fmt.Errorf("running git: %w", err)
	}
	if errors.Is(err, io.EOF) {
		return cmp.Or(context.Cause(ctx), error(&missingObjectError{commit}))
	}
	return err
}

// readBlob reads "OBJECT blob SIZE\nCONTENT\n". It returns io.EOF if the content is not all there.
func readBlob(batch *bufio.Reader, blob treeEntry, use blobUser) error {
	header, _ := batch.ReadString('\n')
	size, err := strconv.ParseInt(strings.TrimSpace(strings.TrimPrefix(header, blob.object+" blob ")), 10, 64)
	if err != nil {
		return io.EOF
	}
	if err := use(blob, io.LimitReader(batch, size)); err != nil {
		return err
	}
	_, err = batch.Discard(1)
	return err
}
