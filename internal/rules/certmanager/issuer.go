package certmanager

import (
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rule"
	"github.com/preadmit/preadmit/internal/rules/operator"
)

var issuerSpec = &rule.Rule{
	ID:      "cert-manager/issuer",
	Summary: "An Issuer or ClusterIssuer must be one that cert-manager's webhook admits.",
	Reason: "The CRD admits, and the webhook refuses: several types of issuer, solver or DNS provider in one place, or none; a blank server, name or key; " +
		"and two sources for one credential. A selfSigned with no value is dropped, and leaves no type. " +
		"What only recent releases refuse, or a later one may take, is a warning.",
	Upstream: upstream,
	Link:     source + "internal/apis/certmanager/validation/issuer.go",
	WayOut:   "Correct the field. Write selfSigned: {} for a self-signed issuer, and give each solver a list item of its own.",
	Phase:    rule.Judge,
	Kinds:    issuers.Kinds(),
	Run: byWebhook(func(webhook operator.Webhook) {
		spec := webhook.Get("spec")
		webhook.OneOf(spec, "acme", "ca", "selfSigned", "vault", "venafi")
		webhook.Requires(spec.Get("ca"), "secretName")
		checkACME(webhook, spec.Get("acme"))
		checkVault(webhook, spec.Get("vault"))
		webhook.Requires(spec.Get("venafi"), "zone")
		webhook.OneOf(spec.Get("venafi"), "tpp", "cloud", "ngts")
	}),
}

func checkACME(webhook operator.Webhook, acme manifest.Field) {
	webhook.Requires(acme, "server", "privateKeySecretRef.name")
	webhook.Requires(acme.Get("externalAccountBinding"), "keyID", "keySecretRef.name", "keySecretRef.key")
	if acme.Get("skipTLSVerify").IsTrue() && !acme.Get("caBundle").IsBlankText() {
		webhook.Refuses(acme.Get("skipTLSVerify"), "caBundle and skipTLSVerify are set together")
	}
	for _, solver := range acme.Select("solvers[]") {
		webhook.OneOf(solver, "http01", "dns01")
		webhook.OneOf(solver.Get("http01"), "ingress", "gatewayHTTPRoute")
		ingress := solver.Get("http01", "ingress")
		if stated := operator.Stated(ingress, "class", "ingressClassName", "name"); len(stated) > 1 {
			webhook.NowRefuses(ingress.Get(stated[1]), "%s are set together", rule.InWords(stated))
		}
		for _, kind := range solver.Select("http01.ingress.serviceType", "http01.gatewayHTTPRoute.serviceType") {
			if text := kind.Text(); text != "" && text != "ClusterIP" && text != "NodePort" {
				webhook.Refuses(kind, "%q is neither ClusterIP nor NodePort", text)
			}
		}
		checkDNS(webhook, solver.Get("dns01"))
	}
}

func checkDNS(webhook operator.Webhook, dns manifest.Field) {
	providers := []string{"akamai", "azureDNS", "cloudDNS", "cloudflare", "route53", "digitalocean", "rfc2136", "webhook"}
	// The webhook lets acmeDNS stand beside most others.
	if !dns.Get("acmeDNS").IsSet() {
		webhook.OneOf(dns, providers...)
	}
	for _, selector := range dns.Select(
		"acmeDNS.accountSecretRef", "akamai.accessTokenSecretRef", "akamai.clientSecretSecretRef", "akamai.clientTokenSecretRef", "azureDNS.clientSecretSecretRef",
		"cloudDNS.serviceAccountSecretRef", "cloudflare.apiKeySecretRef", "cloudflare.apiTokenSecretRef", "digitalocean.tokenSecretRef", "route53.accessKeyIDSecretRef",
	) {
		webhook.Requires(selector, "name", "key")
	}
	webhook.Requires(dns.Get("acmeDNS"), "host")
	webhook.Requires(dns.Get("cloudDNS"), "project")
	webhook.Requires(dns.Get("webhook"), "solverName")

	cloudflare, azure, rfc2136 := dns.Get("cloudflare"), dns.Get("azureDNS"), dns.Get("rfc2136")
	webhook.OneOf(cloudflare, "apiKeySecretRef", "apiTokenSecretRef")
	if cloudflare.Get("apiKeySecretRef").IsSet() {
		webhook.Requires(cloudflare, "email")
	}
	webhook.Requires(azure, "subscriptionID", "resourceGroupName")
	if len(operator.Stated(azure, "clientID", "tenantID", "clientSecretSecretRef")) > 0 {
		webhook.Requires(azure, "clientID", "tenantID", "clientSecretSecretRef")
		refuseBoth(webhook, azure, "clientID", "managedIdentity")
	}
	webhook.Requires(rfc2136, "nameserver")
	if !rfc2136.Get("tsigKeyName").IsBlankText() {
		webhook.Requires(rfc2136, "tsigSecretSecretRef.name", "tsigSecretSecretRef.key")
	}
	refuseBoth(webhook, dns.Get("route53"), "accessKeyID", "accessKeyIDSecretRef")
}

func checkVault(webhook operator.Webhook, vault manifest.Field) {
	webhook.Requires(vault, "server", "path")
	refuseBoth(webhook, vault, "caBundle", "caBundleSecretRef")
	if len(operator.Stated(vault, "clientCertSecretRef", "clientKeySecretRef")) > 0 {
		webhook.Requires(vault, "clientCertSecretRef", "clientKeySecretRef")
	}
	auth := vault.Get("auth")
	if auth.Map() != nil && auth.Len() == 0 {
		webhook.NowRefuses(auth, "auth is empty")
	}
	webhook.Requires(auth.Get("kubernetes"), "role")
}

func refuseBoth(webhook operator.Webhook, holder manifest.Field, a, b string) {
	if len(operator.Stated(holder, a, b)) > 1 {
		webhook.Refuses(holder.Get(b), "%s and %s are set together", a, b)
	}
}
