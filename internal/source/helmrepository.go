package source

import (
	"bytes"
	"context"
	"io"
	"net/url"
	"slices"
	"strings"
)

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
	entries, err := c.entries(ctx)
	if err != nil {
		return nil, err
	}
	var versions []string
	for _, entry := range entries {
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
	entries, err := c.entries(ctx)
	if err != nil {
		return err
	}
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

func (c *indexedChart) entries(ctx context.Context) ([]indexEntry, error) {
	address := c.base.JoinPath("index.yaml")
	index, err := c.store.indexes.get(ctx, address.String(), func() (*chartIndex, error) {
		var text bytes.Buffer
		if err := c.get(ctx, address, &text); err != nil {
			return nil, err
		}
		return newChartIndex(text.Bytes()), nil
	})
	if err != nil {
		return nil, err
	}
	entries, err := index.entries(c.name)
	if err != nil {
		return nil, &UnreachableError{Redact(address.String()), err}
	}
	if len(entries) == 0 {
		return nil, notFound("%s has no chart named %q", Redact(c.repository.URL), c.name)
	}
	return entries, nil
}

func (c *indexedChart) get(ctx context.Context, address *url.URL, into io.Writer) error {
	r, err := c.repository.request(c.base, address)
	if err == nil {
		_, err = c.store.get(ctx, r, into)
	}
	return err
}
