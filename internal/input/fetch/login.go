package fetch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// login is what `helm registry login` or `docker login` stored for a registry.
type login struct {
	// Auth is username:password in base64.
	Auth          string `json:"auth"`
	Username      string `json:"username"`
	Password      string `json:"password"`
	IdentityToken string `json:"identitytoken"`
}

type loginFile struct {
	Auths       map[string]login  `json:"auths"`
	CredsStore  string            `json:"credsStore"`
	CredHelpers map[string]string `json:"credHelpers"`
}

// basic returns an Authorization header, or "" for no login.
func (l login) basic() string {
	switch {
	case l.Auth != "":
		return "Basic " + l.Auth
	case l.Password != "":
		return basicAuthorization(l.Username, l.Password)
	}
	return ""
}

// findLogin looks where Helm does: in its own file, then in Docker's.
func findLogin(ctx context.Context, host string, timeout time.Duration) (login, error) {
	paths := []string{helmConfigFile("HELM_REGISTRY_CONFIG", "registry", "config.json")}
	if dir := os.Getenv("DOCKER_CONFIG"); dir != "" {
		paths = append(paths, filepath.Join(dir, "config.json"))
	} else if home, err := os.UserHomeDir(); err == nil {
		paths = append(paths, filepath.Join(home, ".docker", "config.json"))
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(text)) == 0 {
			continue
		}
		if err != nil {
			return login{}, err
		}
		var file loginFile
		if json.Unmarshal(text, &file) != nil {
			return login{}, fmt.Errorf("%s is not a valid file of registry logins", path)
		}
		if found := file.find(ctx, host, timeout); found != (login{}) {
			return found, nil
		}
	}
	return login{}, nil
}

func (f loginFile) find(ctx context.Context, host string, timeout time.Duration) login {
	server := host
	if isDockerHub(host) {
		server = "https://index.docker.io/v1/"
	}
	if helper := cmp.Or(f.CredHelpers[host], f.CredHelpers[server], f.CredsStore); helper != "" {
		if found := askHelper(ctx, helper, server, timeout); found != (login{}) {
			return found
		}
	}
	for _, key := range slices.Sorted(maps.Keys(f.Auths)) {
		stored, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(key, "https://"), "http://"), "/")
		if stored == host || isDockerHub(stored) && isDockerHub(host) {
			return f.Auths[key]
		}
	}
	return login{}
}

// askHelper runs the user's credential helper. It fails when it has no login, and a public chart needs none.
func askHelper(ctx context.Context, helper, server string, timeout time.Duration) login {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "docker-credential-"+helper, "get")
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(server), 2*time.Second
	detach(cmd)
	var answer struct{ Username, Secret string }
	if output, err := cmd.Output(); err != nil || json.Unmarshal(output, &answer) != nil {
		return login{}
	}
	if answer.Username == "<token>" {
		return login{IdentityToken: answer.Secret}
	}
	return login{Username: answer.Username, Password: answer.Secret}
}
