package certmanager

import (
	"bytes"
	"encoding/base64"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var issuerSpec = &rule.Rule{
	ID:      "cert-manager/issuer",
	Summary: "An Issuer or ClusterIssuer must be one that cert-manager's webhook admits.",
	Reason: "The CRD admits, and the webhook refuses: several types of issuer, solver or DNS provider in one place, or none; a blank server, name or key; " +
		"two sources for one credential; a caBundle with no certificate; and an invalid nameserver, TSIG algorithm or ingress class. A selfSigned with no value is dropped, and leaves no type. " +
		"What only recent releases refuse, or a later one may take, is a warning.",
	Upstream: upstream,
	Link:     source + "internal/apis/certmanager/validation/issuer.go",
	WayOut:   "Correct the field. Write selfSigned: {} for a self-signed issuer, and give each solver a list item of its own.",
	Phase:    rule.Judge,
	Kinds:    issuers.Kinds(),
	Run: byWebhook(func(webhook checks.Webhook) {
		spec := webhook.Get("spec")
		webhook.OneOf(spec, "acme", "ca", "selfSigned", "vault", "venafi")
		webhook.Requires(spec.Get("ca"), "secretName")
		for _, url := range spec.Select("ca.ocspServers[]", "ca.issuingCertificateURLs[]") {
			if url.IsBlankText() {
				webhook.Refuses(url, "the URL is empty")
			}
		}
		checkACME(webhook, spec.Get("acme"))
		checkVault(webhook, spec.Get("vault"))
		checkVenafi(webhook, spec.Get("venafi"))
	}),
}

func checkACME(webhook checks.Webhook, acme manifest.Field) {
	webhook.Requires(acme, "server", "privateKeySecretRef.name")
	webhook.Requires(acme.Get("externalAccountBinding"), "keyID", "keySecretRef.name", "keySecretRef.key")
	if acme.Get("skipTLSVerify").IsTrue() && !acme.Get("caBundle").IsBlankText() {
		webhook.Refuses(acme.Get("skipTLSVerify"), "caBundle and skipTLSVerify are set together")
	}
	checkBundle(webhook, acme.Get("caBundle"))
	for _, solver := range acme.Select("solvers[]") {
		webhook.OneOf(solver, "http01", "dns01")
		webhook.OneOf(solver.Get("http01"), "ingress", "gatewayHTTPRoute")
		ingress := solver.Get("http01", "ingress")
		if stated := checks.Stated(ingress, "class", "ingressClassName", "name"); len(stated) > 1 {
			webhook.NowRefuses(ingress.Get(stated[1]), "%s are set together", rule.InWords(stated))
		}
		if class := ingress.Get("ingressClassName"); class.Text() != "" && len(validation.IsDNS1123Subdomain(class.Text())) > 0 {
			webhook.Refuses(class, "%q is not a valid name for an IngressClass", class.Text())
		}
		if wait, err := time.ParseDuration(solver.Get("waitInsteadOfSelfCheck").Text()); err == nil && wait < 0 {
			webhook.NowRefuses(solver.Get("waitInsteadOfSelfCheck"), "the wait is negative")
		}
		for _, kind := range solver.Select("http01.ingress.serviceType", "http01.gatewayHTTPRoute.serviceType") {
			if text := kind.Text(); text != "" && text != "ClusterIP" && text != "NodePort" {
				webhook.Refuses(kind, "%q is neither ClusterIP nor NodePort", text)
			}
		}
		checkDNS(webhook, solver.Get("dns01"))
	}
}

func checkVenafi(webhook checks.Webhook, venafi manifest.Field) {
	webhook.Requires(venafi, "zone")
	webhook.OneOf(venafi, "tpp", "cloud", "ngts")
	webhook.Requires(venafi.Get("tpp"), "url")
	refuseBoth(webhook, venafi.Get("tpp"), "caBundle", "caBundleSecretRef")
	webhook.Requires(venafi.Get("ngts"), "tsgID", "credentialsRef.name")
}

// checkBundle does not parse the certificates, since releases of Go differ in which they take.
func checkBundle(webhook checks.Webhook, at manifest.Field) {
	bundle, err := base64.StdEncoding.DecodeString(at.Text())
	if err == nil && len(bundle) > 0 && !bytes.Contains(bundle, []byte("-----BEGIN CERTIFICATE-----")) && !manifest.MayBePlaceholder(string(bundle)) {
		webhook.Refuses(at, "caBundle holds no PEM certificate")
	}
}

func refuseBoth(webhook checks.Webhook, holder manifest.Field, a, b string) {
	if len(checks.Stated(holder, a, b)) > 1 {
		webhook.Refuses(holder.Get(b), "%s and %s are set together", a, b)
	}
}
