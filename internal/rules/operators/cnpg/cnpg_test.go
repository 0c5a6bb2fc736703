package cnpg_test

import (
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func object(kind, id, spec string, metadata ...string) string {
	return Document("postgresql.cnpg.io/v1", kind, id, append(metadata, "spec: {"+spec+"}")...)
}

func TestCluster(t *testing.T) {
	RunTable(t, "cnpg/cluster", func(part string) string {
		return object("Cluster", "shop/db", "instances: 2, storage: {size: 1Gi}, "+part)
	},
		"imageName: 'registry.example:5000/pg:17-standard@sha256:00'", "",
		"imageName: 'registry.example:5000/pg'", "error ... does not start with a version",
		"imageName: '${IMAGE}'", "",
		"walStorage: {storageClass: a}", "walStorage has none of size",
		"walStorage: {size: 10GB}", "not a quantity",
		"bootstrap: {initdb: {}, recovery: {backup: {name: a}}}", "initdb and recovery are set together",
		"bootstrap: {recovery: {source: origin}}, externalClusters: [{name: orign, plugin: {name: a}}]", `no entry "origin" (but has "orign")`,
		"bootstrap: {recovery: {source: origin}}, externalClusters: [{name: '${NAME}', plugin: {name: a}}]", "",
		"maxSyncReplicas: 2", "maxSyncReplicas (2) is not below instances",
		"postgresql: {synchronous: {number: 2, standbyNamesPre: [a]}}", "",
		"resources: {requests: {cpu: 2}, limits: {cpu: 1500m}}", "requests.cpu (2) is above limits.cpu (1500m)",
		"resources: {requests: {memory: 1Gi}}, postgresql: {parameters: {shared_buffers: 1024MB}}", "",
		"resources: {requests: {memory: 1Gi}}, postgresql: {parameters: {shared_buffers: 2GB}}", "above the memory request",
		"postgresql: {parameters: {shared_buffers: 1Gi, shared_preload_libraries: a, logging_collector: 'on'}}", "fixed parameter shared_preload AND unit of PostgreSQL",
		"env: [{name: PGTZ}, {name: TZ}], managed: {roles: [{name: postgres}]}", "PGTZ is reserved AND postgres is reserved",
		"certificates: {serverTLSSecret: a}", "no serverCASecret while serverTLSSecret is set",
	)
}

func TestBackup(t *testing.T) {
	RunTable(t, "cnpg/backup,cnpg/references", func(part string) string {
		return object("Cluster", "shop/db", "plugins: [{name: a}]") + object("ScheduledBackup", "shop/b", "cluster: {name: db}, "+part)
	},
		"schedule: '0 0 3 * * *', method: plugin, pluginConfiguration: {name: a}", "",
		"schedule: '@daily'", "has no backup.barmanObjectStore",
		"schedule: 30 2 * * 0, method: plugin", "error ... second as its first field AND no pluginConfiguration.name",
		"schedule: 0 3 * * *, method: plugin, pluginConfiguration: {name: a}", "warning ... five fields",
	)
}

func TestUpdate(t *testing.T) {
	cluster := func(spec string) string { return object("Cluster", "shop/db", spec) }
	before := cluster("imageName: 'pg:17', storage: {size: 10Gi}, walStorage: {size: 1Gi}")
	Change(t, "cnpg/cluster", before, cluster("imageName: 'pg:18', storage: {size: 10240Mi}, walStorage: {size: 2Gi}"))
	Change(t, "cnpg/cluster", before, cluster("imageName: 'pg:16', storage: {size: 5Gi}"),
		"error ... size goes down from 10Gi to 5Gi", "error ... walStorage is removed", "warning ... from 17 to 16")
	Change(t, "cnpg/cluster", before, object("Cluster", "shop/db", "", "  annotations: {cnpg.io/validation: disabled}"))
}
