package state

import (
	"fmt"
	"os"
	"regexp"
	"slices"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/kube/apiserver"
	"github.com/preadmit/preadmit/internal/kube/schema"
	"github.com/preadmit/preadmit/internal/manifest"
)

// Caveats returns what limits every verdict. Each is reported once for a run, and not for each object.
func (c *Cluster) Caveats() []string {
	var caveats []string
	add := func(format string, args ...any) { caveats = append(caveats, fmt.Sprintf(format, args...)) }
	if c.Server.IsOlder() {
		add("Kubernetes %s stands in for %s, which preadmit cannot emulate", apiserver.OldestVersion, c.KubeVersion)
	}
	for _, root := range c.schemaFiles.plainRoots {
		if !slices.ContainsFunc(root.files, mayHaveSchema) {
			add("schemas: %s holds no CRD, no snapshot and no JSON Schema named GROUP/kind_version.json", root.path)
		}
	}
	for _, path := range c.emptyPaths {
		add("cluster: %s holds no object, so nothing is judged against it", path)
	}
	return caveats
}

// FaultsOf names each broken file that may have had the schema of a kind.
func (c *Cluster) FaultsOf(name kschema.GroupVersionKind) (caveats []string) {
	if len(c.schemaFiles.files)+len(c.liveFiles.files) == 0 || apiserver.IsBuiltin(name) {
		return nil
	}
	kind, err := c.Kind(name)
	if err != nil {
		return nil // Judging an object of the kind reports it.
	}
	for _, fault := range kind.Faults {
		caveats = append(caveats, fault.Error()+"; it is passed over")
	}
	return caveats
}

// mayHaveSchema is also true of a file that cannot be read, since that is named as soon as a kind is looked up.
func mayHaveSchema(f *file) bool {
	if f.isJSONSchema {
		return true
	}
	kinds, err := f.kinds()
	return err != nil || mayMention(kinds, schema.CRDKind.Kind) || slices.Contains(kinds, schema.CRDKind.Kind+"List")
}

// hasNoObject recognizes what a failed kubectl leaves in a file: nothing, or a few lines of text. An empty List is fine.
func hasNoObject(path string) bool {
	const longest = 16 << 10
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	source, err := manifest.ReadFile(path, longest)
	text, _ := source.Text() // Bytes that are not text are no object either.
	statesKind, _ := regexp.Match(`\bkind["']?\s*:`, text)
	return err == nil && !statesKind
}
