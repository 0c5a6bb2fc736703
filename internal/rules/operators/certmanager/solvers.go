package certmanager

import (
	"net"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

func checkDNS(webhook checks.Webhook, dns manifest.Field) {
	providers := []string{"akamai", "azureDNS", "cloudDNS", "cloudflare", "route53", "digitalocean", "rfc2136", "webhook"}
	// The webhook accepts acmeDNS together with most other providers.
	if !dns.Get("acmeDNS").IsSet() {
		webhook.OneOf(dns, providers...)
	}
	for _, selector := range dns.Select(
		"acmeDNS.accountSecretRef", "akamai.accessTokenSecretRef", "akamai.clientSecretSecretRef", "akamai.clientTokenSecretRef",
		"azureDNS.clientSecretSecretRef", "cloudDNS.serviceAccountSecretRef", "cloudflare.apiKeySecretRef", "cloudflare.apiTokenSecretRef",
		"digitalocean.tokenSecretRef", "route53.accessKeyIDSecretRef",
	) {
		webhook.Requires(selector, "name", "key")
	}
	webhook.Requires(dns.Get("acmeDNS"), "host")
	webhook.Requires(dns.Get("akamai"), "serviceConsumerDomain")
	webhook.Requires(dns.Get("cloudDNS"), "project")
	webhook.Requires(dns.Get("webhook"), "solverName")

	cloudflare := dns.Get("cloudflare")
	webhook.OneOf(cloudflare, "apiKeySecretRef", "apiTokenSecretRef")
	if cloudflare.Get("apiKeySecretRef").IsSet() {
		webhook.Requires(cloudflare, "email")
	}
	webhook.AtMostOneOf(dns.Get("route53"), "accessKeyID", "accessKeyIDSecretRef")
	checkAzure(webhook, dns.Get("azureDNS"))
	checkRFC2136(webhook, dns.Get("rfc2136"))
}

func checkAzure(webhook checks.Webhook, azure manifest.Field) {
	webhook.Requires(azure, "subscriptionID", "resourceGroupName")
	if len(checks.SetKeys(azure, "clientID", "tenantID", "clientSecretSecretRef")) > 0 {
		webhook.Requires(azure, "clientID", "tenantID", "clientSecretSecretRef")
		webhook.AtMostOneOf(azure, "clientID", "managedIdentity")
	}
	identity := azure.Get("managedIdentity")
	webhook.AtMostOneOf(identity, "clientID", "resourceID")
	if tenant := identity.Get("tenantID"); !tenant.IsBlankText() && identity.Get("clientID").IsBlankText() {
		webhook.MayRefuse(tenant, "managedIdentity has a tenantID and no clientID")
	}
}

func checkRFC2136(webhook checks.Webhook, rfc2136 manifest.Field) {
	webhook.Requires(rfc2136, "nameserver")
	if server := rfc2136.Get("nameserver"); server.Text() != "" && !isNameserver(server.Text()) {
		webhook.Refuses(server, "%q is not a host with an optional port", server.Text())
	}
	algorithms := []string{"HMACMD5", "HMACSHA1", "HMACSHA256", "HMACSHA512"}
	if at := rfc2136.Get("tsigAlgorithm"); at.Text() != "" && !slices.Contains(algorithms, strings.ToUpper(at.Text())) {
		webhook.Refuses(at, "%q is none of %s", at.Text(), strings.Join(algorithms, ", "))
	}
	if len(checks.SetKeys(rfc2136.Get("tsigSecretSecretRef"), "name", "key")) == 2 {
		webhook.Requires(rfc2136, "tsigKeyName")
	}
	if !rfc2136.Get("tsigKeyName").IsBlankText() {
		webhook.Requires(rfc2136, "tsigSecretSecretRef.name", "tsigSecretSecretRef.key")
	}
}

// isNameserver is false for an IPv6 address without brackets, and for a port alone.
func isNameserver(text string) bool {
	host, _, err := net.SplitHostPort(strings.TrimSpace(text))
	return host != "" || (err != nil && strings.Contains(err.Error(), "missing port"))
}
