package fetch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/retry"
)

// dockerHubNames are the names under which a login to Docker Hub may be stored. The last is the host that serves it.
var dockerHubNames = []string{"https://index.docker.io/v1/", "docker.io", "index.docker.io", dockerHubHost}

const dockerHubHost = "registry-1.docker.io"

// registryClient sends the requests of oras to one registry, with retries and the user's login.
type registryClient struct {
	host        string
	auth        auth.Client
	isPlainHTTP atomic.Bool
}

func newRegistryClient(host string, options Options) *registryClient {
	names := []string{host}
	if slices.Contains(dockerHubNames, host) {
		host, names = dockerHubHost, dockerHubNames
	}
	return &registryClient{host: host, auth: auth.Client{
		// The watchdog is outside the retries, so that they do not multiply the wait for a silent registry.
		Client:   newHTTPClient(loginTransport{retry.NewTransport(nil)}, options),
		Header:   http.Header{"User-Agent": {userAgent}},
		ClientID: userAgent,
		Cache:    auth.NewCache(),
		Credential: func(ctx context.Context, _ string) (auth.Credential, error) {
			return findLogin(ctx, names, options.StallTimeout)
		},
	}}
}

// Do sets the server itself, since oras would follow a link to the next page of tags to any other.
func (c *registryClient) Do(request *http.Request) (*http.Response, error) {
	request.URL.Scheme = "https"
	if c.isPlainHTTP.Load() {
		request.URL.Scheme = "http"
	}
	request.URL.Host, request.Host = c.host, c.host
	response, err := c.auth.Do(request)
	// As for Docker, a registry on the loopback interface may do without TLS.
	if errors.Is(err, http.ErrSchemeMismatch) && request.URL.Scheme == "https" && isLoopback(request.URL) {
		c.isPlainHTTP.Store(true)
		return c.Do(request)
	}
	return response, err
}

// loginTransport keeps a login from crossing the network unencrypted, to a token service that a registry without TLS names.
type loginTransport struct{ base http.RoundTripper }

func (t loginTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	hasLogin := request.Method == http.MethodPost || request.Header.Get("Authorization") != ""
	if hasLogin && request.URL.Scheme != "https" && !isLoopback(request.URL) {
		return nil, errors.New("the registry names no https service for its tokens")
	}
	return t.base.RoundTrip(request)
}

func isLoopback(address *url.URL) bool {
	return address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
}

// findLogin looks where Helm does: in its own file, then in Docker's.
func findLogin(ctx context.Context, names []string, timeout time.Duration) (auth.Credential, error) {
	files := []string{helmConfigFile("HELM_REGISTRY_CONFIG", "registry", "config.json")}
	if dir := os.Getenv("DOCKER_CONFIG"); dir != "" {
		files = append(files, filepath.Join(dir, "config.json"))
	} else if home, err := os.UserHomeDir(); err == nil {
		files = append(files, filepath.Join(home, ".docker", "config.json"))
	}
	for _, file := range files {
		login, err := loginIn(ctx, file, names, timeout)
		if err != nil && !is[*os.PathError](err) {
			// The library's message could quote a password.
			err = fmt.Errorf("%s is not a valid file of registry logins", file)
		}
		if err != nil || login != auth.EmptyCredential {
			return login, err
		}
	}
	return auth.EmptyCredential, nil
}

// loginIn asks the credential helper that a file names, and then looks among the file's own logins.
func loginIn(ctx context.Context, file string, names []string, timeout time.Duration) (auth.Credential, error) {
	withHelpers, err := credentials.NewStore(file, credentials.StoreOptions{})
	if err != nil {
		return auth.EmptyCredential, err
	}
	stored, err := credentials.NewFileStore(file)
	if err != nil {
		return auth.EmptyCredential, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for _, name := range names {
		login := askHelper(ctx, withHelpers, name)
		if login == auth.EmptyCredential {
			login, err = stored.Get(ctx, name)
		}
		if err != nil || login != auth.EmptyCredential {
			return login, err
		}
	}
	return auth.EmptyCredential, nil
}

// askHelper takes a helper that fails or hangs to have no login, since a public chart needs none.
func askHelper(ctx context.Context, store credentials.Store, name string) auth.Credential {
	// oras kills the helper when ctx ends, but then waits for the helper's children.
	answer := make(chan auth.Credential, 1)
	go func() {
		login, _ := store.Get(ctx, name)
		answer <- login
	}()
	select {
	case login := <-answer:
		return login
	case <-ctx.Done():
		return auth.EmptyCredential
	}
}
