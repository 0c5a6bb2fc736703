package certmanager

import (
	"fmt"
	"net"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/rules/checks"
)

const (
	http01 = "acme.solvers[].http01"
	dns01  = "acme.solvers[].dns01"
)

var solverRows = []checks.Condition{
	{At: "acme.solvers[]", OneOf: "http01 dns01"},
	{At: http01, OneOf: "ingress gatewayHTTPRoute"},
	{At: http01 + ".ingress", AtMostOne: "class ingressClassName name", Outcome: mayBeRefused},
	{At: http01 + ".ingress.ingressClassName", Check: isNotEmpty, Valid: isClassName},
	{At: "acme.solvers[].waitInsteadOfSelfCheck", Valid: isNotNegative, Outcome: mayBeRefused},
	{At: http01 + ".ingress " + http01 + ".gatewayHTTPRoute", If: "serviceType serviceType!=ClusterIP|NodePort",
		Says: "the serviceType is neither ClusterIP nor NodePort"},
	// The webhook accepts acmeDNS together with most other providers.
	{At: dns01, If: "!acmeDNS", OneOf: "akamai azureDNS cloudDNS cloudflare route53 digitalocean rfc2136 webhook"},
	{At: dnsSecrets, Needs: "name key"},
	{At: dns01 + ".acmeDNS", Needs: "host"},
	{At: dns01 + ".akamai", Needs: "serviceConsumerDomain"},
	{At: dns01 + ".cloudDNS", Needs: "project"},
	{At: dns01 + ".webhook", Needs: "solverName"},
	{At: dns01 + ".cloudflare", OneOf: "apiKeySecretRef apiTokenSecretRef"},
	{At: dns01 + ".cloudflare", If: "apiKeySecretRef", Needs: "email"},
	{At: dns01 + ".route53", AtMostOne: "accessKeyID accessKeyIDSecretRef"},
	{At: dns01 + ".azureDNS", Needs: "subscriptionID resourceGroupName", AtMostOne: "clientID managedIdentity"},
	{At: dns01 + ".azureDNS", If: "clientID", Needs: "tenantID clientSecretSecretRef"},
	{At: dns01 + ".azureDNS", If: "!clientID", Forbids: "tenantID clientSecretSecretRef"},
	{At: dns01 + ".azureDNS.managedIdentity", AtMostOne: "clientID resourceID"},
	{At: dns01 + ".azureDNS.managedIdentity", If: "tenantID", Needs: "clientID", Outcome: mayBeRefused},
	{At: dns01 + ".rfc2136", Needs: "nameserver"},
	{At: dns01 + ".rfc2136.nameserver", Valid: isNameserver},
	{At: dns01 + ".rfc2136.tsigAlgorithm", Valid: checks.IsAmong("HMACMD5 HMACSHA1 HMACSHA256 HMACSHA512")},
	{At: dns01 + ".rfc2136", If: "tsigSecretSecretRef.name tsigSecretSecretRef.key", Needs: "tsigKeyName"},
	{At: dns01 + ".rfc2136", If: "tsigKeyName", Needs: "tsigSecretSecretRef.name tsigSecretSecretRef.key"},
}

var dnsSecrets = checks.Each(dns01, "acmeDNS.accountSecretRef akamai.accessTokenSecretRef akamai.clientSecretSecretRef "+
	"akamai.clientTokenSecretRef azureDNS.clientSecretSecretRef cloudDNS.serviceAccountSecretRef cloudflare.apiKeySecretRef "+
	"cloudflare.apiTokenSecretRef digitalocean.tokenSecretRef route53.accessKeyIDSecretRef")

func isClassName(text string) string {
	if len(validation.IsDNS1123Subdomain(text)) > 0 {
		return fmt.Sprintf("%q is not a valid name for an IngressClass", text)
	}
	return ""
}

func isNotNegative(text string) string {
	if wait, _ := time.ParseDuration(text); wait < 0 {
		return "the wait is negative"
	}
	return ""
}

// isNameserver takes neither an IPv6 address without brackets, nor a port alone.
func isNameserver(text string) string {
	host, _, err := net.SplitHostPort(strings.TrimSpace(text))
	if host != "" || (err != nil && strings.Contains(err.Error(), "missing port")) {
		return ""
	}
	return fmt.Sprintf("%q is not a host with an optional port", text)
}
