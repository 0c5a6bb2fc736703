package velero_test

import (
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func object(kind, id, spec string, metadata ...string) string {
	return Document("velero.io/v1", kind, id, append(metadata, "spec: {"+spec+"}")...)
}

func TestBackup(t *testing.T) {
	RunTable(t, "velero/*", func(part string) string {
		return object("Schedule", "velero/s", part)
	},
		"schedule: CRON_TZ=Europe/Oslo 0 3 * * *, template: {includedNamespaces: ['*'], excludedNamespaces: [a]}", "",
		"schedule: '@every 6h', template: {includedNamespaces: [unknown]}", "",
		"schedule: 0 0 3 * * *", "error ... does not parse",
		"template: {includedNamespaces: ['*', a], excludedNamespaces: [a]}", "beside other names AND both included and excluded",
		"template: {includeClusterResources: false, includedNamespaceScopedResources: [a]}", "includedNamespaceScopedResources is set",
	)
}

func TestNamespaces(t *testing.T) {
	schedule := object("Schedule", "velero/s", "template: {includedNamespaces: [shop]}")
	Change(t, "velero/namespaces", schedule+PodsOf("shop/web", "{}"), schedule+PodsOf("store/web", "{}"), "the change takes away")
	Change(t, "velero/namespaces", "", schedule+object("BackupStorageLocation", "backups/default", ""), `locations are in "backups"`)
}
