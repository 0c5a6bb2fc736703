package fetch

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"go.yaml.in/yaml/v2"
)

// helmRepository is an entry of the user's repositories.yaml.
type helmRepository struct {
	Name               string `yaml:"name"`
	URL                string `yaml:"url"`
	Username           string `yaml:"username"`
	Password           string `yaml:"password"`
	CertFile           string `yaml:"certFile"`
	KeyFile            string `yaml:"keyFile"`
	CAFile             string `yaml:"caFile"`
	SkipTLSVerify      bool   `yaml:"insecure_skip_tls_verify"`
	PassCredentialsAll bool   `yaml:"pass_credentials_all"`
}

// helmConfigFile finds a file where Helm does: https://helm.sh/docs/helm/helm/.
func helmConfigFile(variable string, below ...string) string {
	dir := os.Getenv("HELM_CONFIG_HOME")
	if dir == "" {
		base, _ := os.UserConfigDir()
		if home, err := os.UserHomeDir(); err == nil && runtime.GOOS == "darwin" {
			base = filepath.Join(home, "Library", "Preferences")
		}
		base = cmp.Or(os.Getenv("XDG_CONFIG_HOME"), base)
		// With no home, a relative path would lead into the untrusted checkout.
		if base == "" {
			return os.Getenv(variable)
		}
		dir = filepath.Join(base, "helm")
	}
	return cmp.Or(os.Getenv(variable), filepath.Join(dir, filepath.Join(below...)))
}

func readHelmRepositories() ([]helmRepository, error) {
	path := helmConfigFile("HELM_REPOSITORY_CONFIG", "repositories.yaml")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var file struct {
		Repositories []helmRepository `yaml:"repositories"`
	}
	// The parser's message could quote a password.
	if yaml.Unmarshal(text, &file) != nil {
		return nil, fmt.Errorf("%s is not a valid list of Helm repositories", path)
	}
	return file.Repositories, nil
}

// helmRepositoryAt returns the user's entry for a URL, or one with no credentials.
func (s *shared) helmRepositoryAt(address string) (helmRepository, error) {
	added, err := s.helmRepositories()
	found := helmRepository{URL: address}
	for _, entry := range added {
		if strings.TrimRight(entry.URL, "/") == strings.TrimRight(address, "/") && found.Username == "" {
			found = entry
		}
	}
	return found, err
}

// request carries the credentials only to the repository's own server, unless the user said otherwise.
func (r helmRepository) request(base, address *url.URL) (request, error) {
	outgoing := request{url: address, header: http.Header{}}
	if r.Username+r.Password != "" && (sameServer(base, address) || r.PassCredentialsAll) {
		outgoing.header.Set("Authorization", basicAuthorization(r.Username, r.Password))
	}
	if r.CAFile == "" && r.CertFile == "" && !r.SkipTLSVerify {
		return outgoing, nil
	}
	config, err := r.tlsConfig()
	if err != nil {
		return outgoing, fmt.Errorf("the Helm repository %q: %w", r.Name, err)
	}
	outgoing.transport = &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true}
	return outgoing, nil
}

func (r helmRepository) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: r.SkipTLSVerify}
	if r.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(r.CertFile, r.KeyFile)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	if r.CAFile != "" {
		authorities, err := os.ReadFile(r.CAFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s holds no certificate", r.CAFile)
		}
	}
	return config, nil
}

func basicAuthorization(username, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+password))
}
