package certmanager_test

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/deploy"
	. "github.com/preadmit/preadmit/internal/rules/ruletest"
)

func object(kind, id, spec string) string {
	return Document("cert-manager.io/v1", kind, id, "spec: {"+spec+"}")
}

func ingress(annotations, tls string) string {
	return Document("networking.k8s.io/v1", "Ingress", "shop/i", "  annotations: {"+annotations+"}", "spec: {tls: ["+tls+"]}")
}

func TestCertificate(t *testing.T) {
	certificate := func(spec string) string { return object("Certificate", "c", "secretName: s, uris: [a], "+spec) }
	RunCases(t, "cert-manager/certificate", Findings(certificate,
		"commonName: "+strings.Repeat("a", 64), "",
		"commonName: "+strings.Repeat("é", 33), "error ... 66 bytes",
		"commonName: '${A}"+strings.Repeat("a", 64)+"'", "",
		"commonName: a, literalSubject: CN=a", "beside literalSubject",
		"literalSubject: CN=a, subject: {organizations: [a]}", "error ... subject is set beside",
		"literalSubject: 'O=a, 1.2.3=b+CN=c', subject: {organizations: []}", "",
		"literalSubject: 'CN=a,emailAddress=b'", `warning ... "emailAddress" is neither an OID`,
		`literalSubject: 'O=a\, Inc.'`, "",
		"literalSubject: CN="+strings.Repeat("a", 65), "the CN has 65 bytes",
		"revisionHistoryLimit: 0", "error ... under 1",
		"revisionHistoryLimit: 1", "",
		"nameConstraints: {permitted: {}}", "error ... without isCA",
		"nameConstraints: {}, isCA: true", "neither permitted nor excluded",
		"nameConstraints: {excluded: {}}, isCA: true", "",
		"otherNames: [{oid: 1.2.3, utf8Value: a}, {oid: upn}]", "no utf8Value AND not an OID",
		"duration: 1h, renewBeforePercentage: 95", "warning ... under five minutes",
		"duration: 1h, renewBeforePercentage: 90", "",
		"renewal: {policy: RenewBefore, windows: [{cron: '@daily', timezone: Asia/Tokyo}]}", "",
		"renewal: {windows: [{cron: 0 25 * * *, timezone: Tokyo}]}", "no policy AND not a time zone AND does not parse",
		"renewal: {policy: Disabled, windows: [{}]}", "windows with the policy Disabled",
		"secretTemplate: {annotations: {Example.com/a: b, a/b/c: d}}", "a/b/c ... not a valid key",
		"ipAddresses: ['::1', 10.0.0.0/8], emailAddresses: [a@example.com]", "ipAddresses[1]",
		"emailAddresses: [nobody]", "not a bare email",
		"duration: 1h, renewBefore: 5m", "",
		"duration: 59m", "under an hour",
		"duration: 1y, renewBefore: 9000h", "not a duration",
		"duration: '${D}', renewBefore: 9000h", "",
		"renewBefore: 2160h", "not shorter than the duration",
		"renewBefore: 1m", "under five minutes",
		"renewBefore: 1h, renewBeforePercentage: 10", "set together",
		"privateKey: {size: 256}", "an RSA key of 256",
		"privateKey: {algorithm: ECDSA, size: 2048}", "an ECDSA key of 2048",
		"privateKey: {algorithm: Ed25519, size: 1}, signatureAlgorithm: PureEd25519", "",
		"signatureAlgorithm: ECDSAWithSHA256", "does not go with an RSA key",
		"issuerRef: {name: a, kind: OriginIssuer}", "no other group",
		"issuerRef: {name: a, kind: OriginIssuer, group: example.com}", "",
		"issuerRef: {name: ''}", "issuerRef has no name",
		"secretTemplate: {annotations: {cert-manager.io/allow-direct-injection: 'true', cert-manager.io/a: b}, labels: {a: b c}}", "own annotations AND not a valid label",
		"keystores: {jks: {create: true}, pkcs12: {password: a}}", "warning ... jks ... neither password",
		"additionalOutputFormats: [{type: DER}, {type: DER}]", "listed twice",
	))
	RunCases(t, "cert-manager/certificate", []Case{
		{Name: "no names", Input: object("Certificate", "c", "secretName: A_b"), Want: []string{"no commonName", "not a valid name for a Secret"}},
		{Name: "no CN", Input: object("Certificate", "c", "secretName: s, literalSubject: O=a"), Want: []string{"no CN"}},
		{Name: "in Argo CD", Input: certificate("duration: 1d"), App: deploy.App{GatesSync: true}, Want: []string{"warning ... passed on"}},
	})
}

func TestIssuer(t *testing.T) {
	RunCases(t, "cert-manager/issuer", Findings(func(spec string) string { return object("ClusterIssuer", "i", spec) },
		"selfSigned: {}", "",
		"selfSigned: null", "warning ... spec has none of",
		"selfSigned: {}, ca: {secretName: a}", "error ... ca and selfSigned are set together",
		"ca: {secretName: ''}", "error ... ca has no secretName",
		"acme: {server: a, privateKeySecretRef: {}, caBundle: eA==, skipTLSVerify: true}", "no privateKeySecretRef.name AND caBundle and skipTLSVerify AND no PEM",
		"vault: {server: a, path: b, auth: {}, clientCertSecretRef: {name: a}}", "no clientKeySecretRef AND auth is empty",
		"vault: {server: a, path: b/../c, auth: {kubernetes: {role: a}}}", `has a ".." AND none of secretRef.name, serviceAccountRef`,
		"vault: {server: a, path: b..c, caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t, auth: {kubernetes: {role: a, secretRef: {name: ''}, serviceAccountRef: {name: a}}}}", "",
		"vault: {server: a, path: b, auth: {appRole: {roleId: a}, aws: {role: a, serviceAccountRef: {name: a}}}}", "no secretRef.name AND no iamRoleArn",
		"ca: {secretName: a, ocspServers: [a, '']}", "ocspServers[1]",
		"venafi: {zone: a, tpp: {url: a}, cloud: {}}", "tpp and cloud",
		"venafi: {zone: a, tpp: {caBundle: eA==, caBundleSecretRef: {}}}", "no url AND set together",
	))
	RunCases(t, "cert-manager/issuer", Findings(func(solver string) string {
		return object("Issuer", "i", "acme: {server: a, privateKeySecretRef: {name: a}, solvers: [{"+solver+"}]}")
	},
		"http01: {ingress: {}}", "",
		"selector: {}", "the entry has none of http01, dns01",
		"http01: {ingress: {class: a, ingressClassName: a}}", "warning ... class and ingressClassName",
		"http01: {ingress: {serviceType: LoadBalancer}}", "neither ClusterIP nor NodePort",
		"http01: {ingress: {ingressClassName: a/b}}, waitInsteadOfSelfCheck: -1s", "name for an IngressClass AND negative",
		"dns01: {azureDNS: {subscriptionID: a, resourceGroupName: b, managedIdentity: {clientID: c, resourceID: d}}}", "error ... clientID and resourceID",
		"dns01: {azureDNS: {subscriptionID: a, resourceGroupName: b, managedIdentity: {tenantID: c}}}", "no clientID while tenantID is set",
		"dns01: {rfc2136: {nameserver: '::1', tsigAlgorithm: hmac-sha256, tsigSecretSecretRef: {name: a, key: b}}}", "not a host AND none of HMACMD5 AND no tsigKeyName",
		"dns01: {rfc2136: {nameserver: '[::1]', tsigAlgorithm: HmacSHA256, tsigKeyName: a, tsigSecretSecretRef: {name: a, key: b}}}", "",
		"dns01: {route53: {}}", "",
		"dns01: {route53: {}, cloudDNS: {project: a}}", "cloudDNS and route53",
		"dns01: {cloudflare: {apiTokenSecretRef: {name: a}}}", "apiTokenSecretRef has no key",
		"dns01: {cloudflare: {apiKeySecretRef: {name: a, key: b}}}", "has no email",
		"dns01: {azureDNS: {subscriptionID: a, resourceGroupName: b, managedIdentity: {clientID: c}}}", "",
		"dns01: {azureDNS: {subscriptionID: a, resourceGroupName: b, clientID: c, tenantID: d}}", "no clientSecretSecretRef",
	))
}

func TestIssuerRef(t *testing.T) {
	asking := func(reference string) string { return object("Certificate", "shop/c", "issuerRef: {"+reference+"}") }
	issuers := object("ClusterIssuer", "public", "") + object("Issuer", "shop/private", "")
	RunCases(t, "cert-manager/issuer-ref", Findings(func(requester string) string { return issuers + requester },
		asking("name: private"), "",
		asking("name: public, kind: ClusterIssuer"), "",
		asking("name: public"), "warning ... has one of the kind ClusterIssuer",
		asking("name: public")+object("Issuer", "public", ""), "",
		asking("name: public, group: example.com"), "",
		asking("name: private, kind: ClusterIssuer"), "has one of the kind Issuer",
		asking("name: pubilc, kind: ClusterIssuer"), `but has "public"`,
		asking("name: other"), "",
		ingress("cert-manager.io/issuer: public", ""), "annotations[cert-manager.io/issuer]",
		ingress("cert-manager.io/issuer: public, cert-manager.io/issuer-kind: ClusterIssuer", ""), "",
	))
	JudgeTogether(t, "cert-manager/issuer-ref", []string{issuers, asking("name: public")}, "ClusterIssuer")
}

func TestACMENames(t *testing.T) {
	issuer := object("ClusterIssuer", "i", "acme: {solvers: [{selector: {dnsZones: [a.example]}, dns01: {}}, {selector: {dnsZones: [b.example]}, http01: {}}]}")
	RunCases(t, "cert-manager/acme-names", Findings(func(spec string) string {
		return issuer + object("Certificate", "c", "issuerRef: {name: i, kind: ClusterIssuer}, "+spec)
	},
		"commonName: a.example, dnsNames: [a.example, '*.a.example', www.b.example, '${HOST}']", "",
		"commonName: a.example", "warning ... commonName among dnsNames",
		"dnsNames: ['*.b.example']", "a wildcard needs DNS-01",
		"dnsNames: [aa.example]", "no solver of ClusterIssuer i covers aa.example",
	))
	RunCases(t, "cert-manager/acme-names", []Case{{Name: "an Ingress", Input: issuer + ingress("cert-manager.io/cluster-issuer: i", "{hosts: [c.example]}"), Want: []string{"tls[0].hosts[0]"}}})
}

func TestSharedSecret(t *testing.T) {
	certificate := func(id string) string { return object("Certificate", id, "secretName: s") }
	JudgeTogether(t, "cert-manager/shared-secret", []string{certificate("shop/a"), certificate("shop/a"), certificate("bar/b"), certificate("shop/b")},
		"warning Certificate shop/b ... Certificate shop/a writes")
}

func TestIngress(t *testing.T) {
	const asks = "cert-manager.io/cluster-issuer: i"
	RunCases(t, "cert-manager/ingress", []Case{
		{Name: "does not ask", Input: ingress("", "{}")},
		{Name: "no TLS", Input: ingress(asks, "")},
		{Name: "halves", Input: ingress(asks, "{hosts: [a]}, {secretName: s}"), Want: []string{"no secretName", "no hosts"}},
		{Name: "two annotations", Input: ingress(asks+", cert-manager.io/issuer-kind: ClusterIssuer", "{hosts: [a], secretName: s}"), Want: []string{"cannot stand beside"}},
	})
}

func TestAnnotatedGateway(t *testing.T) {
	RunTable(t, "cert-manager/ingress", func(part string) string {
		return Document("gateway.networking.k8s.io/v1", "Gateway", "g", "  annotations: {cert-manager.io/issuer: a, cert-manager.io/duration: "+part+"}",
			"spec: {listeners: [{tls: {certificateRefs: [{name: a}]}}, {protocol: HTTP}]}")
	},
		"2160h", "listeners[0] ... no hostname",
		"90d", "not a duration AND no hostname",
	)
}
