package certmanager

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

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
	Run:      byWebhook(func(webhook checks.Webhook, _ manifest.Field) { issuerConditions.Run(webhook.Pass) }),
}

var (
	mayBeRefused     = checks.MayBeRefused("cert-manager")
	issuerConditions = checks.Conditions{Outcome: checks.Refused("cert-manager"), Rows: slices.Concat(issuerRows, solverRows, vaultRows)}
)

var issuerRows = []checks.Condition{
	{OneOf: "acme ca selfSigned vault venafi"},
	{At: "ca", Needs: "secretName"},
	{At: "ca.ocspServers[] ca.issuingCertificateURLs[]", Check: isNotEmpty},
	{At: "acme", Needs: "server privateKeySecretRef.name", AtMostOne: "caBundle skipTLSVerify"},
	{At: "acme.externalAccountBinding", Needs: "keyID keySecretRef.name keySecretRef.key"},
	{At: "acme.caBundle vault.caBundle", Valid: holdsCertificate},
	{At: "venafi", Needs: "zone", OneOf: "tpp cloud ngts"},
	{At: "venafi.tpp", Needs: "url", AtMostOne: "caBundle caBundleSecretRef"},
	{At: "venafi.ngts", Needs: "tsgID credentialsRef.name"},
}

var vaultRows = []checks.Condition{
	{At: "vault", Needs: "server path", AtMostOne: "caBundle caBundleSecretRef"},
	{
		At:    "vault.path " + checks.Each("vault.auth", "appRole.path clientCertificate.mountPath kubernetes.mountPath aws.mountPath"),
		Valid: staysBelow, Outcome: mayBeRefused,
	},
	{At: "vault", If: "clientCertSecretRef", Needs: "clientKeySecretRef"},
	{At: "vault", If: "clientKeySecretRef", Needs: "clientCertSecretRef"},
	{At: "vault.auth", Check: isNotEmpty, Outcome: mayBeRefused},
	{At: "vault.auth.appRole", Needs: "roleId secretRef.name"},
	{At: "vault.auth.kubernetes vault.auth.aws", Needs: "role"},
	{At: "vault.auth.kubernetes.serviceAccountRef", Needs: "name"},
	{At: "vault.auth.kubernetes", OneOf: "secretRef.name serviceAccountRef", Outcome: mayBeRefused},
	{At: "vault.auth.aws", If: "serviceAccountRef", Needs: "serviceAccountRef.name iamRoleArn"},
}

func isNotEmpty(at manifest.Field, found *checks.Violations) {
	if at.Value == "" || (at.Map() != nil && at.Len() == 0) {
		found.Add(at, "%s is empty", cmp.Or(at.Key(), "the entry"))
	}
}

// holdsCertificate does not parse the certificates, since releases of Go differ in which ones they accept.
func holdsCertificate(text string) string {
	bundle, err := base64.StdEncoding.DecodeString(text)
	if err != nil || bytes.Contains(bundle, []byte("-----BEGIN CERTIFICATE-----")) || manifest.MayBePlaceholder(string(bundle)) {
		return ""
	}
	return "caBundle holds no PEM certificate"
}

func staysBelow(path string) string {
	if slices.Contains(strings.Split(path, "/"), "..") {
		return `the path has a ".." in it`
	}
	return ""
}
