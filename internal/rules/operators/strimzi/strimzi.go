// Package strimzi holds the rules for Strimzi's Kafka clusters, topics and users.
package strimzi

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/deploy"
	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/kube/inventory"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

//go:embed examples
var examples embed.FS

// Group is the package's rules.
var Group = &rule.Group{Name: "strimzi", Examples: examples, Rules: []*rule.Rule{spec, cluster, trackingLabel}}

const (
	upstream = "Strimzi 1.2.0"
	source   = "https://github.com/strimzi/strimzi-kafka-operator/blob/1.2.0/"
	models   = source + "cluster-operator/src/main/java/io/strimzi/operator/cluster/model/"

	clusterLabel = "strimzi.io/cluster"
	listeners    = "kafka.listeners[]"
	notReady     = "the operator does not reconcile the cluster"
)

func kinds(names ...string) []schema.GroupKind {
	return checks.KindsOf(inventory.Kafka.Group, names...)
}

var nodePool = kinds("KafkaNodePool")[0]

var spec = &rule.Rule{
	ID:      "strimzi/spec",
	Summary: "A Kafka's listeners, and a change to storage or to a topic, must be ones that Strimzi accepts.",
	Reason: "No webhook checks them, so only the status says NotReady. Listeners need a name and a port of their own, TLS for an Ingress, " +
		"a Route or TLS authentication, and only the settings of their type. The operator ignores a smaller volume or another class or " +
		"type of storage, and a topic can neither lose partitions nor change its topicName.",
	Upstream: upstream,
	Link:     models + "ListenersValidator.java",
	WayOut:   "Correct the field.",
	Phase:    rule.Judge,
	Kinds:    kinds("Kafka", "KafkaNodePool", "KafkaTopic"),
	Run: checks.Conditions{Outcome: checks.Fails(notReady), Rows: []checks.Condition{
		{Unique: "kafka.listeners[].name kafka.listeners[].port"},
		{At: listeners, If: "port=9404|9999", Says: "the port is kept for metrics or JMX"},
		{At: listeners, If: "type=ingress|route", Needs: "tls"},
		{At: listeners, If: "authentication.type=tls type!=ingress|route", Needs: "tls"},
		{At: listeners, If: "!tls", Forbids: "configuration.brokerCertChainAndKey"},
		{At: listeners, If: "type=ingress", Needs: "configuration.bootstrap.host"},
		{At: listeners, If: "type=ingress", AnyOf: "configuration.brokers configuration.hostTemplate"},
		{At: listeners, If: "type!=nodeport", Forbids: "configuration.bootstrap.nodePort configuration.brokers[].nodePort"},
		{At: listeners, If: "type!=loadbalancer", Forbids: "configuration.bootstrap.loadBalancerIP configuration.loadBalancerSourceRanges"},
		{At: listeners, If: "type!=ingress|route|tlsroute", Forbids: "configuration.bootstrap.host configuration.brokers[].host"},
		{At: listeners, If: "type=internal|cluster-ip|nodeport|route", Forbids: "configuration.class"},
		{
			At: "storage kafka.storage", Keeps: "type class", Grows: "size", Outcome: storageIgnored,
			WayOut: "Add a KafkaNodePool with the new storage, and move the partitions to it.",
		},
		{Kind: "KafkaTopic", Keeps: "topicName", Grows: "partitions", Outcome: checks.Warns("the topic is not updated any more")},
	}}.Run,
}

var storageIgnored = checks.Warns("the operator ignores every change to this storage")

var cluster = &rule.Rule{
	ID:      "strimzi/cluster",
	Summary: "Warns of a topic, user or node pool that belongs to no cluster, and of more replicas than the cluster has brokers.",
	Reason: "The operators see only objects whose label strimzi.io/cluster names their cluster, and give the others not even a status. " +
		"A cluster also needs a broker and a controller, and no replication factor can exceed its brokers.",
	Upstream: upstream,
	Link:     models + "KafkaCluster.java",
	WayOut:   "Set the label strimzi.io/cluster to the cluster's name, and keep replication factors within the number of brokers.",
	Phase:    rule.Judge,
	Kinds:    kinds("Kafka", "KafkaNodePool", "KafkaTopic", "KafkaUser", "KafkaConnector", "KafkaRebalance"),
	Reads:    append(kinds("KafkaNodePool"), checks.LookupKinds...),
	Run: func(pass *rule.Pass) {
		switch {
		case pass.MayBePartial(), pass.Object.Annotation("strimzi.io/rebalance-template") == "true":
		case pass.Object.Kind().GroupKind() == inventory.Kafka:
			checkNodes(pass)
		default:
			checkMember(pass)
		}
	},
}

func checkMember(pass *rule.Pass) {
	const ignored = "no operator acts on it"
	label, kind := pass.Get("metadata", "labels", clusterLabel), pass.Object.Kind().Kind
	owner := inventory.Kafka
	if kind == "KafkaConnector" {
		owner = kinds("KafkaConnect")[0]
	}
	// A Topic Operator that is installed alone may go by any label, and one of a cluster may watch another namespace.
	isLoose := kind == "KafkaTopic" || kind == "KafkaUser"
	if label.IsBlankText() && (!isLoose || len(pass.Objects.OfKind(owner)) > 0) {
		pass.Report(label, rule.Warning("the label %s is missing, so "+ignored, clusterLabel))
	}
	target := inventory.Target{Kind: owner, Key: inventory.Key{Namespace: pass.Object.LiveNamespace(), Name: label.Text()}}
	if isLoose && slices.ContainsFunc(pass.Objects.OfKind(owner), watchesAnotherNamespace) {
		return
	}
	if absence := checks.AbsenceOf(pass, inventory.Reference{Target: target, At: label}); absence.Evidence != checks.NoEvidence {
		absence.Report(pass, ignored)
	}
	if kafka := pass.Objects.Find(target); kafka != nil && kind == "KafkaTopic" {
		checkFactor(pass, pass.Get("spec", "replicas"), nodesOf(pass, kafka, "broker"), "the topic cannot be created")
	}
}

func watchesAnotherNamespace(kafka *manifest.Object) bool {
	watched := kafka.Get("spec", "entityOperator").Select("topicOperator.watchedNamespace", "userOperator.watchedNamespace")
	return slices.ContainsFunc(watched, func(at manifest.Field) bool { return at.Text() != kafka.LiveNamespace() })
}

func poolsOf(pass *rule.Pass, kafka *manifest.Object) []*manifest.Object {
	return slices.DeleteFunc(pass.Objects.MayBeIn(nodePool, kafka.LiveNamespace()), func(pool *manifest.Object) bool {
		return pool.Get("metadata", "labels", clusterLabel).Text() != kafka.Name()
	})
}

// unknown is a number of nodes that the input does not show.
const unknown = -1

func nodesOf(pass *rule.Pass, kafka *manifest.Object, role string) (nodes int64) {
	pools := poolsOf(pass, kafka)
	if count, isStated := kafka.Get("spec", "kafka", "replicas").Int(); len(pools) == 0 && isStated && role == "broker" {
		return count
	}
	if len(pools) == 0 || checks.IsHidden(pass, inventory.Key{Namespace: kafka.LiveNamespace()}) {
		return unknown
	}
	for _, pool := range pools {
		count, isStated := pool.Get("spec", "replicas").Int()
		if roles := pool.Get("spec", "roles").Texts(); !isStated || slices.ContainsFunc(roles, manifest.MayBePlaceholder) {
			return unknown
		} else if slices.Contains(roles, role) {
			nodes += count
		}
	}
	return nodes
}

func checkNodes(pass *rule.Pass) {
	brokers := nodesOf(pass, pass.Object, "broker")
	for _, role := range []string{"broker", "controller"} {
		if nodesOf(pass, pass.Object, role) == 0 && !pass.Get("spec", "zookeeper").IsSet() {
			pass.Report(pass.Get("metadata", "name"), rule.Warning("none of its KafkaNodePools has a %s, so "+notReady, role))
		}
	}
	for _, key := range []string{
		"default.replication.factor", "offsets.topic.replication.factor", "transaction.state.log.replication.factor",
		"transaction.state.log.min.isr",
	} {
		checkFactor(pass, pass.Get("spec", "kafka", "config", key), brokers, notReady)
	}
}

func checkFactor(pass *rule.Pass, at manifest.Field, brokers int64, consequence string) {
	if order, isKnown := checks.Compare(at, manifest.Field{Value: brokers}); isKnown && order > 0 && brokers > 0 {
		pass.Report(at, checks.Warns(consequence)(fmt.Sprintf("%v is more than the number of brokers, which is %d", at.Value, brokers)))
	}
}

var trackingLabel = &rule.Rule{
	ID:      "strimzi/tracking-label",
	Summary: "In plan, warns that Strimzi copies Argo CD's tracking label to a Kafka's claims, which Argo CD then prunes.",
	Reason: "Strimzi copies every label but those of app.kubernetes.io. Where Argo CD tracks by a label of another name, it takes the " +
		"claims for the app's own, and pruning them deletes the data. The rule is silent if the operator has a pattern of labels to " +
		"exclude, or if the claims have an owner or are marked Prune=false.",
	Upstream: upstream,
	Link:     source + "operator-common/src/main/java/io/strimzi/operator/common/model/Labels.java",
	WayOut: "Set application.resourceTrackingMethod to annotation in argocd-cm, or add the label to the operator's " +
		"STRIMZI_LABELS_EXCLUSION_PATTERN.",
	Phase: rule.Judge,
	Kinds: kinds("Kafka"),
	Reads: []schema.GroupKind{nodePool, inventory.Deployment},
	Roles: []deploy.Role{deploy.Managed},
	Run: func(pass *rule.Pass) {
		label := checks.PruningLabel(pass, inventory.Claim)
		if label == "" || strings.HasPrefix(label, "app.kubernetes.io/") {
			return
		}
		if exposesClaims(pass) && !slices.ContainsFunc(pass.Objects.OfKind(inventory.Deployment), excludesLabels) {
			pass.Report(pass.Get("metadata", "name"), rule.Warning("unless it is set to exclude it, Strimzi copies the tracking label %s to "+
				"the claims of this Kafka, so Argo CD prunes them and their data", label))
		}
	},
}

func exposesClaims(pass *rule.Pass) bool {
	specs := pass.Get().Select("spec.kafka")
	for _, pool := range poolsOf(pass, pass.Object) {
		specs = append(specs, pool.Get("spec"))
	}
	marksOf := func(spec manifest.Field) string {
		annotations := spec.Get("template", "persistentVolumeClaim", "metadata", "annotations")
		return annotations.Get("argocd.argoproj.io/sync-options").Text()
	}
	isUnowned := func(volume manifest.Field) bool {
		return volume.Get("type").Text() == "persistent-claim" && !volume.Get("deleteClaim").IsTrue()
	}
	return slices.ContainsFunc(specs, func(spec manifest.Field) bool {
		isKept := strings.Contains(cmp.Or(marksOf(spec), marksOf(pass.Get("spec", "kafka"))), "Prune=false")
		return !isKept && slices.ContainsFunc(spec.Select("storage", "storage.volumes[]"), isUnowned)
	})
}

func excludesLabels(deployment *manifest.Object) bool {
	variables := deployment.Get().Select("spec.template.spec.containers[].env[].name")
	return slices.Contains(checks.Texts(variables), "STRIMZI_LABELS_EXCLUSION_PATTERN")
}
