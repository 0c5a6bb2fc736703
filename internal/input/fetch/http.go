package fetch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/preadmit/preadmit/internal/input/cache"
)

// request is a download.
type request struct {
	url    *url.URL
	header http.Header
	// form makes it a POST.
	form url.Values
	// transport is http.DefaultTransport if nil.
	transport http.RoundTripper
	// isArchive keeps the bytes as they are. Go would unpack a .tgz that a server labels as encoded with gzip.
	isArchive bool
}

// statusError is a server's answer other than 200 and 404.
type statusError struct {
	code int
	// challenge is the WWW-Authenticate header.
	challenge string
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", e.code, http.StatusText(e.code))
	if e.code == http.StatusUnauthorized || e.code == http.StatusForbidden {
		text += "; credentials are missing or wrong"
	}
	return text
}

// get copies a response's body, of at most MaxSize bytes, to into.
func (s *shared) get(ctx context.Context, r request, into io.Writer) (http.Header, error) {
	address := Redact(r.url.String())
	watch := newWatchdog(ctx, s.options.StallTimeout)
	defer watch.stop()
	unreachable := func(err error) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if cause := context.Cause(watch.ctx); cause != nil {
			err = cause
		} else if failure, hasURL := errors.AsType[*url.Error](err); hasURL {
			err = failure.Err
		}
		return &UnreachableError{address, err}
	}

	response, err := r.send(watch.ctx)
	if err != nil {
		return nil, unreachable(err)
	}
	defer func() { _ = response.Body.Close() }()
	switch {
	case response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusGone:
		return nil, notFound("%s does not exist", address)
	case response.StatusCode != http.StatusOK:
		return nil, unreachable(&statusError{response.StatusCode, response.Header.Get("WWW-Authenticate")})
	case response.ContentLength > s.options.MaxSize:
		return nil, tooLarge(address, s.options.MaxSize)
	}
	_, err = io.Copy(&watchedWriter{into, s.options.MaxSize, watch.feed}, response.Body)
	switch {
	case errors.Is(err, errTooMuchOutput):
		return nil, tooLarge(address, s.options.MaxSize)
	case err != nil && !is[*os.PathError](err):
		return nil, unreachable(err)
	}
	return response.Header, err
}

func (r request) send(ctx context.Context) (*http.Response, error) {
	method := http.MethodGet
	if r.form != nil {
		method = http.MethodPost
	}
	outgoing, err := http.NewRequestWithContext(ctx, method, r.url.String(), strings.NewReader(r.form.Encode()))
	if err != nil {
		return nil, err
	}
	if r.header != nil {
		outgoing.Header = r.header.Clone()
	}
	if r.form != nil {
		outgoing.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if r.isArchive {
		outgoing.Header.Set("Accept-Encoding", "identity")
	}
	outgoing.Header.Set("User-Agent", "preadmit")
	client := http.Client{Transport: r.transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) >= 10 || r.form != nil {
			return errors.New("too many redirects")
		}
		// Go would pass credentials on to another port or a subdomain, and the query in the Referer.
		next.Header.Del("Referer")
		if !sameServer(next.URL, r.url) {
			next.Header.Del("Authorization")
		}
		return nil
	}}
	return client.Do(outgoing)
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
	key, name, what := cache.Key("file", address), fileNameOf(parsed), Redact(address)
	return s.paths.get(ctx, key, func() (path string, err error) {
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
	digest, err := save(filepath.Join(staged, name), func(file io.Writer) error {
		_, err := s.get(ctx, request{url: from}, file)
		return err
	})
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
