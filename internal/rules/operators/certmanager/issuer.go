package certmanager

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preadmit/preadmit/internal/engine/rule"
	"github.com/preadmit/preadmit/internal/manifest"
	"github.com/preadmit/preadmit/internal/rules/checks"
)

var issuerSpec = &rule.Rule{
	ID:      "cert-manager/issuer",
	Summary: "An Issuer or ClusterIssuer must be one that cert-manager's webhook admits.",
	Reason: "The CRD admits, and the webhook refuses: several types of issuer, solver or DNS provider in one place, or none; a blank " +
		"server, name or key; two sources for one credential; a caBundle with no certificate; and an invalid nameserver, TSIG algorithm or " +
		"ingress class. A selfSigned with no value is dropped, and leaves no type. What only recent releases refuse, or a later one may admit, " +
		"is a warning.",
	Upstream: upstream,
	Link:     source + "internal/apis/certmanager/validation/issuer.go",
	WayOut:   "Correct the field. Write selfSigned: {} for a self-signed issuer, and give each solver a list item of its own.",
	Phase:    rule.Judge,
	Kinds:    issuers.Kinds(),
	Run: byWebhook(func(webhook checks.Webhook, spec manifest.Field) {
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
		if stated := checks.SetKeys(ingress, "class", "ingressClassName", "name"); len(stated) > 1 {
			webhook.MayRefuse(ingress.Get(stated[1]), "%s are set together", rule.InWords(stated))
		}
		if class := ingress.Get("ingressClassName"); class.Text() != "" && len(validation.IsDNS1123Subdomain(class.Text())) > 0 {
			webhook.Refuses(class, "%q is not a valid name for an IngressClass", class.Text())
		}
		if wait, err := time.ParseDuration(solver.Get("waitInsteadOfSelfCheck").Text()); err == nil && wait < 0 {
			webhook.MayRefuse(solver.Get("waitInsteadOfSelfCheck"), "the wait is negative")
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
	webhook.AtMostOneOf(venafi.Get("tpp"), "caBundle", "caBundleSecretRef")
	webhook.Requires(venafi.Get("ngts"), "tsgID", "credentialsRef.name")
}

// checkBundle does not parse the certificates, since releases of Go differ in which ones they accept.
func checkBundle(webhook checks.Webhook, at manifest.Field) {
	bundle, err := base64.StdEncoding.DecodeString(at.Text())
	hasCertificate := bytes.Contains(bundle, []byte("-----BEGIN CERTIFICATE-----"))
	if err == nil && len(bundle) > 0 && !hasCertificate && !manifest.MayBePlaceholder(string(bundle)) {
		webhook.Refuses(at, "caBundle holds no PEM certificate")
	}
}

func checkVault(webhook checks.Webhook, vault manifest.Field) {
	webhook.Requires(vault, "server", "path")
	webhook.AtMostOneOf(vault, "caBundle", "caBundleSecretRef")
	checkBundle(webhook, vault.Get("caBundle"))
	auth := vault.Get("auth")
	mounts := auth.Select("appRole.path", "clientCertificate.mountPath", "kubernetes.mountPath", "aws.mountPath")
	for _, path := range append(vault.Select("path"), mounts...) {
		if slices.Contains(strings.Split(path.Text(), "/"), "..") {
			webhook.MayRefuse(path, `the path has a ".." in it`)
		}
	}
	if len(checks.SetKeys(vault, "clientCertSecretRef", "clientKeySecretRef")) > 0 {
		webhook.Requires(vault, "clientCertSecretRef", "clientKeySecretRef")
	}
	if auth.Map() != nil && auth.Len() == 0 {
		webhook.MayRefuse(auth, "auth is empty")
	}
	webhook.Requires(auth.Get("appRole"), "roleId", "secretRef.name")

	kubernetes := auth.Get("kubernetes")
	webhook.Requires(kubernetes, "role")
	webhook.Requires(kubernetes.Get("serviceAccountRef"), "name")
	hasSecret := !kubernetes.Get("secretRef", "name").IsBlankText()
	if kubernetes.Map() != nil && hasSecret == kubernetes.Get("serviceAccountRef").IsSet() {
		webhook.MayRefuse(kubernetes, "kubernetes has both or neither of secretRef and serviceAccountRef")
	}

	aws := auth.Get("aws")
	webhook.Requires(aws, "role")
	if aws.Get("serviceAccountRef").IsSet() {
		webhook.Requires(aws, "serviceAccountRef.name", "iamRoleArn")
	}
}
