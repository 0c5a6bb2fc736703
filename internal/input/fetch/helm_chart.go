package fetch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/preadmit/preadmit/internal/input/cache"
	"github.com/preadmit/preadmit/internal/redact"
)

const archiveName = "chart.tgz"

// chartSource is one chart in a Helm repository or an OCI registry.
type chartSource interface {
	// address names the chart in the cache and in errors. It has no credentials.
	address() string
	versions(ctx context.Context) ([]string, error)
	download(ctx context.Context, version string, into io.Writer) error
}

// Chart returns the path of a chart's archive.
//
// repository is an http, https or oci URL, a registry's host and path with no scheme, or @NAME or
// alias:NAME for one that the user added to Helm. version is exact, a range, or "" for the highest stable one.
func (s *Store) Chart(ctx context.Context, repository, name, version string) (archive string, err error) {
	chart, err := s.findChart(strings.TrimSpace(repository), name)
	if err != nil {
		return "", err
	}
	version = cmp.Or(strings.TrimSpace(version), "*")
	if _, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v")); err == nil {
		return s.exactChart(ctx, chart, version)
	}
	key := cache.Key("range", chart.address(), version)
	return s.paths.GetContext(ctx, key, func() (archive string, err error) {
		resolve := func() (string, error) {
			versions, err := chart.versions(ctx)
			if err != nil {
				return "", err
			}
			return pickVersion(chart, version, versions)
		}
		err = s.follow(key, describeChart(chart, version), resolve, func(exact string) (err error) {
			archive, err = s.exactChart(ctx, chart, exact)
			return err
		})
		return archive, err
	})
}

// ChartDir is the chart that `helm pull` gets, unpacked. The folder holds Chart.yaml.
func (s *Store) ChartDir(ctx context.Context, repository, name, version string) (dir string, err error) {
	archive, err := s.pulled(ctx, repository, name, version)
	if err != nil {
		return "", err
	}
	return s.paths.GetContext(ctx, cache.Key("unpacked", archive), func() (string, error) {
		content, err := os.ReadFile(archive)
		if err != nil {
			return "", err
		}
		// The content is the key, since a version that is downloaded again may have been replaced.
		entry := cache.Entry{Area: cache.Unpacked, Key: cache.Key(fmt.Sprintf("%x", sha256.Sum256(content)))}
		return s.cache.Ensure(ctx, entry, func(dir string) error {
			what := fmt.Sprintf("the chart %q of %s", name, redact.Address(repository))
			return unpack(archive, withinTopFolder, noLinks, dir, what, s.options.MaxSize)
		})
	})
}

// pulled is Chart for `helm pull`, which takes a partial version such as 1.2 as a tag in a registry, and as a range elsewhere.
func (s *Store) pulled(ctx context.Context, repository, name, version string) (archive string, err error) {
	chart, err := s.findChart(strings.TrimSpace(repository), name)
	if _, isInRegistry := chart.(*ociArtifact); err == nil && isInRegistry {
		if _, err := semver.NewVersion(version); err == nil {
			return s.exactChart(ctx, chart, version)
		}
	}
	return s.Chart(ctx, repository, name, version)
}

func (s *shared) findChart(repository, name string) (chartSource, error) {
	if name == "" {
		return nil, refused("the chart from %s has no name", redact.Address(repository))
	}
	if alias, isAlias := cutAlias(repository); isAlias {
		added, err := s.helmRepositories()
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(added, func(r helmRepository) bool { return r.Name == alias })
		if i < 0 {
			return nil, notFound("Helm has no repository named %q; `helm repo add` adds it", alias)
		}
		if !strings.HasPrefix(added[i].URL, ociScheme) {
			return s.indexedChart(added[i], name)
		}
		repository = added[i].URL
	}
	if strings.HasPrefix(repository, ociScheme) || !strings.Contains(repository, "://") {
		return s.ociArtifact(strings.TrimRight(repository, "/") + "/" + name)
	}
	entry, err := s.helmRepositoryAt(repository)
	if err != nil {
		return nil, err
	}
	return s.indexedChart(entry, name)
}

func cutAlias(repository string) (alias string, isAlias bool) {
	if alias, found := strings.CutPrefix(repository, "@"); found {
		return alias, true
	}
	return strings.CutPrefix(repository, "alias:")
}

func (s *shared) exactChart(ctx context.Context, chart chartSource, version string) (string, error) {
	key := cache.Key("chart", chart.address(), version)
	what := describeChart(chart, version)
	return s.paths.GetContext(ctx, key, func() (string, error) {
		dir, err := s.download(ctx, cache.Entry{Area: cache.Charts, Key: key}, what, func(dir string) error {
			archive := filepath.Join(dir, archiveName)
			if _, err := save(archive, func(file io.Writer) error { return chart.download(ctx, version, file) }); err != nil {
				return err
			}
			return checkChart(archive, what, s.options.MaxSize)
		})
		if err != nil {
			return "", err
		}
		return filepath.Join(dir, archiveName), nil
	})
}

// pickVersion prefers the same spelling, as Helm does, and else takes 1.2.3 to mean v1.2.3 too.
func pickVersion(chart chartSource, wanted string, versions []string) (string, error) {
	if slices.Contains(versions, wanted) {
		return wanted, nil
	}
	if version, found := highest(wanted, versions); found {
		return version, nil
	}
	if latest, found := highest("*", versions); found {
		return "", notFound("%s does not exist; the highest is %s", describeChart(chart, wanted), latest)
	}
	return "", notFound("%s does not exist", describeChart(chart, wanted))
}

func describeChart(chart chartSource, version string) string {
	return fmt.Sprintf("the version %q of the chart %s", version, redact.Line(chart.address()))
}
