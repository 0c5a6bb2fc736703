package fetch

import (
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/internal/redact"
)

// Expressions are compiled on first use, to keep the program's start fast.
func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	// urlParts gives the host and path of scheme://user@host:port/path.
	urlParts = lazyRegexp(`^[a-z][a-z0-9+.-]*://(?:[^/]*@)?(\[[^\]]*\]|[^/:]*)(?::\d*)?[:/]?(.*)$`)
	// scpParts gives the user, host and path of user@host:path, user@host/path and host:path.
	scpParts = lazyRegexp(`^(?:([\w~][\w.~+-]*@)(\w[\w.-]*)[:/]|(\w[\w.-]+):)([^:-].*)$`)
	argoSSH  = lazyRegexp(`^(?:ssh://)?[^/:]*@[^@]+$`)
)

// RepositoryKey is the same for all spellings of a repository's URL, whatever their scheme,
// user, port, letter case, final slash or ".git".
func RepositoryKey(repoURL string) string {
	key := strings.ToLower(strings.TrimSpace(repoURL))
	if path, isFile := strings.CutPrefix(key, "file://"); isFile {
		key = path
	} else if strings.HasPrefix(key, ociScheme) {
		// A forge may serve an artifact and a Git repository under one name.
		return strings.TrimRight(key, "/")
	} else if parts := urlParts().FindStringSubmatch(key); parts != nil {
		key = parts[1] + "/" + strings.TrimLeft(parts[2], "/")
	} else if parts := scpParts().FindStringSubmatch(key); parts != nil {
		key = parts[2] + parts[3] + "/" + strings.TrimLeft(parts[4], "/")
	}
	return trimGitSuffix(key)
}

// SameRepository reports whether two URLs have one RepositoryKey.
func SameRepository(a, b string) bool { return RepositoryKey(a) == RepositoryKey(b) }

// ArgoCDRepositoryKey is the form in which Argo CD compares URLs, for $ref sources and AppProjects.
// Letter case and ".git" do not matter there; the scheme, user, port and a final slash do.
func ArgoCDRepositoryKey(repoURL string) string {
	key := strings.ToLower(strings.TrimSpace(repoURL))
	if argoSSH().MatchString(key) && !strings.HasPrefix(key, "ssh://") {
		key = "ssh://" + strings.Replace(key, ":", "/", 1)
	}
	parsed, err := url.Parse(strings.TrimSuffix(key, ".git"))
	if err != nil || parsed.String() == "" {
		return repoURL
	}
	return strings.TrimPrefix(parsed.String(), "ssh://")
}

// SameForArgoCD reports whether Argo CD takes two URLs for one repository.
func SameForArgoCD(a, b string) bool {
	return a != "" && ArgoCDRepositoryKey(a) == ArgoCDRepositoryKey(b)
}

// Redact takes the credentials and the query out of a URL, or out of each URL in a message.
func Redact(text string) string { return redact.Address(text) }

func trimGitSuffix(repoURL string) string {
	return strings.TrimRight(strings.TrimSuffix(strings.TrimRight(repoURL, "/"), ".git"), "/")
}

// repositoryAddress names a repository in the cache. Unlike RepositoryKey it keeps the scheme and
// port, so that what one server sent is never taken for another's.
func repositoryAddress(repoURL string) string { return trimGitSuffix(Redact(repoURL)) }

// untrustedOrigin accepts only URLs that Git fetches over the network, without a helper of the URL's choice.
func untrustedOrigin(repoURL string) (origin, error) {
	scheme, _, hasScheme := strings.Cut(repoURL, "://")
	switch {
	case strings.ContainsFunc(repoURL, func(r rune) bool { return r < ' ' }):
	case hasScheme && (scheme == "https" || scheme == "http" || scheme == "ssh" || scheme == "git"):
		parsed, err := url.Parse(repoURL)
		if err == nil && parsed.Hostname() != "" && parsed.Host[0] != '-' && !strings.HasPrefix(parsed.User.Username(), "-") {
			return origin{url: repoURL}, nil
		}
	case !hasScheme:
		if parts := scpParts().FindStringSubmatch(repoURL); parts != nil {
			return origin{url: parts[1] + parts[2] + parts[3] + ":" + parts[4]}, nil
		}
	}
	return origin{}, refused("the repository %q is not an https, http, ssh or git URL; --repo URL=DIR names a local one", Redact(repoURL))
}

// parseHTTP accepts only http and https URLs.
func parseHTTP(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, refused("%q is not an http or https URL", Redact(address))
	}
	return parsed, nil
}
