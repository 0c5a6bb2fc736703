package fetch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

// registry is a session with one repository of an OCI registry.
type registry struct {
	*ociArtifact
	// mu makes requests take turns, so that they share one login.
	mu            sync.Mutex
	scheme        string
	authorization string
}

var challengeParameter = lazyRegexp(`(\w+)="([^"]*)"`)

func (a *ociArtifact) registry(ctx context.Context) (*registry, error) {
	return a.store.registries.get(ctx, a.address(), func() (*registry, error) { return &registry{ociArtifact: a, scheme: "https"}, nil })
}

// get downloads something below the repository's path, and logs in when the registry asks for it.
func (r *registry) get(ctx context.Context, path, query string, into io.Writer) (http.Header, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	host := r.host
	if isDockerHub(host) {
		host = "registry-1.docker.io"
	}
	send := func() (http.Header, error) {
		header := http.Header{"Accept": {"application/vnd.oci.image.manifest.v1+json, */*"}}
		if r.authorization != "" {
			header.Set("Authorization", r.authorization)
		}
		address := &url.URL{Scheme: r.scheme, Host: host, Path: "/v2/" + r.path + "/" + path, RawQuery: query}
		return r.store.get(ctx, request{url: address, header: header}, into)
	}
	header, err := send()
	// As for Docker, a registry on this machine may do without TLS.
	if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(host) {
		r.scheme = "http"
		header, err = send()
	}
	if status, hasStatus := errors.AsType[*statusError](err); hasStatus && status.code == http.StatusUnauthorized {
		if r.authorization, err = r.authorize(ctx, status.challenge); err != nil {
			return nil, err
		}
		header, err = send()
	}
	return header, err
}

// authorize answers a challenge: https://distribution.github.io/distribution/spec/auth/token/.
func (r *registry) authorize(ctx context.Context, challenge string) (string, error) {
	user, err := findLogin(ctx, r.host, r.store.options.StallTimeout)
	if err != nil {
		return "", &UnreachableError{r.address(), err}
	}
	if !strings.HasPrefix(strings.ToLower(challenge), "bearer") {
		return user.basic(), nil
	}
	parameters := map[string]string{}
	for _, match := range challengeParameter().FindAllStringSubmatch(challenge, -1) {
		parameters[strings.ToLower(match[1])] = match[2]
	}
	realm, err := parseHTTP(parameters["realm"])
	if err != nil || realm.Scheme != "https" && (!isLoopback(realm.Host) || !isLoopback(r.host)) {
		return "", &UnreachableError{r.address(), errors.New("the registry names no https service for its tokens")}
	}

	ask := request{url: realm}
	values := realm.Query()
	values.Set("service", parameters["service"])
	values.Set("scope", "repository:"+r.path+":pull")
	if user.IdentityToken != "" {
		values.Set("grant_type", "refresh_token")
		values.Set("refresh_token", user.IdentityToken)
		values.Set("client_id", "preadmit")
		ask.form = values
	} else {
		realm.RawQuery = values.Encode()
		if basic := user.basic(); basic != "" {
			ask.header = http.Header{"Authorization": {basic}}
		}
	}
	var body bytes.Buffer
	if _, err := r.store.get(ctx, ask, &body); err != nil {
		return "", err
	}
	var answer struct {
		Token       string `json:"token"`
		AccessToken string `json:"access_token"`
	}
	if json.Unmarshal(body.Bytes(), &answer) != nil {
		return "", &UnreachableError{r.address(), errors.New("the registry's token service gave no token")}
	}
	return "Bearer " + cmp.Or(answer.Token, answer.AccessToken), nil
}

func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return name == "localhost" || net.ParseIP(name).IsLoopback()
}

func isDockerHub(host string) bool {
	return host == "docker.io" || host == "index.docker.io" || host == "registry-1.docker.io"
}
