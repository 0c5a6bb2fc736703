package fetch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/redact"
)

const userAgent = "preadmit"

// request is a download.
type request struct {
	url    *url.URL
	header http.Header
	// transport is http.DefaultTransport if nil.
	transport http.RoundTripper
}

// statusError is a server's answer other than 200.
type statusError int

func (code statusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", code, http.StatusText(int(code)))
	if code == http.StatusUnauthorized || code == http.StatusForbidden {
		text += "; credentials are missing or wrong"
	}
	return text
}

func (code statusError) isMissing() bool {
	return code == http.StatusNotFound || code == http.StatusGone
}

// get copies a response's body to into.
func (s *shared) get(ctx context.Context, r request, into io.Writer) error {
	address := redact.Address(r.url.String())
	outgoing, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url.String(), nil)
	if err != nil {
		return s.downloadError(ctx, address, err)
	}
	maps.Copy(outgoing.Header, r.header)
	outgoing.Header.Set("User-Agent", userAgent)
	response, err := newHTTPClient(cmp.Or(r.transport, http.DefaultTransport), s.options).Do(outgoing)
	if err != nil {
		return s.downloadError(ctx, address, err)
	}
	defer func() { _ = response.Body.Close() }()
	if status := statusError(response.StatusCode); status.isMissing() {
		return notFound("%s does not exist", address)
	} else if status != http.StatusOK {
		return s.downloadError(ctx, address, status)
	}
	_, err = io.Copy(into, response.Body)
	return s.downloadError(ctx, address, err)
}

// downloadError gives an error of a download its type. It returns nil for nil.
func (s *shared) downloadError(ctx context.Context, address string, err error) error {
	if failure, hasURL := errors.AsType[*url.Error](err); hasURL {
		err = failure.Err
	}
	_, isOfDisk := err.(*os.PathError) //nolint:errorlint // A wrapped one is about a login file, and so about access.
	switch {
	case err == nil, isOfDisk, is[*RefusedError](err):
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errTooLarge):
		return tooLarge(address, s.options.MaxSize)
	}
	// A library's message may quote a signed URL, or a server's own words.
	return &UnreachableError{address, errors.New(redact.Line(redact.Address(err.Error())))}
}

// newHTTPClient returns a client that holds each response to the size limit and the stall timeout.
func newHTTPClient(base http.RoundTripper, options Options) *http.Client {
	return &http.Client{Transport: watchedTransport{base, options.MaxSize, options.StallTimeout}, CheckRedirect: checkRedirect}
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	// The only POST is a login, whose body must not go to another address.
	if len(via) >= 10 || via[0].Method == http.MethodPost {
		return errors.New("too many redirects")
	}
	// Go would pass credentials on to another port or a subdomain, and the query in the Referer.
	next.Header.Del("Referer")
	first := via[0].URL
	isUpgrade := first.Scheme == "http" && next.URL.Scheme == "https" && strings.EqualFold(first.Hostname(), next.URL.Hostname())
	if !sameServer(next.URL, first) && !isUpgrade {
		next.Header.Del("Authorization")
	}
	return nil
}

func sameServer(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }

// save creates a file from what write produces, and returns its SHA-256.
func save(name string, write func(io.Writer) error) (digest string, err error) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	err = write(io.MultiWriter(file, hash))
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	return hex.EncodeToString(hash.Sum(nil)), err
}

// File downloads an http or https URL. The file's name ends as the URL's does.
func (s *Store) File(ctx context.Context, address string) (path string, err error) {
	parsed, err := parseHTTP(address)
	if err != nil {
		return "", err
	}
	key := cache.Key("file", address)
	name := fileNameOf(parsed)
	what := redact.Address(address)
	return s.paths.GetContext(ctx, key, func() (path string, err error) {
		err = s.follow(key, what, func() (string, error) { return s.downloadFile(ctx, parsed, name) }, func(fileKey string) error {
			dir, err := s.downloaded(ctx, cache.Entry{Area: cache.Files, Key: fileKey}, what)
			path = filepath.Join(dir, name)
			return err
		})
		return path, err
	})
}

// downloadFile names the entry by its content, so that a file that another run is reading never changes.
func (s *shared) downloadFile(ctx context.Context, from *url.URL, name string) (key string, err error) {
	staged, remove, err := s.cache.Stage()
	if err != nil {
		return "", err
	}
	defer remove()
	digest, err := save(filepath.Join(staged, name), func(file io.Writer) error { return s.get(ctx, request{url: from}, file) })
	if err != nil {
		return "", err
	}
	key = cache.Key(digest, name)
	_, err = s.cache.Ensure(ctx, cache.Entry{Area: cache.Files, Key: key}, func(dir string) error {
		return os.Rename(filepath.Join(staged, name), filepath.Join(dir, name))
	})
	return key, err
}

var plainFileName = lazyRegexp(`^\w[\w.+-]{0,120}$`)

func fileNameOf(address *url.URL) string {
	if name := path.Base(address.Path); plainFileName().MatchString(name) && filepath.IsLocal(name) {
		return name
	}
	return "file"
}
