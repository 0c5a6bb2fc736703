package fetch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	godigest "github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	oras "oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/redact"
)

const (
	ociScheme      = "oci://"
	chartLayerType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	// oldChartLayerType is what Helm wrote before 3.7.
	oldChartLayerType = "application/tar+gzip"
	maxTagPages       = 100
)

var (
	// ociAddress gives a host and a repository. oras would also take a relative path or a placeholder for a host.
	ociAddress = lazyRegexp(`^(\w[\w.-]*(?::\d+)?|\[[0-9a-fA-F:]+\](?::\d+)?)/(.+)$`)
	ociDigest  = lazyRegexp(`^sha256:[0-9a-f]{64}$`)
)

// ociArtifact is a repository in a registry.
type ociArtifact struct {
	store  *shared
	remote *oras.Repository
}

type ociManifest struct {
	digest string
	Layers []ocispec.Descriptor `json:"layers"`
}

func (s *shared) ociArtifact(address string) (*ociArtifact, error) {
	var name registry.Reference
	if parts := ociAddress().FindStringSubmatch(strings.TrimRight(strings.TrimPrefix(address, ociScheme), "/")); parts != nil {
		name = registry.Reference{Registry: strings.ToLower(parts[1]), Repository: parts[2]}
	}
	if name.Validate() != nil {
		return nil, refused("%q is neither an http or https URL nor a repository in an OCI registry", redact.Address(address))
	}
	client, _ := s.registries.Get(name.Registry, func() (*registryClient, error) { return newRegistryClient(name.Registry, s.options), nil })
	// oras cuts metadata off at its limit. One byte more lets the client's own limit be met first, which has a clear error.
	return &ociArtifact{s, &oras.Repository{Reference: name, Client: client, MaxMetadataBytes: min(s.options.MaxSize, 1<<60) + 1}}, nil
}

func (a *ociArtifact) address() string { return ociScheme + a.remote.Reference.String() }

func (a *ociArtifact) describe(version string) string {
	return fmt.Sprintf("the version %q of %s", version, a.address())
}

// failure turns an error of oras into one of this package's. what names the thing that was asked for.
func (a *ociArtifact) failure(ctx context.Context, what string, err error) error {
	if response, isStatus := errors.AsType[*errcode.ErrorResponse](err); isStatus {
		err = statusError(response.StatusCode)
	} else if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		err = statusError(http.StatusUnauthorized)
	} else if errors.Is(err, errdef.ErrNotFound) {
		err = statusError(http.StatusNotFound)
	}
	if status, _ := errors.AsType[statusError](err); status.isMissing() {
		return notFound("%s does not exist", what)
	}
	return a.store.downloadError(ctx, a.address(), err)
}

// versions lists the tags, in which Helm writes + as _.
func (a *ociArtifact) versions(ctx context.Context) ([]string, error) {
	return a.store.tags.GetContext(ctx, a.address(), func() (versions []string, err error) {
		pages := 0
		err = a.remote.Tags(ctx, "", func(tags []string) error {
			pages++
			if pages > maxTagPages {
				return refused("%s has more than %d pages of tags", a.address(), maxTagPages)
			}
			for _, tag := range tags {
				versions = append(versions, strings.ReplaceAll(tag, "_", "+"))
			}
			return nil
		})
		return versions, a.failure(ctx, a.address(), err)
	})
}

func (a *ociArtifact) download(ctx context.Context, version string, into io.Writer) error {
	_, err := a.downloadChart(ctx, version, into)
	return err
}

func (a *ociArtifact) downloadChart(ctx context.Context, version string, into io.Writer) (manifestDigest string, err error) {
	manifest, err := a.manifest(ctx, version)
	if err != nil {
		return "", err
	}
	for _, layer := range manifest.Layers {
		if layer.MediaType == chartLayerType || layer.MediaType == oldChartLayerType {
			return manifest.digest, a.layer(ctx, string(layer.Digest), into)
		}
	}
	return "", refused("%s is not a Helm chart", a.describe(version))
}

// fetchFrom copies a manifest or a layer, and returns the digest of the bytes that arrived.
func fetchFrom(ctx context.Context, from registry.ReferenceFetcher, reference string, into io.Writer) (string, error) {
	_, content, err := from.FetchReference(ctx, reference)
	if err != nil {
		return "", err
	}
	defer func() { _ = content.Close() }()
	actual, err := godigest.FromReader(io.TeeReader(content, into))
	return string(actual), err
}

func (a *ociArtifact) manifest(ctx context.Context, version string) (manifest ociManifest, err error) {
	reference := strings.ReplaceAll(version, "+", "_")
	isDigest := ociDigest().MatchString(reference)
	if !isDigest && (registry.Reference{Reference: reference}).ValidateReferenceAsTag() != nil {
		return manifest, notFound("%s does not exist", a.describe(version))
	}
	var body bytes.Buffer
	if manifest.digest, err = fetchFrom(ctx, a.remote, reference, &body); err != nil {
		return manifest, a.failure(ctx, a.describe(version), err)
	}
	if json.Unmarshal(body.Bytes(), &manifest) != nil || (isDigest && manifest.digest != reference) {
		return manifest, &UnreachableError{a.address(), fmt.Errorf("the answer is not the manifest of %q", version)}
	}
	return manifest, nil
}

func (a *ociArtifact) layer(ctx context.Context, wanted string, into io.Writer) error {
	if !ociDigest().MatchString(wanted) {
		return refused("%s names a layer by %q, which is not a SHA-256 digest", a.address(), wanted)
	}
	actual, err := fetchFrom(ctx, a.remote.Blobs(), wanted, into)
	if err == nil && actual != wanted {
		err = fmt.Errorf("the layer %s does not match its digest", wanted)
	}
	return a.failure(ctx, "the layer "+wanted+" of "+a.address(), err)
}

// ociTree unpacks the artifact of an Application's oci:// repoURL: a chart, or one layer of files.
func (s *shared) ociTree(ctx context.Context, repoURL, revision string) (tree Tree, err error) {
	a, err := s.ociArtifact(repoURL)
	if err != nil {
		return Tree{}, err
	}
	obtain := func(digest string) (err error) {
		tree.Revision = digest
		entry := cache.Entry{Area: cache.Trees, Key: cache.Key(a.address(), digest)}
		tree.Dir, err = s.download(ctx, entry, a.describe(digest), func(dir string) error { return a.unpack(ctx, digest, dir) })
		if err == nil {
			tree.LayerType = a.layerType(ctx, digest)
		}
		return err
	}
	if ociDigest().MatchString(revision) {
		err = obtain(revision)
	} else {
		resolve := func() (string, error) { return a.resolve(ctx, revision) }
		err = s.follow(cache.Key("tag", a.address(), revision), a.describe(revision), resolve, obtain)
	}
	return tree, err
}

// resolve differs from Helm, which writes + as _ in a tag.
// See resolveRevision in https://github.com/argoproj/argo-cd/blob/v3.5.1/util/oci/client.go.
func (a *ociArtifact) resolve(ctx context.Context, revision string) (digest string, err error) {
	byTag := func(tag string) (string, error) {
		if strings.Contains(tag, "+") {
			return "", notFound("%s is no valid tag, and for an oci:// repoURL Argo CD does not turn + into _", a.describe(tag))
		}
		manifest, err := a.manifest(ctx, tag)
		return manifest.digest, err
	}
	if digest, err = byTag(revision); !is[*NotFoundError](err) || !isRange(revision) {
		return digest, err
	}
	versions, err := a.versions(ctx)
	if err != nil {
		return "", err
	}
	version, found := highest(revision, versions)
	if !found {
		return "", notFound("%s does not exist", a.describe(revision))
	}
	return byTag(version)
}

func (a *ociArtifact) layerTypeKey(digest string) string {
	return cache.Key("layer type", a.address(), digest)
}

// layerType returns "" if the cache has lost it, and the registry cannot be asked.
func (a *ociArtifact) layerType(ctx context.Context, digest string) string {
	mediaType, found := a.store.recall(a.layerTypeKey(digest))
	if !found && !a.store.options.Offline {
		layer, _ := a.contentLayer(ctx, digest) // The files are at hand, so the app does not fail for it.
		return layer.MediaType
	}
	return mediaType
}

func (a *ociArtifact) contentLayer(ctx context.Context, digest string) (ocispec.Descriptor, error) {
	manifest, err := a.manifest(ctx, digest)
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	layers := slices.DeleteFunc(manifest.Layers, func(layer ocispec.Descriptor) bool {
		return !strings.HasSuffix(layer.MediaType, "tar") && !strings.HasSuffix(layer.MediaType, "tar+gzip")
	})
	if len(layers) != 1 {
		return ocispec.Descriptor{}, refused("%s has %d layers of files, and Argo CD needs exactly one", a.describe(digest), len(layers))
	}
	a.store.remember(a.layerTypeKey(digest), layers[0].MediaType)
	return layers[0], nil
}

func (a *ociArtifact) unpack(ctx context.Context, digest, dir string) error {
	layer, err := a.contentLayer(ctx, digest)
	if err != nil {
		return err
	}
	staged, remove, err := a.store.cache.Stage()
	if err != nil {
		return err
	}
	defer remove()
	archive := filepath.Join(staged, "layer")
	if _, err := save(archive, func(file io.Writer) error { return a.layer(ctx, string(layer.Digest), file) }); err != nil {
		return err
	}
	layout := asPacked
	if layer.MediaType == chartLayerType {
		layout = withinTopFolder
	}
	return unpack(archive, layout, innerLinks, dir, a.describe(digest), a.store.options.MaxSize)
}
