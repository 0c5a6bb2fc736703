package kustomize

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/preadmit/preadmit/internal/input/render/renderer"
)

// gitBase is a folder of a Git repository, as a kustomization names it. The forms are those of
// https://github.com/kubernetes-sigs/kustomize/blob/master/examples/remoteBuild.md.
type gitBase struct {
	repository, revision, path string
	// marked says that the URL has ".git", "//", "_git/" or a revision, so it is hardly that of a file.
	marked bool
}

var (
	remoteEntry = regexp.MustCompile(`^(?i:git::)?(?:(?i:(?:ssh|https?|file)://|github\.com[/:])|[a-zA-Z][a-zA-Z0-9-]*@)`)
	gitHub      = regexp.MustCompile(`^(?i:(ssh://)|https?://)?([a-zA-Z][a-zA-Z0-9-]*@)?(?i:github\.com)[/:]`)
	gitHost     = regexp.MustCompile(`^(?i:file://|(?:ssh|https?)://[^/]+/)|^[^@/]+@[^:/]+[:/]`)
)

// looksRemote reports whether kustomize might take an entry for a URL.
func looksRemote(entry string) bool { return remoteEntry.MatchString(entry) || renderer.IsURL(entry) }

func parseGitBase(entry string) (base gitBase, ok bool) {
	address, query, _ := strings.Cut(entry, "?")
	if parameters, err := url.ParseQuery(query); err == nil {
		base.revision = cmp.Or(parameters.Get("ref"), parameters.Get("version"))
	}
	if strings.HasPrefix(strings.ToLower(address), "git::") {
		address = address[len("git::"):]
	}
	host := gitHost.FindString(address)
	rest := address[len(host):]
	if match := gitHub.FindStringSubmatch(address); match != nil {
		host = "https://github.com/"
		rest = address[len(match[0]):]
		if match[1]+match[2] != "" {
			host = match[2] + "github.com:"
		}
	}
	end, marked := endOfRepository(rest)
	if !marked && strings.EqualFold(host, "file://") {
		end = len(rest)
	}
	if host == "" || end <= 0 {
		return base, false
	}
	base.repository = host + rest[:end]
	base.path = strings.TrimLeft(rest[end:], "/")
	base.marked = marked || base.revision != ""
	return base, filepath.IsLocal(cmp.Or(base.path, "."))
}

// endOfRepository returns where the folder starts in a URL's path: at a marker, or else after OWNER/NAME.
func endOfRepository(path string) (end int, marked bool) {
	endOfSegment := func(start int) int {
		segment, _, _ := strings.Cut(path[start:], "/")
		return start + len(segment)
	}
	if i := strings.Index(path, "_git/"); i >= 0 {
		return endOfSegment(i + len("_git/")), true
	}
	if i := strings.Index(path, "//"); i >= 0 {
		return i, true
	}
	if i := strings.Index(path, ".git"); i >= 0 {
		return i + len(".git"), true
	}
	if i := strings.Index(path, "/"); i >= 0 {
		return endOfSegment(i + 1), false
	}
	return 0, false
}
