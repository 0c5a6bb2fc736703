package schema

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/lib/paths"
	"github.com/preadmit/preadmit/internal/manifest"
)

// CatalogFiles reads a catalog. Names are slash-separated, from its top.
type CatalogFiles interface {
	// Read fails with [fs.ErrNotExist] for a file that is not there.
	Read(name string) ([]byte, error)
	// List returns the sorted names in a folder, or none.
	List(dir string) []string
}

// Catalog is the JSON Schemas of many projects' CRDs, as GROUP/kind_version.json. Each is of whatever release its contributor had.
type Catalog struct{ Files CatalogFiles }

// MaxCatalogFile is several times the size of the largest CRD that etcd can hold, for its indentation.
const MaxCatalogFile = 32 << 20

// openShiftDir has a folder for each release, with files named kind_group_version.json.
const openShiftDir = "openshift"

// Find returns a kind's file, which has no name if there is none. The error is that of a file that cannot be read.
func (c Catalog) Find(kind kschema.GroupVersionKind) (manifest.Source, error) {
	// The names come from a manifest, and go into a path.
	if !isPlainName(kind.Group) || !isPlainName(kind.Version) || !isPlainName(strings.ToLower(kind.Kind)) {
		return manifest.Source{}, nil
	}
	names := []string{path.Join(kind.Group, fileOf(kind))}
	if IsOfOpenShift(kind.Group) {
		for _, release := range slices.Backward(c.Files.List(openShiftDir)) {
			names = append(names, path.Join(openShiftDir, release, strings.ToLower(kind.Kind)+"_"+kind.Group+"_"+kind.Version+".json"))
		}
	}
	for _, name := range names {
		if data, err := c.Files.Read(name); !errors.Is(err, fs.ErrNotExist) {
			return manifest.Source{Name: name, Data: data}, err
		}
	}
	return manifest.Source{}, nil
}

// ReadCatalogFile parses what [Catalog.Find] returns.
func ReadCatalogFile(file manifest.Source) (*structural.Structural, error) {
	root, err := readJSONSchema(file, true)
	if err == nil && (root == nil || (root.Type != "object" && !root.XPreserveUnknownFields)) {
		return nil, errors.New(file.Name + " is not the JSON Schema of a kind")
	}
	return root, err
}

// MayHoldSchemas reports whether a name at the top of a catalog may be that of a group's folder.
func MayHoldSchemas(name string) bool {
	return name == openShiftDir || (isPlainName(name) && strings.Contains(name, ".") && !paths.HasManifestExtension(name))
}

func isPlainName(name string) bool {
	const longest = 200
	return name != "" && len(name) <= longest && name[0] != '.' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-") == ""
}

func fileOf(kind kschema.GroupVersionKind) string {
	return strings.ToLower(kind.Kind) + "_" + kind.Version + ".json"
}

// IsOfOpenShift reports whether a group may be served by OpenShift's own API server, which has Go types and no CRDs.
func IsOfOpenShift(group string) bool { return strings.HasSuffix(group, ".openshift.io") }

// Neighbour returns the file of what was probably meant by a kind that the catalog lacks, or "".
// That is a kind that is one slip away in the same group, or the same kind in exactly one neighbouring group.
func (c Catalog) Neighbour(kind kschema.GroupVersionKind) string {
	groups := c.Files.List(".")
	if !slices.Contains(groups, kind.Group) {
		// Projects move their kinds from group to group, so a group that is merely related may be a newer or older one.
		return c.onlyIn(those(groups, func(group string) bool { return isMisspelling(kind.Group, group) }), kind)
	}
	files := c.Files.List(kind.Group)
	// The version may be newer than the catalog.
	if slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file, strings.ToLower(kind.Kind)+"_") }) {
		return ""
	}
	for _, file := range files {
		if other, isOfVersion := strings.CutSuffix(file, "_"+kind.Version+".json"); isOfVersion && Compare(kind.Kind, other) > Similar {
			return path.Join(kind.Group, file)
		}
	}
	// A domain with many groups is that of several projects, or of a cloud whose services repeat their kinds.
	const largestProject = 6
	related := those(groups, func(group string) bool { return domainOf(group) == domainOf(kind.Group) })
	if len(related) > largestProject {
		return ""
	}
	return c.onlyIn(related, kind)
}

func (c Catalog) onlyIn(groups []string, kind kschema.GroupVersionKind) string {
	having := those(groups, func(group string) bool { return slices.Contains(c.Files.List(group), fileOf(kind)) })
	if len(having) != 1 {
		return ""
	}
	return path.Join(having[0], fileOf(kind))
}

func those(names []string, test func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !test(name) })
}

// isMisspelling also takes another top-level domain, such as monitoring.coreos.io.
func isMisspelling(stated, known string) bool {
	statedName, knownName := strings.TrimSuffix(stated, path.Ext(stated)), strings.TrimSuffix(known, path.Ext(known))
	return statedName == knownName || withoutSeparators(stated) == withoutSeparators(known) || Compare(stated, known) > Similar
}

// domainOf returns the last two labels of a group.
func domainOf(group string) string {
	labels := strings.Split(group, ".")
	return strings.Join(labels[max(0, len(labels)-2):], ".")
}
