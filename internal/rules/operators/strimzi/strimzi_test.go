package strimzi_test

import (
	"testing"

	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func object(kind, id, spec string, metadata ...string) string {
	return Document("kafka.strimzi.io/v1", kind, id, append(metadata, "spec: {"+spec+"}")...)
}

func TestListeners(t *testing.T) {
	RunTable(t, "strimzi/spec", func(part string) string {
		return object("Kafka", "k", "kafka: {listeners: ["+part+"]}")
	},
		"{name: a, port: 9092, type: nodeport, configuration: {bootstrap: {nodePort: 30000}}}", "",
		"{name: a, port: 9092}, {name: b, port: 9092}", "port 9092 is there twice",
		"{type: ingress, tls: false, configuration: {hostTemplate: a}}", "has no tls AND no configuration.bootstrap.host",
		"{type: internal, configuration: {brokers: [{nodePort: 30000}]}}", "brokers.nodePort is set",
	)
}

func member(kind, id, cluster, spec string) string {
	return object(kind, id, spec, "  labels: {strimzi.io/cluster: "+cluster+"}")
}

func TestCluster(t *testing.T) {
	kafka := object("Kafka", "shop/events", "kafka: {config: {default.replication.factor: 2}}")
	pool := func(spec string) string { return member("KafkaNodePool", "shop/p", "events", spec) }
	both := pool("replicas: 2, roles: [broker, controller]")
	RunTable(t, "strimzi/cluster", func(others string) string { return kafka + others },
		both+member("KafkaTopic", "shop/t", "events", "replicas: 2"), "",
		pool("replicas: 1, roles: [broker]"), "has a controller AND number of brokers, which is 1",
		both+object("KafkaUser", "shop/u", ""), "label strimzi.io/cluster is missing",
		both+member("KafkaUser", "shop/u", "event", ""), `but has "events"`,
	)
}

func TestUpdate(t *testing.T) {
	Change(t, "strimzi/spec", object("KafkaTopic", "shop/t", "partitions: 6"), object("KafkaTopic", "shop/t", "partitions: 3"), "from 6 to 3")
	Change(t, "strimzi/spec", object("KafkaNodePool", "shop/p", "storage: {class: a, size: 1Gi}"),
		object("KafkaNodePool", "shop/p", "storage: {class: b, size: 2Gi}"), "class changes from a to b")
}
