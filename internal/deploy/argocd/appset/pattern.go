package appset

import (
	"path"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/preadmit/preadmit/internal/manifest"
)

// matcher tests a slash-separated path from a repository's root.
type matcher func(name string) bool

// directoryPattern keeps * within one segment. As in Argo CD, a malformed pattern matches nothing.
func directoryPattern(pattern manifest.Field) (matcher, error) {
	return func(name string) bool {
		matches, _ := path.Match(pattern.Text(), name)
		return matches
	}, nil
}

// fileGlob keeps * within one segment, and has ** and {a,b}.
func fileGlob(field manifest.Field) (matcher, error) {
	pattern := strings.TrimPrefix(path.Clean(field.Text()), "/")
	if !doublestar.ValidatePattern(pattern) {
		return nil, errorAt(field.Path, "%q is not a valid glob", field.Text())
	}
	return func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) }, nil
}

// pathspec matches as `git ls-files` does: * crosses slashes, and a folder stands for its files.
func pathspec(field manifest.Field) (matcher, error) {
	pattern, isGlob := strings.CutPrefix(field.Text(), ":(glob)")
	if strings.HasPrefix(pattern, ":") {
		return nil, &skipError{Skipped{field.Path, "of Git's pathspec magic, only :(glob) is supported"}}
	}
	clean := path.Clean(pattern)
	if path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../") {
		return nil, errorAt(field.Path, "%q is outside the repository", pattern)
	}
	folder := clean + "/"
	if strings.HasSuffix(pattern, "/") && clean != "." {
		clean = folder
	}
	wildcards, err := regexp.Compile(wildcardExpression(clean))
	return func(name string) bool {
		switch {
		case clean == "." || name == clean || strings.HasPrefix(name, folder):
			return true
		case isGlob:
			return doublestar.MatchUnvalidated(clean, name)
		}
		return err == nil && wildcards.MatchString(name)
	}, nil
}

var wildcardToken = regexp.MustCompile(`(?s)\[[!^]?\]?(?:\[:[a-z]+:\]|\\.|[^\]])*\]|\\.|\*+|.`)

func wildcardExpression(pattern string) string {
	return `(?s)^` + wildcardToken.ReplaceAllStringFunc(pattern, func(token string) string {
		switch {
		case token[0] == '*':
			return ".*"
		case token == "?":
			return "."
		case strings.HasPrefix(token, "[!"):
			return "[^" + token[2:]
		case token[0] == '[':
			return token
		}
		return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
	}) + `$`
}
