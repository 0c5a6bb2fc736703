package renderer

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Trail is what one render has asked of the disk, the network and the calendar. With the same answers, it comes out the same.
// Paths below the root are kept from there, so that two checkouts can share a render.
type Trail struct {
	Root      paths.Root
	Questions []Question
	Answers   []string
	// IsSpoiled says that the render depends on something that cannot be asked again.
	IsSpoiled bool

	asked map[Question]bool
}

// Question is one thing that a render depends on.
type Question struct {
	Topic Topic
	// Subject is a path or a URL. Name and Version are those of a chart or a revision.
	Subject, Name, Version string
}

// Topic is what a [Question] is about.
type Topic uint8

const (
	aboutPath Topic = iota
	aboutTree
	aboutDay
	aboutChart
	aboutGit
	aboutURL
)

// Spoil keeps the render out of the cache.
func (t *Trail) Spoil() { t.IsSpoiled = true }

// Path notes where an absolute path leads, and what is there: nothing, a folder, or a file's content.
func (t *Trail) Path(path string) { t.ask(Question{Topic: aboutPath, Subject: Portable(t.Root, path)}) }

// Tree notes all that is below an absolute path.
func (t *Trail) Tree(path string) { t.ask(Question{Topic: aboutTree, Subject: Portable(t.Root, path)}) }

// Day notes today's date.
func (t *Trail) Day() { t.ask(Question{Topic: aboutDay}) }

func (t *Trail) ask(q Question) {
	if !t.IsSpoiled && !t.asked[q] {
		t.add(q, q.answer(context.Background(), t.Root, nil))
	}
}

func (t *Trail) add(q Question, answer string) {
	if t.asked == nil {
		t.asked = map[Question]bool{}
	}
	t.asked[q] = true
	t.Questions = append(t.Questions, q)
	t.Answers = append(t.Answers, answer)
}

// Portable spells an absolute path from the root, if it lies below it.
func Portable(root paths.Root, path string) string {
	if root == "" || !paths.Within(string(root), path) {
		return path
	}
	below, _ := filepath.Rel(string(root), path)
	return below
}

// answer starts with the question, so that no answer can pass for that of another.
func (q Question) answer(ctx context.Context, root paths.Root, downloads Downloads) string {
	var answer string
	switch q.Topic {
	case aboutPath:
		answer = describePath(root, paths.From(string(root), q.Subject))
	case aboutTree:
		answer = describeTree(root, paths.From(string(root), q.Subject), map[string]bool{})
	case aboutDay:
		answer = time.Now().UTC().Format(time.DateOnly)
	default:
		// The path of a download is made from its content. A failed one has none.
		answer, _ = q.download(ctx, downloads)
	}
	return fmt.Sprint(q, answer)
}

func (q Question) download(ctx context.Context, downloads Downloads) (string, error) {
	switch q.Topic {
	case aboutChart:
		return downloads.Chart(ctx, q.Subject, q.Name, q.Version)
	case aboutGit:
		return downloads.Git(ctx, q.Subject, q.Version)
	}
	return downloads.File(ctx, q.Subject)
}

func describePath(root paths.Root, path string) string {
	real, err := paths.Real(path)
	if err != nil {
		return "unreadable"
	}
	var content string
	if info, err := os.Stat(real); err == nil {
		content = info.Mode().Type().String()
	}
	if paths.IsFile(real) {
		file, err := manifest.ReadFile(real, manifest.DefaultMaxSize)
		content = fmt.Sprintf("%x %t", sha256.Sum256(file.Data), err == nil)
	}
	return Portable(root, real) + " " + content
}

// describeTree follows the symlinks that stay inside the root. Any other one fails the render.
func describeTree(root paths.Root, path string, seen map[string]bool) string {
	real, err := root.Resolve(path)
	if err != nil || seen[real] {
		return "not followed"
	}
	seen[real] = true
	var listing strings.Builder
	_ = filepath.WalkDir(real, func(below string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type() == fs.ModeSymlink {
			listing.WriteString(describeTree(root, below, seen))
		}
		fmt.Fprintf(&listing, "%q %q\n", Portable(root, below), describePath(root, below))
		return nil
	})
	return fmt.Sprintf("%x", sha256.Sum256([]byte(listing.String())))
}

// Through returns downloads that note each call in the trail. It returns nil for nil.
func (t *Trail) Through(downloads Downloads) Downloads {
	if downloads == nil {
		return nil
	}
	return notedDownloads{t, downloads}
}

type notedDownloads struct {
	trail     *Trail
	downloads Downloads
}

func (n notedDownloads) Chart(ctx context.Context, repository, name, version string) (string, error) {
	return n.get(ctx, Question{aboutChart, repository, name, version})
}

func (n notedDownloads) Git(ctx context.Context, repoURL, revision string) (string, error) {
	return n.get(ctx, Question{Topic: aboutGit, Subject: repoURL, Version: revision})
}

func (n notedDownloads) File(ctx context.Context, url string) (string, error) {
	return n.get(ctx, Question{Topic: aboutURL, Subject: url})
}

func (n notedDownloads) get(ctx context.Context, q Question) (string, error) {
	path, err := q.download(ctx, n.downloads)
	n.trail.add(q, fmt.Sprint(q, path))
	return path, err
}
