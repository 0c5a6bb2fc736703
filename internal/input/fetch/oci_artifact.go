package fetch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/input/cache"
)

const (
	ociScheme      = "oci://"
	chartLayerType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	maxTagPages    = 100
)

// The grammar of https://github.com/opencontainers/distribution-spec/blob/main/spec.md.
var (
	ociAddress = lazyRegexp(`^(\w[\w.-]*(?::\d+)?|\[[0-9a-fA-F:]+\](?::\d+)?)((?:/[a-z0-9]+(?:[._-]+[a-z0-9]+)*)+)$`)
	ociTag     = lazyRegexp(`^\w[\w.-]{0,127}$`)
	ociDigest  = lazyRegexp(`^sha256:[0-9a-f]{64}$`)
	nextPage   = lazyRegexp(`<[^>?]*\?([^>]*)>;\s*rel="?next`)
)

// ociArtifact is a repository in a registry.
type ociArtifact struct {
	store      *shared
	host, path string
}

type ociLayer struct {
	MediaType string `json:"mediaType"`
	Digest    string `json:"digest"`
}

type ociManifest struct {
	digest string
	Layers []ociLayer `json:"layers"`
}

func (s *shared) ociArtifact(address string) (*ociArtifact, error) {
	parts := ociAddress().FindStringSubmatch(strings.TrimRight(strings.TrimPrefix(address, ociScheme), "/"))
	if parts == nil {
		return nil, refused("%q is neither an http or https URL nor a repository in an OCI registry", Redact(address))
	}
	return &ociArtifact{s, strings.ToLower(parts[1]), parts[2][1:]}, nil
}

func (a *ociArtifact) address() string { return ociScheme + a.host + "/" + a.path }

// versions lists the tags, in which Helm writes + as _.
func (a *ociArtifact) versions(ctx context.Context) ([]string, error) {
	client, err := a.registry(ctx)
	if err != nil {
		return nil, err
	}
	return a.store.tags.get(ctx, a.address(), func() (versions []string, err error) {
		query := ""
		for range maxTagPages {
			var page struct{ Tags []string }
			var body bytes.Buffer
			header, err := client.get(ctx, "tags/list", query, &body)
			if err != nil {
				return nil, err
			}
			if err := json.Unmarshal(body.Bytes(), &page); err != nil {
				return nil, &UnreachableError{a.address(), fmt.Errorf("reading its tags: %w", err)}
			}
			for _, tag := range page.Tags {
				versions = append(versions, strings.ReplaceAll(tag, "_", "+"))
			}
			next := nextPage().FindStringSubmatch(header.Get("Link"))
			if next == nil {
				return versions, nil
			}
			query = next[1]
		}
		return nil, refused("%s has more than %d pages of tags", a.address(), maxTagPages)
	})
}

func (a *ociArtifact) download(ctx context.Context, version string, into io.Writer) error {
	manifest, err := a.manifest(ctx, version)
	if err != nil {
		return err
	}
	return a.downloadChartLayer(ctx, manifest, version, into)
}

func (a *ociArtifact) downloadChartLayer(ctx context.Context, manifest ociManifest, version string, into io.Writer) error {
	i := slices.IndexFunc(manifest.Layers, func(layer ociLayer) bool {
		// The second is what Helm wrote before 3.7.
		return layer.MediaType == chartLayerType || layer.MediaType == "application/tar+gzip"
	})
	if i < 0 {
		return refused("%s is not a Helm chart", a.describe(version))
	}
	return a.blob(ctx, manifest.Layers[i].Digest, into)
}

func (a *ociArtifact) describe(reference string) string {
	return fmt.Sprintf("the version %q of %s", reference, a.address())
}

func (a *ociArtifact) manifest(ctx context.Context, version string) (ociManifest, error) {
	reference := strings.ReplaceAll(version, "+", "_")
	missing := notFound("%s does not exist", a.describe(version))
	isDigest := ociDigest().MatchString(reference)
	if !isDigest && !ociTag().MatchString(reference) {
		return ociManifest{}, missing
	}
	client, err := a.registry(ctx)
	if err != nil {
		return ociManifest{}, err
	}
	var body bytes.Buffer
	if _, err = client.get(ctx, "manifests/"+reference, "", &body); is[*NotFoundError](err) {
		err = missing
	}
	if err != nil {
		return ociManifest{}, err
	}
	manifest := ociManifest{digest: fmt.Sprintf("sha256:%x", sha256.Sum256(body.Bytes()))}
	if json.Unmarshal(body.Bytes(), &manifest) != nil || isDigest && manifest.digest != reference {
		return manifest, &UnreachableError{a.address(), fmt.Errorf("the answer is not the manifest of %q", version)}
	}
	return manifest, nil
}

func (a *ociArtifact) blob(ctx context.Context, digest string, into io.Writer) error {
	if !ociDigest().MatchString(digest) {
		return refused("%s names a layer by %q, which is not a SHA-256 digest", a.address(), digest)
	}
	client, err := a.registry(ctx)
	if err != nil {
		return err
	}
	hash := sha256.New()
	if _, err := client.get(ctx, "blobs/"+digest, "", io.MultiWriter(into, hash)); err != nil {
		return err
	}
	if fmt.Sprintf("sha256:%x", hash.Sum(nil)) != digest {
		return &UnreachableError{a.address(), fmt.Errorf("the layer %s does not match its digest", digest)}
	}
	return nil
}

// ociTree unpacks the artifact of an Application's oci:// repoURL: a chart, or one layer of files.
func (s *shared) ociTree(ctx context.Context, repoURL, revision string) (tree Tree, err error) {
	a, err := s.ociArtifact(repoURL)
	if err != nil {
		return Tree{}, err
	}
	obtain := func(digest string) (err error) {
		tree.Revision = digest
		tree.Dir, err = s.download(ctx, cache.Entry{Area: cache.Trees, Key: cache.Key(a.address(), digest)}, a.describe(digest), func(dir string) error {
			return a.unpack(ctx, digest, dir)
		})
		return err
	}
	if ociDigest().MatchString(revision) {
		err = obtain(revision)
	} else {
		err = s.follow(cache.Key("tag", a.address(), revision), a.describe(revision), func() (string, error) { return a.resolve(ctx, revision) }, obtain)
	}
	return tree, err
}

func (a *ociArtifact) resolve(ctx context.Context, revision string) (digest string, err error) {
	manifest, err := a.manifest(ctx, revision)
	if !is[*NotFoundError](err) || !isRange(revision) {
		return manifest.digest, err
	}
	versions, err := a.versions(ctx)
	if err != nil {
		return "", err
	}
	version, found := highest(revision, versions)
	if !found {
		return "", notFound("%s does not exist", a.describe(revision))
	}
	manifest, err = a.manifest(ctx, version)
	return manifest.digest, err
}

func (a *ociArtifact) unpack(ctx context.Context, digest, dir string) error {
	manifest, err := a.manifest(ctx, digest)
	if err != nil {
		return err
	}
	layers := slices.DeleteFunc(manifest.Layers, func(layer ociLayer) bool {
		return !strings.HasSuffix(layer.MediaType, "tar") && !strings.HasSuffix(layer.MediaType, "tar+gzip")
	})
	if len(layers) != 1 {
		return refused("%s has %d layers of files, and Argo CD needs exactly one", a.describe(digest), len(layers))
	}
	staged, remove, err := a.store.cache.Stage()
	if err != nil {
		return err
	}
	defer remove()
	archive := filepath.Join(staged, "layer")
	if _, err := save(archive, func(file io.Writer) error { return a.blob(ctx, layers[0].Digest, file) }); err != nil {
		return err
	}
	layout := wholeArchive
	if layers[0].MediaType == chartLayerType {
		layout = withinTopFolder
	}
	return unpack(archive, layout, dir, a.describe(digest), a.store.options.MaxSize)
}
