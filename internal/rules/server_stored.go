package rules

import (
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/server"
)

const harmlessWayOut = "Nothing is needed: the output says what is stored. Write it so in the source to make the two equal."

func editsFor(findings map[server.Cause]Finding) func(*Context) {
	return func(c *Context) { c.makeEdits(findings) }
}

var serverDefaults = &Rule{
	ID:      "server/defaults",
	Summary: "Write the defaults that the API server adds inside values that are owned whole.",
	Reason: "An atomic list or map is compared as a whole, so one default inside it, such as a relabeling's action, " +
		"keeps the app OutOfSync. Defaults elsewhere are never written, since that would take the field from whoever else manages it.",
	Upstream: kubernetesUpstream,
	WayOut:   harmlessWayOut,
	apply: editsFor(map[server.Cause]Finding{
		server.Defaulted: {severity: manifest.Info, message: "wrote the default that the API server adds"},
	}),
}

var canonicalValues = &Rule{
	ID:      "server/canonical-values",
	Summary: "Spell stated values as the API server stores them.",
	Reason: "The server stores a built-in quantity of 2000m as 2, and overwrites some zeros with a default. " +
		"A zero whose default follows from other fields, such as targetPort, is removed instead. Strings in custom resources stay as they are.",
	Upstream: kubernetesUpstream,
	WayOut:   harmlessWayOut,
	apply: editsFor(map[server.Cause]Finding{
		server.Rewritten: {severity: manifest.Info, message: "wrote the value as the API server stores it"},
		server.Derived:   {severity: manifest.Info, message: "removed an empty value that the API server works out from other fields"},
	}),
}

var droppedValues = &Rule{
	ID:      "server/dropped-values",
	Summary: "Remove the empty and zero values that the API server does not store.",
	Reason: "hostNetwork: false, rules: [] and the namespace of a cluster-scoped object never come back from the cluster. " +
		"A zero that is stored, such as automountServiceAccountToken: false, stays.",
	Upstream: kubernetesUpstream,
	WayOut:   harmlessWayOut,
	apply: editsFor(map[server.Cause]Finding{
		server.Omitted:  {severity: manifest.Info, message: "removed an empty or zero value that the API server does not store"},
		server.Reserved: {severity: manifest.Info, message: "removed metadata that the API server sets by itself"},
		server.Unscoped: {severity: manifest.Info, message: "removed the namespace of a cluster-scoped object"},
	}),
}

var prunedFields = &Rule{
	ID:      "server/pruned-fields",
	Summary: "Remove a field that the API server accepts and then discards.",
	Reason: "A field below an object that its CRD leaves without properties, or behind a feature gate that is off by default, " +
		"has no effect and keeps the app OutOfSync.",
	Upstream: kubernetesUpstream,
	WayOut:   "Remove the field. If the cluster turns on the feature gate that keeps it, disable this rule.",
	apply: editsFor(map[server.Cause]Finding{
		server.Pruned: {severity: manifest.Warning, message: "removed a field that the API server accepts but does not store"},
	}),
}

var secretData = &Rule{
	ID:      "server/secret-data",
	Summary: "Move a Secret's stringData into data.",
	Reason: "The server stores only data, so a key that is later taken out of stringData stays in the cluster. " +
		"Disable this rule where a later step fills placeholders in stringData.",
	Upstream: kubernetesUpstream,
	WayOut:   harmlessWayOut,
	kinds:    []schema.GroupKind{{Kind: "Secret"}},
	apply:    moveStringData,
}

func moveStringData(c *Context) {
	plain, data := c.Get("stringData"), c.Get("data")
	entries := plain.Entries()
	notText := func(entry manifest.Field) bool { _, isText := entry.Value.(string); return !isText }
	if plain.Map() == nil || slices.ContainsFunc(entries, notText) || (data.IsSet() && data.Map() == nil) {
		return
	}
	moved := Info("moved stringData into data, as the API server does")
	if data.Len() > 0 || len(entries) == 0 {
		c.Remove(plain, moved)
	} else {
		// Renaming keeps the entries, and their comments, where they are.
		c.record(plain.Path, moved, manifest.Removed, plain.Value, nil)
		c.Object.Rename(plain.Path, "data")
	}
	for _, entry := range entries {
		encoded := Info("encoded the value from stringData as base64")
		if isPlaceholder(entry.Text()) {
			encoded = Warning("encoded what looks like a placeholder as base64, where a later step cannot fill it in").
				WayOut("Fill it in before preadmit runs, or disable server/secret-data.")
		}
		c.Set(data.Get(entry.Key()), base64.StdEncoding.EncodeToString([]byte(entry.Text())), encoded)
	}
}

// isPlaceholder takes only a whole value: a program may well expand one inside its own config file.
func isPlaceholder(value string) bool {
	return !strings.ContainsAny(value, " \n") &&
		((strings.HasPrefix(value, "${") && strings.HasSuffix(value, "}")) || (strings.HasPrefix(value, "<path:") && strings.HasSuffix(value, ">")))
}
