package fetch

import (
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/internal/redact"
)

// lazyRegexp compiles on first use, to keep the program's start fast.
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

// repositoryKey is the same for all spellings of a repository's URL, whatever their scheme,
// user, port, letter case, final slash or ".git".
func repositoryKey(repoURL string) string {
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

func trimGitSuffix(repoURL string) string {
	return strings.TrimRight(strings.TrimSuffix(strings.TrimRight(repoURL, "/"), ".git"), "/")
}

// repositoryAddress names a repository in the cache. Unlike repositoryKey it keeps the scheme and
// port, so that what one server sent is never taken for another's.
func repositoryAddress(repoURL string) string { return trimGitSuffix(redact.Address(repoURL)) }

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
	const format = "the repository %q is not an https, http, ssh or git URL; --repo URL=DIR names a local one"
	return origin{}, refused(format, redact.Address(repoURL))
}

// parseHTTP accepts only http and https URLs.
func parseHTTP(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || !isHTTP(parsed) {
		return nil, refused("%q is not an http or https URL", redact.Address(address))
	}
	return parsed, nil
}

func isHTTP(address *url.URL) bool { return address.Scheme == "http" || address.Scheme == "https" }
