package source

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"
)

// chartIndex is the little that is kept of a repository's index.yaml.
type chartIndex struct {
	APIVersion string                  `yaml:"apiVersion" json:"apiVersion"`
	Entries    map[string][]indexEntry `yaml:"entries" json:"entries"`
}

type indexEntry struct {
	Version string   `yaml:"version" json:"version"`
	URLs    []string `yaml:"urls" json:"urls"`
}

// indexedChart is a chart in a repository with an index.yaml.
type indexedChart struct {
	store      *shared
	repository helmRepository
	base       *url.URL
	name       string
}

func (s *shared) indexedChart(repository helmRepository, name string) (chartSource, error) {
	base, err := parseHTTP(repository.URL)
	if err != nil {
		return nil, err
	}
	return &indexedChart{s, repository, base.JoinPath("/"), name}, nil
}

func (c *indexedChart) address() string { return Redact(c.base.String()) + c.name }

func (c *indexedChart) versions(ctx context.Context) ([]string, error) {
	index, err := c.index(ctx)
	if err != nil {
		return nil, err
	}
	if len(index.Entries[c.name]) == 0 {
		return nil, notFound("%s has no chart named %q", Redact(c.repository.URL), c.name)
	}
	var versions []string
	for _, entry := range index.Entries[c.name] {
		if len(entry.URLs) > 0 {
			versions = append(versions, entry.Version)
		}
	}
	return versions, nil
}

func (c *indexedChart) download(ctx context.Context, wanted string, into io.Writer) error {
	versions, err := c.versions(ctx)
	if err != nil {
		return err
	}
	version, err := pickVersion(c, wanted, versions)
	if err != nil {
		return err
	}
	index, err := c.index(ctx)
	if err != nil {
		return err
	}
	entries := index.Entries[c.name]
	address := entries[slices.IndexFunc(entries, func(e indexEntry) bool { return e.Version == version && len(e.URLs) > 0 })].URLs[0]

	// Some indexes, such as Bitnami's, point into a registry.
	if strings.HasPrefix(address, ociScheme) {
		tag := version
		if colon := strings.LastIndex(address, ":"); colon > strings.LastIndex(address, "/") {
			address, tag = address[:colon], address[colon+1:]
		}
		artifact, err := c.store.ociArtifact(address)
		if err != nil {
			return err
		}
		return artifact.download(ctx, tag, into)
	}
	target, err := c.base.Parse(address)
	if err != nil || target.Scheme != "http" && target.Scheme != "https" {
		return refused("the index gives %q for %s, which is not an http, https or oci URL", Redact(address), describeChart(c, version))
	}
	// Like Helm, it passes the repository's query, which may be a token, on to a relative URL.
	if !strings.Contains(address, "://") && target.RawQuery == "" {
		target.RawQuery = c.base.RawQuery
	}
	return c.get(ctx, target, into)
}

func (c *indexedChart) index(ctx context.Context) (chartIndex, error) {
	return c.store.indexes.get(ctx, c.base.String(), func() (chartIndex, error) { return c.readIndex(ctx) })
}

func (c *indexedChart) readIndex(ctx context.Context) (index chartIndex, err error) {
	address := c.base.JoinPath("index.yaml")
	var text bytes.Buffer
	if err := c.get(ctx, address, &text); err != nil {
		return index, err
	}
	if json.Unmarshal(text.Bytes(), &index) != nil {
		index = chartIndex{}
		err = yaml.Unmarshal(text.Bytes(), &index)
	}
	// One malformed entry does not spoil the others.
	if err != nil && !is[*yaml.TypeError](err) || index.APIVersion == "" && index.Entries == nil {
		return index, &UnreachableError{Redact(address.String()), errors.New("the answer is not a Helm repository's index")}
	}
	return index, nil
}

func (c *indexedChart) get(ctx context.Context, address *url.URL, into io.Writer) error {
	r, err := c.repository.request(c.base, address)
	if err == nil {
		_, err = c.store.get(ctx, r, into)
	}
	return err
}
