// Package config holds the one set of settings that serves flags, files, functionConfig and plugin parameters.
//
// [Keys] and [RepositoryKeys] describe each setting once. Flags, the file reader and the JSON Schema are built from them.
package config

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/internal/manifest"
)

// Config holds every setting. A zero field means that the setting was not given.
type Config struct {
	// Namespace is the destination of objects that name none. It is used to reason, never stamped on them.
	Namespace string
	// Schemas lists CRD files, folders and snapshots. The first match wins.
	Schemas []string
	// KubeVersion is the cluster's version, as 1.34, v1.34.3 or v1.34.3-eks-1a2b.
	KubeVersion string
	// Only, Disable and Enable hold rule IDs or globs.
	Only, Disable, Enable []string
	// OnError defaults to [Fail].
	OnError OnError
	// UnknownFields defaults to [RefuseUnknown].
	UnknownFields UnknownFields
	// MonitorNamespace defaults to [MoveMonitor].
	MonitorNamespace MonitorNamespace
	// MaxSize is the most bytes that one input may hold. It defaults to 256 MiB.
	MaxSize int64
	// Annotate writes an object's warnings into an annotation. It defaults to [Off].
	Annotate Switch
	// Cluster lists files, folders and snapshots with what the cluster already holds. The first match wins.
	Cluster []string
	// Apply is the apply strategy. Unset, both strategies are tried.
	Apply Apply
	// PodSecurity is the level enforced in a namespace with no label: privileged, baseline or restricted.
	PodSecurity string
	// Placeholders says that values such as ${NAME} are filled in later, and so are neither judged nor edited.
	Placeholders Switch
	// RequireSchemas makes an object with no schema an error.
	RequireSchemas Switch
	// Repository is for the commands that search and render a repository. The function ignores it.
	Repository Repository
}

// Apply is an apply strategy.
type Apply string

const (
	// ClientSide sends a three-way patch.
	ClientSide Apply = "client"
	// ServerSide lets the server merge by field ownership.
	ServerSide Apply = "server"
)

// Switch is a boolean that can also be left unset.
type Switch string

// The values of a [Switch].
const (
	On  Switch = "true"
	Off Switch = "false"
)

// OnError says what an error in an object does to the run.
type OnError string

const (
	// Fail stops the run with no output.
	Fail OnError = "fail"
	// Warn reports the error and still emits the objects.
	Warn OnError = "warn"
)

// UnknownFields says what becomes of a field that the schema does not have.
type UnknownFields string

const (
	// RefuseUnknown makes it an error.
	RefuseUnknown UnknownFields = "error"
	// DropUnknown removes it, with a warning.
	DropUnknown UnknownFields = "drop"
	// KeepUnknown leaves it, with a warning.
	KeepUnknown UnknownFields = "keep"
)

// MonitorNamespace says how a monitor is brought to targets in another namespace.
type MonitorNamespace string

const (
	// MoveMonitor moves it there where that is safe.
	MoveMonitor MonitorNamespace = "move"
	// SelectNamespace leaves it in place and gives it a namespaceSelector.
	SelectNamespace MonitorNamespace = "select"
)

// Merge returns c overridden by what over sets. Schemas and Cluster add up, with those of over first.
func (c Config) Merge(over Config) Config {
	return Config{
		Namespace:        cmp.Or(over.Namespace, c.Namespace),
		Schemas:          slices.Concat(over.Schemas, c.Schemas),
		KubeVersion:      cmp.Or(over.KubeVersion, c.KubeVersion),
		Only:             firstGiven(over.Only, c.Only),
		Disable:          firstGiven(over.Disable, c.Disable),
		Enable:           firstGiven(over.Enable, c.Enable),
		OnError:          cmp.Or(over.OnError, c.OnError),
		UnknownFields:    cmp.Or(over.UnknownFields, c.UnknownFields),
		MonitorNamespace: cmp.Or(over.MonitorNamespace, c.MonitorNamespace),
		MaxSize:          cmp.Or(over.MaxSize, c.MaxSize),
		Annotate:         cmp.Or(over.Annotate, c.Annotate),
		Cluster:          slices.Concat(over.Cluster, c.Cluster),
		Apply:            cmp.Or(over.Apply, c.Apply),
		PodSecurity:      cmp.Or(over.PodSecurity, c.PodSecurity),
		Placeholders:     cmp.Or(over.Placeholders, c.Placeholders),
		RequireSchemas:   cmp.Or(over.RequireSchemas, c.RequireSchemas),
		Repository:       c.Repository.merge(over.Repository),
	}
}

func firstGiven[T any](first, second []T) []T {
	if first != nil {
		return first
	}
	return second
}

// PathLists returns the lists of paths by their keys, for a caller that resolves or confines them in place.
func (c Config) PathLists() iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		if yield("schemas", c.Schemas) {
			yield("cluster", c.Cluster)
		}
	}
}

// StartPathsAt makes the relative paths start at dir.
func (c *Config) StartPathsAt(dir string) {
	if baseline := &c.Repository.Baseline; *baseline != "" && !filepath.IsAbs(*baseline) {
		*baseline = filepath.Join(dir, *baseline)
	}
	if folder := c.Repository.CatalogFolder(); folder != "" && !filepath.IsAbs(folder) {
		c.Repository.Catalog = filepath.Join(dir, folder)
	}
	for _, paths := range [][]string{c.Schemas, c.Cluster, c.Repository.Values} {
		startAt(dir, paths)
	}
	for _, environment := range c.Repository.Environments {
		startAt(dir, environment.Roots)
		environment.Settings.StartPathsAt(dir)
		for _, cluster := range environment.Clusters {
			cluster.Settings.StartPathsAt(dir)
		}
	}
}

func startAt(dir string, paths []string) {
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			paths[i] = filepath.Join(dir, path)
		}
	}
}

// RuleChoice keeps the settings that matter for objects that no app renders as such.
func (c Config) RuleChoice() Config {
	return Config{Only: c.Only, Disable: c.Disable, Enable: c.Enable, MaxSize: c.MaxSize}
}

// SizeLimit returns MaxSize or its default.
func (c Config) SizeLimit() int64 { return cmp.Or(c.MaxSize, manifest.DefaultMaxSize) }

// Validate checks a Config that was filled in by other means than [Config.Set].
func (c Config) Validate() error {
	var scratch Config
	for _, setting := range [][2]string{
		{"namespace", c.Namespace}, {"kubeVersion", c.KubeVersion}, {"onError", string(c.OnError)},
		{"unknownFields", string(c.UnknownFields)}, {"monitorNamespace", string(c.MonitorNamespace)}, {"annotate", string(c.Annotate)},
		{"apply", string(c.Apply)}, {"podSecurity", c.PodSecurity},
		{"placeholders", string(c.Placeholders)}, {"requireSchemas", string(c.RequireSchemas)},
	} {
		if err := scratch.Set(setting[0], setting[1]); err != nil {
			return err
		}
	}
	return nil
}
