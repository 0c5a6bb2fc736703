package fetch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/redact"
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

func (c *indexedChart) address() string { return redact.Address(c.base.String()) + c.name }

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
	entry := entries[slices.IndexFunc(entries, func(e indexEntry) bool { return e.Version == version && len(e.URLs) > 0 })]
	hash := sha256.New()
	into = io.MultiWriter(into, hash)
	manifestDigest := ""
	// Some indexes, such as Bitnami's, point into a registry.
	if strings.HasPrefix(entry.URLs[0], ociScheme) {
		manifestDigest, err = c.downloadFromRegistry(ctx, entry, into)
	} else {
		err = c.downloadFromURL(ctx, entry, into)
	}
	if err != nil || entry.Digest == "" {
		return err
	}
	stated := "sha256:" + strings.TrimPrefix(strings.ToLower(entry.Digest), "sha256:")
	actual := fmt.Sprintf("sha256:%x", hash.Sum(nil))
	// A registry's manifest names the archive by its digest, so it vouches for it too.
	if stated != actual && stated != manifestDigest {
		return fmt.Errorf("%s does not match the digest in its repository's index: the archive has %s, and the index says %s",
			describeChart(c, version), actual, redact.Line(stated))
	}
	return nil
}

func (c *indexedChart) downloadFromRegistry(ctx context.Context, entry indexEntry, into io.Writer) (manifestDigest string, err error) {
	address, tag := entry.URLs[0], entry.Version
	if colon := strings.LastIndex(address, ":"); colon > strings.LastIndex(address, "/") {
		address, tag = address[:colon], address[colon+1:]
	}
	artifact, err := c.store.ociArtifact(address)
	if err != nil {
		return "", err
	}
	return artifact.downloadChart(ctx, tag, into)
}

func (c *indexedChart) downloadFromURL(ctx context.Context, entry indexEntry, into io.Writer) error {
	address := entry.URLs[0]
	target, err := c.base.Parse(address)
	if err != nil || !isHTTP(target) {
		const format = "the index gives %q for %s, which is not an http, https or oci URL"
		return refused(format, redact.Address(address), describeChart(c, entry.Version))
	}
	// As in Helm, a relative URL inherits the repository's query, which may be a token.
	if !strings.Contains(address, "://") && target.RawQuery == "" {
		target.RawQuery = c.base.RawQuery
	}
	r, err := c.repository.request(c.base, target)
	if err != nil {
		return err
	}
	// Go would unpack a .tgz that a server labels as encoded with gzip.
	r.header.Set("Accept-Encoding", "identity")
	return c.store.get(ctx, r, into)
}

func (c *indexedChart) entries(ctx context.Context) ([]indexEntry, error) {
	address := c.base.JoinPath("index.yaml")
	index, err := c.store.indexes.GetContext(ctx, address.String(), func() (*chartIndex, error) {
		r, err := c.repository.request(c.base, address)
		if err != nil {
			return nil, err
		}
		var text bytes.Buffer
		if err := c.store.get(ctx, r, &text); err != nil {
			return nil, err
		}
		return newChartIndex(text.Bytes()), nil
	})
	if err != nil {
		return nil, err
	}
	entries, err := index.entries(c.name)
	if err != nil {
		return nil, &UnreachableError{redact.Address(address.String()), err}
	}
	if len(entries) == 0 {
		return nil, notFound("%s has no chart named %q", redact.Address(c.repository.URL), c.name)
	}
	return entries, nil
}
