package inventory

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GatewayGroup is the API group of Gateway API.
const GatewayGroup = "gateway.networking.k8s.io"

// The kinds that several groups of rules look up.
var (
	ConfigMap       = schema.GroupKind{Kind: "ConfigMap"}
	Namespace       = schema.GroupKind{Kind: "Namespace"}
	Secret          = schema.GroupKind{Kind: "Secret"}
	Service         = schema.GroupKind{Kind: "Service"}
	ServiceAccount  = schema.GroupKind{Kind: "ServiceAccount"}
	Claim           = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	StorageClass    = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
	LimitRange      = schema.GroupKind{Kind: "LimitRange"}
	Deployment      = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	StatefulSet     = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	Autoscaler      = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}
	Ingress         = schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}
	APIService      = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}
	Gateway         = schema.GroupKind{Group: GatewayGroup, Kind: "Gateway"}
	HTTPRoute       = schema.GroupKind{Group: GatewayGroup, Kind: "HTTPRoute"}
	GRPCRoute       = schema.GroupKind{Group: GatewayGroup, Kind: "GRPCRoute"}
	ScaledObject    = schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}
	Certificate     = schema.GroupKind{Group: "cert-manager.io", Kind: "Certificate"}
	ExternalSecret  = schema.GroupKind{Group: "external-secrets.io", Kind: "ExternalSecret"}
	SealedSecret    = schema.GroupKind{Group: "bitnami.com", Kind: "SealedSecret"}
	PostgresCluster = schema.GroupKind{Group: "postgresql.cnpg.io", Kind: "Cluster"}
	Kafka           = schema.GroupKind{Group: "kafka.strimzi.io", Kind: "Kafka"}
)

// Pairs of a namespaced kind and its cluster-scoped counterpart.
var (
	Role               = schema.GroupKind{Group: rbacv1.GroupName, Kind: "Role"}
	ClusterRole        = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"}
	Issuer             = schema.GroupKind{Group: Certificate.Group, Kind: "Issuer"}
	ClusterIssuer      = schema.GroupKind{Group: Certificate.Group, Kind: "ClusterIssuer"}
	SecretStore        = schema.GroupKind{Group: ExternalSecret.Group, Kind: "SecretStore"}
	ClusterSecretStore = schema.GroupKind{Group: ExternalSecret.Group, Kind: "ClusterSecretStore"}

	TriggerAuthentication        = schema.GroupKind{Group: ScaledObject.Group, Kind: "TriggerAuthentication"}
	ClusterTriggerAuthentication = schema.GroupKind{Group: ScaledObject.Group, Kind: "ClusterTriggerAuthentication"}
)

// isClusterScoped covers only the kinds that rules follow references to. Their names give them away.
func isClusterScoped(kind schema.GroupKind) bool {
	isClusterWide := strings.HasPrefix(kind.Kind, "Cluster") && kind.Kind != "Cluster"
	return isClusterWide || strings.HasSuffix(kind.Kind, "Class") || kind == Namespace
}

// RouteKinds are Gateway API's routes.
var RouteKinds = []schema.GroupKind{
	HTTPRoute, GRPCRoute,
	{Group: GatewayGroup, Kind: "TLSRoute"}, {Group: GatewayGroup, Kind: "TCPRoute"}, {Group: GatewayGroup, Kind: "UDPRoute"},
}
