package inventory

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/internal/manifest"
)

func kind(group, name string) schema.GroupKind { return schema.GroupKind{Group: group, Kind: name} }

var (
	clusterExternalSecret = kind(ExternalSecret.Group, "ClusterExternalSecret")
	bundle                = kind("trust.cert-manager.io", "Bundle")
	bucketClaim           = kind("objectbucket.io", "ObjectBucketClaim")
	collector             = kind("opentelemetry.io", "OpenTelemetryCollector")
)

// recipes says which kinds make which objects at run time. A row that is too generous costs only a missed finding,
// unless it states how the product is written or which keys it has.
var recipes = []recipe{
	{maker: ExternalSecret, product: Secret, at: "spec.target.name", name: "%", keys: externalKeys, adjust: byCreationPolicy},
	{maker: ExternalSecret, product: ConfigMap, at: "spec.target.name", name: "%", adjust: when("spec.target.manifest")},
	{maker: SealedSecret, product: Secret, name: "%", writing: GivesUp, keys: sealedKeys, adjust: bySealedPatch},
	{maker: Certificate, product: Secret, at: "spec.secretName", writing: Merges},
	{maker: kind("ricoberger.de", "VaultSecret"), product: Secret, name: "%", writing: Overwrites},
	{maker: kind("onepassword.com", "OnePasswordItem"), product: Secret, name: "%"},
	{maker: kind("secrets.hashicorp.com", "VaultStaticSecret"), product: Secret, at: "spec.destination.name"},
	{maker: kind("secrets.hashicorp.com", "VaultDynamicSecret"), product: Secret, at: "spec.destination.name"},
	{maker: kind("secrets.hashicorp.com", "VaultPKISecret"), product: Secret, at: "spec.destination.name"},
	{maker: kind("kubernetes-client.io", "ExternalSecret"), product: Secret, name: "%"},
	{maker: kind("isindir.github.com", "SopsSecret"), product: Secret, at: "spec.secretTemplates[].name"},
	{maker: kind("secrets-store.csi.x-k8s.io", "SecretProviderClass"), product: Secret, at: "spec.secretObjects[].secretName"},
	{maker: kind("secrets.doppler.com", "DopplerSecret"), product: Secret, at: "spec.managedSecret.name", namespaceAt: "namespace"},
	{maker: kind("k8s.bitwarden.com", "BitwardenSecret"), product: Secret, at: "spec.secretName"},
	{maker: clusterExternalSecret, product: Secret, at: "spec.externalSecretSpec.target.name", isEverywhere: true},
	{maker: clusterExternalSecret, product: Secret, at: "spec.externalSecretName", name: "%", isEverywhere: true},
	{maker: bundle, product: ConfigMap, name: "%", isEverywhere: true},
	{maker: bundle, product: Secret, name: "%", isEverywhere: true, adjust: when("spec.target.secret")},
	{maker: bucketClaim, product: Secret, name: "%"},
	{maker: bucketClaim, product: ConfigMap, name: "%"},

	// Annotations ask for these.
	{maker: Ingress, product: Secret, at: "spec.tls[].secretName", adjust: asksForCertificate},
	{maker: Gateway, product: Secret, at: "spec.listeners[].tls.certificateRefs[].name", adjust: asksForCertificate},
	{maker: Service, product: Secret, name: "%", adjust: asServingCertificate},
	{maker: Secret, product: Secret, name: "%", isEverywhere: true, adjust: isMirrored},
	{maker: ConfigMap, product: ConfigMap, name: "%", isEverywhere: true, adjust: isMirrored},

	{
		maker: PostgresCluster, product: Secret, name: "%-app", keys: postgresKeys,
		adjust: unless("spec.bootstrap.initdb.secret.name", "spec.bootstrap.recovery.secret.name", "spec.bootstrap.pg_basebackup.secret.name"),
	},
	// Old releases make this one by default.
	{maker: PostgresCluster, product: Secret, name: "%-superuser", keys: postgresKeys, adjust: unless("spec.superuserSecret.name")},
	{maker: PostgresCluster, product: Secret, name: "%-ca"},
	{maker: PostgresCluster, product: Secret, name: "%-server"},
	{maker: PostgresCluster, product: Secret, name: "%-replication"},
	{maker: PostgresCluster, product: Service, name: "%-rw"},
	{maker: PostgresCluster, product: Service, name: "%-ro"},
	{maker: PostgresCluster, product: Service, name: "%-r"},
	{maker: PostgresCluster, product: Service, at: "spec.managed.services.additional[].serviceTemplate.metadata.name"},
	{maker: PostgresCluster, product: ServiceAccount, name: "%"},
	{maker: kind(PostgresCluster.Group, "Pooler"), product: Service, name: "%"},

	{maker: Kafka, product: Secret, name: "%-cluster-ca-cert"},
	{maker: Kafka, product: Secret, name: "%-clients-ca-cert"},
	{maker: Kafka, product: Service, name: "%-kafka-bootstrap"},
	{maker: Kafka, product: Service, name: "%-kafka-brokers"},
	{maker: kind(Kafka.Group, "KafkaUser"), product: Secret, name: "%", adjust: when("spec.authentication")},
	{maker: kind(Kafka.Group, "KafkaConnect"), product: Service, name: "%-connect-api"},
	{maker: kind("access.strimzi.io", "KafkaAccess"), product: Secret, at: "spec.secretName", name: "%"},

	{maker: kind("monitoring.coreos.com", "Prometheus"), product: Service, name: "prometheus-operated"},
	{maker: kind("monitoring.coreos.com", "Alertmanager"), product: Service, name: "alertmanager-operated"},
	{maker: kind("monitoring.coreos.com", "ThanosRuler"), product: Service, name: "thanos-ruler-operated"},
	{maker: collector, product: Service, name: "%-collector"},
	{maker: collector, product: ServiceAccount, name: "%-collector"},
	{maker: kind("rabbitmq.com", "RabbitmqCluster"), product: Service, name: "%"},
	{maker: kind("rabbitmq.com", "RabbitmqCluster"), product: Secret, name: "%-default-user"},
	{maker: kind("serving.knative.dev", "Service"), product: Service, name: "%"},
	{maker: kind("triggers.tekton.dev", "EventListener"), product: Service, name: "el-%"},
	{maker: kind("ceph.rook.io", "CephObjectStore"), product: Service, name: "rook-ceph-rgw-%"},
	{maker: kind("ceph.rook.io", "CephCluster"), product: Service, name: "rook-ceph-mgr-dashboard"},
	{
		maker: ScaledObject, product: Autoscaler, at: "spec.advanced.horizontalPodAutoscalerConfig.name", name: "keda-hpa-%",
		writing: Overwrites,
	},
}

func byCreationPolicy(p *Product) bool {
	p.Writing = Merges
	switch p.field("spec.target.creationPolicy").Text() {
	case "", "Owner", "Orphan":
		p.Writing = Overwrites
	case "None":
		return false
	}
	// With target.manifest, an ExternalSecret writes some other kind.
	return !p.field("spec.target.manifest").IsSet()
}

func externalKeys(spec manifest.Field) (keys []string, isComplete bool) {
	template := spec.Get("target", "template")
	keys = keysIn(template.Get("data"))
	isComplete = template.Get("templateFrom").Len() == 0
	if (len(keys) > 0 || !isComplete) && template.Get("mergePolicy").Text() != "Merge" {
		return keys, isComplete
	}
	for _, key := range spec.Select("data[].secretKey") {
		keys = append(keys, key.Text())
	}
	return keys, isComplete && len(keys) > 0 && spec.Get("dataFrom").Len() == 0
}

func bySealedPatch(p *Product) bool {
	if p.Maker.Annotation(sealedPatch) != "" || p.field("spec.template.metadata.annotations").Get(sealedPatch).IsSet() {
		p.Writing = Merges
	}
	return true
}

func sealedKeys(spec manifest.Field) (keys []string, isComplete bool) {
	return keysIn(spec.Get("encryptedData"), spec.Get("template", "data")), spec.Get("encryptedData").Len() > 0
}

func postgresKeys(manifest.Field) (keys []string, isComplete bool) {
	return strings.Fields("username user password dbname host port pgpass uri jdbc-uri fqdn-uri fqdn-jdbc-uri"), true
}

func hasAnnotation(o *manifest.Object, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return o.Annotation(key) != "" })
}

func asksForCertificate(p *Product) bool {
	return hasAnnotation(p.Maker, "cert-manager.io/issuer", "cert-manager.io/cluster-issuer", "kubernetes.io/tls-acme")
}

// asServingCertificate is for OpenShift's service CA.
func asServingCertificate(p *Product) bool {
	for _, key := range []string{"service.beta.openshift.io/serving-cert-secret-name", "service.alpha.openshift.io/serving-cert-secret-name"} {
		if name := p.Maker.Annotation(key); name != "" {
			p.Name, p.At = name, p.Maker.Get("metadata", "annotations", key)
			return true
		}
	}
	return false
}

func isMirrored(p *Product) bool {
	return hasAnnotation(p.Maker, "reflector.v1.k8s.emberstack.com/reflection-auto-enabled", "replicator.v1.mittwald.de/replicate-to",
		"replicator.v1.mittwald.de/replicate-to-matching", "kubed.appscode.com/sync")
}
