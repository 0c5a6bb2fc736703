package fetch

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// The modes of a Git tree's entries.
const (
	executableMode = "100755"
	symlinkMode    = "120000"
	submoduleMode  = "160000"
)

type treeEntry struct{ mode, object, path string }

// missingObjectError is for a shallow or partial clone that lacks a part of a commit.
type missingObjectError struct{ commit string }

func (e *missingObjectError) Error() string {
	return "the repository lacks some of the commit " + e.commit
}

func (s *shared) maxTreeSize() int64 { return 4 * min(s.options.MaxSize, 1<<60) }

// export writes a commit's files into dir. It reads objects itself, because `git archive` obeys
// export-ignore, and a checkout runs the filters that the commit's .gitattributes choose.
func (s *shared) export(ctx context.Context, repo repository, from origin, commit, dir string, depth int) error {
	listing, err := repo.run(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	if err != nil {
		return cmp.Or(context.Cause(ctx), error(&missingObjectError{commit}))
	}
	var blobs, submodules []treeEntry
	for line := range strings.SplitSeq(listing, "\x00") {
		header, path, _ := strings.Cut(line, "\t")
		switch fields := strings.Fields(header); {
		case len(fields) != 3:
		case fields[0] == submoduleMode:
			submodules = append(submodules, treeEntry{fields[0], fields[2], path})
		default:
			blobs = append(blobs, treeEntry{fields[0], fields[2], path})
		}
	}
	return writeTree(dir, from.describe(commit), s.maxTreeSize(), func(w *treeWriter) error {
		if err := exportBlobs(ctx, repo, commit, blobs, w); err != nil {
			return err
		}
		return s.exportSubmodules(ctx, repo, from, commit, submodules, w, depth)
	})
}

func exportBlobs(ctx context.Context, repo repository, commit string, blobs []treeEntry, w *treeWriter) error {
	var objects strings.Builder
	for _, blob := range blobs {
		objects.WriteString(blob.object + "\n")
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := repo.command(running, "cat-file", "--batch", "--buffer")
	cmd.Stdin = strings.NewReader(objects.String())
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("running git: %w", err)
	}
	batch := bufio.NewReader(stdout)
	for _, blob := range blobs {
		if err = exportBlob(batch, blob, w); err != nil {
			stop()
			break
		}
	}
	_ = cmd.Wait()
	if errors.Is(err, io.EOF) {
		return cmp.Or(context.Cause(ctx), error(&missingObjectError{commit}))
	}
	return err
}

// exportBlob reads "OBJECT blob SIZE\nCONTENT\n". It returns io.EOF if the content is not all there.
func exportBlob(batch *bufio.Reader, blob treeEntry, w *treeWriter) error {
	header, _ := batch.ReadString('\n')
	size, err := strconv.ParseInt(strings.TrimSpace(strings.TrimPrefix(header, blob.object+" blob ")), 10, 64)
	if err != nil {
		return io.EOF
	}
	content := io.LimitReader(batch, size)
	if blob.mode == symlinkMode {
		err = w.symlink(blob.path, content)
	} else {
		err = w.file(blob.path, content, blob.mode == executableMode)
	}
	if err != nil {
		return err
	}
	_, err = batch.Discard(1)
	return err
}
