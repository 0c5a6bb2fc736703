package fetch

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/redact"
)

// catalogStallTimeout is short, since a run goes on without a catalog that does not answer.
const catalogStallTimeout = 5 * time.Second

// catalogArchive is the one file of a catalog's entry in the cache.
const catalogArchive = "schemas.zip"

// Catalog is a Git repository of JSON Schemas.
//
// It is downloaded as a whole, so that the server does not learn which kinds a repository has. The cache keeps one archive of
// the schemas without their descriptions. That is a small part of the tree, all of which every run would have to verify.
type Catalog struct {
	store    *Store
	from     origin
	revision string
}

// NewCatalog takes URL or URL#REVISION, and makes no connection.
func NewCatalog(location string, disk *cache.Cache, isOffline bool) (*Catalog, error) {
	repoURL, revision, _ := strings.Cut(location, "#")
	from, err := untrustedOrigin(repoURL)
	if strings.HasPrefix(repoURL, "file://") {
		from, err = origin{url: repoURL}, nil
	}
	if err != nil {
		return nil, refused("%q is not an https, http, ssh, git or file URL", redact.Address(repoURL))
	}
	store := OpenWithoutCheckout(Options{Cache: disk, Offline: isOffline, StallTimeout: catalogStallTimeout})
	return &Catalog{store, from, cmp.Or(revision, "HEAD")}, nil
}

// Open returns the schemas, and the commit that they are of. If a branch cannot be reached, it returns what that last was.
func (c *Catalog) Open(ctx context.Context) (files fs.FS, commit string, err error) {
	var name string
	obtain := func(found string) (err error) {
		commit = found
		files, err = c.at(ctx, commit, name)
		return err
	}
	if isCommit(c.revision) {
		err = obtain(strings.ToLower(c.revision))
		return files, commit, err
	}
	resolve := func() (string, error) {
		refs, err := c.store.remoteReferences(ctx, c.from)
		found := refs.resolve(c.revision)
		if err == nil && found == "" {
			err = notFound("%s does not exist", c.from.describe(c.revision))
		}
		name = refs.nameOf(found)
		return found, err
	}
	key := cache.Key("catalog", c.from.address(), c.revision)
	err = c.store.follow(key, redact.Address(c.from.url), resolve, obtain)
	if last, isKnown := c.store.recall(key); isKnown && is[*UnreachableError](err) {
		if dir, missing := c.store.downloaded(ctx, c.entry(last), ""); missing == nil {
			files, err = openArchive(dir)
			return files, last, err
		}
	}
	return files, commit, err
}

func (c *Catalog) entry(commit string) cache.Entry {
	return cache.Entry{Area: cache.Catalogs, Key: c.from.cacheEntry(commit).Key}
}

// at returns the schemas of a commit. name is a reference that points at it, or "".
func (c *Catalog) at(ctx context.Context, commit, name string) (fs.FS, error) {
	dir, err := c.store.download(ctx, c.entry(commit), redact.Address(c.from.url), func(dir string) error {
		scratch, remove, err := c.store.scratch(ctx, c.from)
		if err != nil {
			return err
		}
		defer remove()
		if err := c.store.fetchCommit(ctx, scratch, c.from, commit, name); err != nil {
			return err
		}
		file, err := os.Create(filepath.Join(dir, catalogArchive))
		if err != nil {
			return err
		}
		return errors.Join(c.pack(ctx, storedCommit{repo: scratch, hash: commit}, file), file.Close())
	})
	if err != nil {
		return nil, err
	}
	return openArchive(dir)
}

// openArchive leaves the file open, since schemas are read until the run ends.
func openArchive(dir string) (fs.FS, error) {
	archive, err := zip.OpenReader(filepath.Join(dir, catalogArchive))
	if err != nil {
		return nil, err
	}
	return archive, nil
}

func (c *Catalog) pack(ctx context.Context, commit storedCommit, into io.Writer) error {
	blobs, _, err := commit.list(ctx)
	if err != nil {
		return err
	}
	blobs = slices.DeleteFunc(blobs, func(blob treeEntry) bool {
		return blob.mode == symlinkMode || !strings.HasSuffix(blob.path, ".json") || !fs.ValidPath(blob.path)
	})
	if len(blobs) > maxTreeEntries {
		return refused("the catalog has more than %d files", maxTreeEntries)
	}
	archive, room := zip.NewWriter(into), c.store.maxTreeSize()
	err = readBlobs(ctx, commit.repo, commit.hash, blobs, func(blob treeEntry, content io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(content, schema.MaxCatalogFile+1))
		room -= int64(len(text))
		if room < 0 || len(text) > schema.MaxCatalogFile {
			return refused("the catalog is too large at %q", blob.path)
		}
		member, createErr := archive.Create(blob.path)
		if err := cmp.Or(err, createErr); err != nil {
			return fmt.Errorf("packing the catalog: %w", err)
		}
		_, err = member.Write(withoutDescriptions(text))
		return err
	})
	return cmp.Or(err, archive.Close())
}

// withoutDescriptions keeps a broken file as it is, so that a run that needs it can say what is wrong.
func withoutDescriptions(text []byte) []byte {
	var document any
	if kubejson.Unmarshal(text, &document) != nil {
		return text
	}
	short, _ := json.Marshal(schema.WithoutDescriptions(document)) // It was read from JSON.
	return short
}
